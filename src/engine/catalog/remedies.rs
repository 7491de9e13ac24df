//! Plans actions, and checks how they went.

use std::time::SystemTime;

use serde_json::Value;

use super::Catalog;
use super::examine::{MAX_ROUNDS, TOO_FEW_FIELDS, TOO_MANY_ROUNDS};
use crate::base::error::did_you_mean;
use crate::engine::action::{Action, Plan, Reason, Refusal};
use crate::engine::check::{Sighting, State, Status};
use crate::engine::query::{Facts, Reader};
use crate::engine::rule::{CompiledAction, MAX_MESSAGE_BYTES};
use crate::engine::scope::{Permissions, Stop, Surroundings};
use crate::language::object::Object;

impl Catalog {
    /// The granted actions, as the admin has narrowed them.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.remedies()
            .filter(|remedy| remedy.granted)
            .map(|remedy| &remedy.action)
    }

    /// The actions that packs declare and the admin has not granted.
    pub(crate) fn ungranted_actions(&self) -> impl Iterator<Item = &Action> {
        self.remedies()
            .filter(|remedy| !remedy.granted)
            .map(|remedy| &remedy.action)
    }

    /// Plans `action`, which is `pack/name`, on `target`. `reader` answers the precondition's
    /// queries.
    ///
    /// ```
    /// # use celpack::{action::Reason, config::Config, object::Object};
    /// # use serde_json::json;
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let catalog = Config::from_path("testdata/demo/celpack.yaml")?.load().await?;
    /// let queue = Object::from_value(&json!({
    ///     "apiVersion": "acme.example/v1", "kind": "Queue", "metadata": {"name": "orders"},
    ///     "spec": {"consumers": 4},
    /// }))?;
    /// let (action, now) = ("acme-queue/set-consumers", std::time::SystemTime::now());
    ///
    /// let plan = catalog.plan(action, &queue, &json!({"consumers": 6}), &(), now).await?;
    /// assert_eq!(plan.diff(), "- spec.consumers: 4\n+ spec.consumers: 6\n");
    ///
    /// let too_many = catalog.plan(action, &queue, &json!({"consumers": 6000}), &(), now).await;
    /// assert_eq!(too_many.unwrap_err().reason(), Reason::Bound);
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// A [`Refusal`] that names the broken rule.
    pub async fn plan(
        &self,
        action: &str,
        target: &Object,
        params: &Value,
        reader: &impl Reader,
        now: SystemTime,
    ) -> Result<Plan, Refusal> {
        self.plan_with(action, target, params, &mut Facts::default(), reader, now)
            .await
    }

    pub(crate) async fn plan_with(
        &self,
        action: &str,
        target: &Object,
        params: &Value,
        facts: &mut Facts,
        reader: &impl Reader,
        now: SystemTime,
    ) -> Result<Plan, Refusal> {
        let (remedy, permissions) = self.remedy(action)?;
        let plan = |surroundings: &Surroundings<'_>| {
            remedy.plan(target.into(), params, surroundings, permissions)
        };
        let planned = self.settle_one(target, facts, reader, now, plan).await;
        let planned = planned
            .unwrap_or_else(|stop| Err(remedy.refuse(Reason::Unevaluated, stop.to_string())));
        planned.map_err(|refusal| CompiledAction::redacted(refusal, permissions))
    }

    /// Starts the check of a plan that is about to be applied to `before`, if its action has one.
    ///
    /// # Errors
    ///
    /// A [`Refusal`] if the action is no longer granted, or a `capture` cannot be evaluated. The
    /// plan should then not be applied, since nothing could tell whether it worked.
    pub async fn start_check(
        &self,
        plan: &Plan,
        before: &Object,
        reader: &impl Reader,
        now: SystemTime,
    ) -> Result<Option<State>, Refusal> {
        self.start_check_with(plan, before, &mut Facts::default(), reader, now)
            .await
    }

    pub(crate) async fn start_check_with(
        &self,
        plan: &Plan,
        before: &Object,
        facts: &mut Facts,
        reader: &impl Reader,
        now: SystemTime,
    ) -> Result<Option<State>, Refusal> {
        let (remedy, permissions) = self.remedy(plan.action())?;
        let Some(check) = &remedy.check else {
            return Ok(None);
        };
        let start = |surroundings: &Surroundings<'_>| {
            check.start(
                plan.action(),
                remedy.typed(plan.params()),
                before,
                surroundings,
                permissions,
            )
        };
        let started = self.settle_one(before, facts, reader, now, start).await;
        let refuse = |stop: Stop| {
            remedy.refuse(
                Reason::Unevaluated,
                format!("the check cannot start: {stop}"),
            )
        };
        started
            .map(Some)
            .map_err(|stop| CompiledAction::redacted(refuse(stop), permissions))
    }

    /// Advances a check with a fresh copy of its target.
    ///
    /// A look that cannot be evaluated proves nothing: the check stays pending, with the reason as
    /// its [detail](State::detail), and `stableFor` starts again.
    pub async fn check(
        &self,
        state: &mut State,
        target: &Object,
        reader: &impl Reader,
        now: SystemTime,
    ) -> Status {
        self.check_with(state, target, &mut Facts::default(), reader, now)
            .await
    }

    pub(crate) async fn check_with(
        &self,
        state: &mut State,
        target: &Object,
        facts: &mut Facts,
        reader: &impl Reader,
        now: SystemTime,
    ) -> Status {
        if state.status() != Status::Pending {
            return state.status();
        }
        let found = self
            .remedy(state.action())
            .ok()
            .and_then(|(remedy, permissions)| {
                Some((
                    remedy
                        .check
                        .as_ref()
                        .filter(|check| check.id == state.check())?,
                    permissions,
                ))
            });
        let Some((check, permissions)) = found else {
            let why = "the catalog no longer has this check, or no longer grants its action";
            state.advance(Sighting::Undecided(why.to_owned()), Default::default(), now);
            return state.status();
        };

        let look =
            |surroundings: &Surroundings<'_>| check.look(state, target, surroundings, permissions);
        let sighting = self
            .settle_one(target, facts, reader, now, look)
            .await
            .unwrap_or_else(|stop| {
                Sighting::Undecided(
                    permissions
                        .redactor
                        .redact_within(&stop.to_string(), MAX_MESSAGE_BYTES),
                )
            });
        state.advance(sighting, check.stable_for, now);
        state.status()
    }

    /// The granted action with this id.
    #[cfg(feature = "kube")]
    pub(crate) fn action(&self, id: &str) -> Result<&Action, Refusal> {
        self.remedy(id).map(|(remedy, _)| &remedy.action)
    }

    fn remedies(&self) -> impl Iterator<Item = &CompiledAction> {
        self.linked.remedies.iter().map(|(remedy, _)| &**remedy)
    }

    /// The granted action with this id.
    fn remedy(&self, id: &str) -> Result<(&CompiledAction, &Permissions), Refusal> {
        let found = self
            .linked
            .remedies
            .iter()
            .find(|(remedy, _)| remedy.action.id() == id);
        let (remedy, permissions) = found.ok_or_else(|| {
            let hint = did_you_mean(id, self.remedies().map(|remedy| remedy.action.id()));
            let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            Refusal::new(
                id,
                Reason::NotGranted,
                format!("the catalog has no such action{hint}"),
            )
        })?;
        remedy.grant()?;
        Ok((remedy, permissions))
    }

    /// Repeats one evaluation on `object` until it needs nothing more.
    async fn settle_one<T>(
        &self,
        object: &Object,
        facts: &mut Facts,
        reader: &impl Reader,
        now: SystemTime,
        evaluate: impl Fn(&Surroundings<'_>) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        if !self.projection().admits(object) {
            return Err(Stop::Fault(TOO_FEW_FIELDS.to_owned()));
        }
        for _ in 0..MAX_ROUNDS {
            let needs = {
                let surroundings = Surroundings::new(Some(facts), now);
                match evaluate(&surroundings) {
                    Err(Stop::Waiting) => surroundings.finish().needs,
                    result => return result,
                }
            };
            facts
                .fetch(needs.into_iter().collect(), reader, self.projection(), now)
                .await;
        }
        Err(Stop::Fault(TOO_MANY_ROUNDS.to_owned()))
    }
}
