//! From a plan to a written patch.

use std::time::Duration;

use serde_json::Value;
use tracing::Instrument;

use super::state::{Intent, MAX_RUNNING, Running};
use super::target::{Mode, Revision, Target};
use super::{Executor, Origin, Outcome, Record, Stop, Store, cooldown, gitops, span};
use crate::Error;
use crate::base::duration;
use crate::base::time::Moment;
use crate::engine::action::{Action, Plan, Reason, Refusal};
use crate::engine::catalog::Catalog;
use crate::engine::query::Reader;
use crate::language::object::Object;

/// How often one write is planned and sent before conflicts make it an error.
pub(super) const MAX_ATTEMPTS: usize = 5;

/// A plan that the server has admitted in a dry run against one revision.
struct Vetted {
    plan: Plan,
    before: Object,
    guard: Revision,
}

impl<R: Reader, S: Store> Executor<R, S> {
    /// Plans the action `id` against a live object. A cluster-scoped kind ignores `namespace`.
    ///
    /// # Errors
    ///
    /// If the target cannot be read.
    pub async fn plan(
        &self,
        catalog: &Catalog,
        id: &str,
        namespace: &str,
        name: &str,
        params: &Value,
    ) -> Result<Result<Plan, Refusal>, Error> {
        let planning = async {
            let action = catalog.action(id)?;
            let mut target = Target::new(&self.client, catalog, action, Some(namespace), name)?;
            if !target.is_namespaced().await? {
                target = Target::new(&self.client, catalog, action, None, name)?;
            }
            let object = Object::from_value(&target.read(None).await?.0)?;
            Ok::<_, Stop>(
                catalog
                    .plan(id, &object, params, &self.reader, self.now())
                    .await?,
            )
        };
        match planning.await {
            Ok(plan) => Ok(Ok(plan)),
            Err(stop) => stop.into_refusal().map(Err),
        }
    }

    /// Does all that [`apply`](Self::apply) does, but for asking for approval, and writing.
    ///
    /// # Errors
    ///
    /// If the API server fails.
    pub async fn dry_run(&self, catalog: &Catalog, plan: &Plan) -> Result<Record, Error> {
        let vetting = async {
            let target = Target::of(&self.client, catalog, plan)?;
            for _ in 0..MAX_ATTEMPTS {
                if let Some(vetted) = self.vet(catalog, &target, plan, true).await? {
                    return Ok(vetted.plan);
                }
            }
            Err(too_many_conflicts().into())
        };
        let record = self.record(Outcome::Admitted, plan, vetting.await)?;
        Ok(record.logged())
    }

    /// Writes the plan, if it still holds for the live object under the current catalog.
    ///
    /// The outcome is [`Applied`](Outcome::Applied) or [`Refused`](Outcome::Refused). If the action
    /// has a check, follow up with [`advance`](Self::advance) or [`verify`](Self::verify).
    ///
    /// # Errors
    ///
    /// If the API server or the store fails, or the target keeps changing.
    pub async fn apply(&mut self, catalog: &Catalog, plan: &Plan) -> Result<Record, Error> {
        self.apply_from(catalog, plan, false, Origin::default())
            .await
    }

    /// Like [`apply`](Self::apply), for a plan that a person has seen and approved.
    ///
    /// It also tries a fix that has been given up. The other brakes hold.
    ///
    /// # Errors
    ///
    /// As for [`apply`](Self::apply).
    pub async fn apply_approved(
        &mut self,
        catalog: &Catalog,
        plan: &Plan,
    ) -> Result<Record, Error> {
        self.apply_from(catalog, plan, true, Origin::default())
            .await
    }

    /// Applies a plan whose every record is to name its `origin`.
    pub(crate) async fn apply_from(
        &mut self,
        catalog: &Catalog,
        plan: &Plan,
        approved: bool,
        origin: Origin,
    ) -> Result<Record, Error> {
        let writing = self.write(catalog, plan, approved, &origin);
        let written = writing.instrument(span(plan)).await;
        let record = self.record(Outcome::Applied, plan, written)?;
        Ok(record.with_origin(origin).logged())
    }

    fn record(
        &self,
        success: Outcome,
        asked: &Plan,
        result: Result<Plan, Stop>,
    ) -> Result<Record, Error> {
        Ok(match result {
            Ok(plan) => Record::new(self.now(), success, plan),
            Err(stop) => Record::new(self.now(), Outcome::Refused, asked.clone())
                .because(stop.into_refusal()?),
        })
    }

    pub(super) async fn write(
        &mut self,
        catalog: &Catalog,
        asked: &Plan,
        approved: bool,
        origin: &Origin,
    ) -> Result<Plan, Stop> {
        let target = Target::of(&self.client, catalog, asked)?;
        for _ in 0..MAX_ATTEMPTS {
            let Some(Vetted {
                plan,
                before,
                guard,
            }) = self.vet(catalog, &target, asked, approved).await?
            else {
                continue;
            };
            let at = self.now();
            let running = Running {
                check: catalog
                    .start_check(&plan, &before, &self.reader, at)
                    .await?,
                plan: plan.clone(),
                intent: Some(Intent {
                    guard: guard.clone(),
                    at: Moment(at),
                    approved,
                }),
                stalled_since: None,
                stranded: false,
                origin: origin.clone(),
            };

            // The intent is stored first: whenever the process dies, a restart knows where to look.
            self.state.put(running.clone());
            self.state
                .cooldowns
                .start(&plan, self.cooldown(target.action), at);
            self.state.brakes.count_start(&self.execution, Moment(at));
            if let Err(error) = self.save().await {
                self.cancel(&plan);
                return Err(error.into());
            }
            let sent = send(&target, &plan, &guard).await;
            match &sent {
                Ok(true) => self.mark_written(running),
                Ok(false) | Err(Stop::Refused(_)) => self.cancel(&plan),
                Err(Stop::Failed(_)) => {}
            }
            self.save_or_warn().await;
            if sent? {
                return Ok(plan);
            }
        }
        Err(too_many_conflicts().into())
    }

    /// `None` if the target changed meanwhile.
    async fn vet(
        &self,
        catalog: &Catalog,
        target: &Target<'_>,
        asked: &Plan,
        approved: bool,
    ) -> Result<Option<Vetted>, Stop> {
        let (action, params, now) = (target.action, asked.params(), self.now());
        let (object, guard) = target.read(asked.target().uid()).await?;
        // Projected, since a check that reads `before` stores it.
        let before = catalog.projection().object_from_value(&object)?;
        catalog
            .plan(action.id(), &before, params, &self.reader, now)
            .await?;
        // Rules see an object without its nulls. List indexes must come from the object as it is.
        let plan = action.plan(&object, params, now, |text| target.redact(text))?;

        if plan.pack_digest() != asked.pack_digest() {
            return Err(target.refuse(
                Reason::Stale,
                "the pack has changed since the plan was made",
            ));
        }
        if !asked.is_undone_in(&object) || !plan.fields().eq(asked.fields()) {
            return Err(target.refuse(
                Reason::Stale,
                "the value has changed since the plan was made",
            ));
        }
        if let Some(tool) = gitops::tool(&object).filter(|_| !self.execution.allow_git_ops) {
            let message = format!(
                "{tool} manages the target; make this change in Git, or set `execution.allowGitOps`"
            );
            return Err(Refusal::new(action.id(), Reason::GitOps, message)
                .with_diff(plan.diff())
                .into());
        }
        let given_up = self.state.brakes.given_up(&self.execution, &plan);
        if let Some(count) = given_up.filter(|_| !approved) {
            let message = format!(
                "the fix has failed on this target as often as `execution.maxReverts` allows \
                 ({count}); it now takes an approval, or a new version of the pack"
            );
            return Err(target.refuse(Reason::MaxReverts, message));
        }
        self.check_turn(target, &plan, &object)?;
        if plan.needs_approval() && !approved {
            let why = if plan.is_irreversible() {
                "the change cannot be undone"
            } else {
                "the grant says so"
            };
            return Err(target.refuse(
                Reason::Approval,
                format!("the plan needs approval, as {why}"),
            ));
        }
        // After the question of approval, so that a person can answer it while the brakes hold.
        if let Some((reason, message)) = self.brake() {
            return Err(target.refuse(reason, message));
        }

        target.prove_policy(&self.execution, &guard).await?;
        match target
            .patch(&plan, plan.operations(), &guard, Mode::DryRun)
            .await?
        {
            Some(result) if !plan.is_applied_in(&result) => Err(target.refuse(
                Reason::Rejected,
                "the server would store another value than the planned one",
            )),
            result => Ok(result.map(|_| Vetted {
                plan,
                before,
                guard,
            })),
        }
    }

    /// Checks that the plan's fields are free, and that the state has room.
    fn check_turn(&self, target: &Target<'_>, plan: &Plan, object: &Value) -> Result<(), Stop> {
        if let Some(running) = self.state.find(plan) {
            let message = format!("{} is still at work on the field", running.plan.action());
            return Err(target.refuse(Reason::Duplicate, message));
        }
        let cooldown = self.cooldown(target.action);
        if let Some(left) = self
            .state
            .cooldowns
            .remaining(plan, object, cooldown, self.now())
        {
            let left = duration::Duration(Duration::from_secs(left.as_secs().saturating_add(1)));
            return Err(target.refuse(
                Reason::Cooldown,
                format!("the field may change again in {left}"),
            ));
        }
        if self.state.running.len() >= MAX_RUNNING || self.state.cooldowns.is_full(self.now()) {
            Err(target.refuse(
                Reason::Cooldown,
                "too many changes are under way or cooling down",
            ))
        } else {
            Ok(())
        }
    }

    pub(super) fn cooldown(&self, action: &Action) -> Duration {
        action.cooldown().max(self.execution.min_cooldown())
    }

    pub(super) fn mark_written(&mut self, running: Running) {
        match running.check {
            Some(_) => self.state.put(Running {
                intent: None,
                ..running
            }),
            None => self.state.remove(&running.plan),
        }
    }

    /// Forgets a write that certainly did not happen.
    pub(super) fn cancel(&mut self, plan: &Plan) {
        if let Some(intent) = self.state.find(plan).and_then(|it| it.intent.clone()) {
            self.state.brakes.cancel_start(intent.at);
        }
        self.state.remove(plan);
        self.state.cooldowns.cancel(plan);
    }
}

/// Whether the patch was written. `false` is a conflict.
async fn send(target: &Target<'_>, plan: &Plan, guard: &Revision) -> Result<bool, Stop> {
    if target
        .patch(plan, plan.operations(), guard, Mode::Write)
        .await?
        .is_some()
    {
        return Ok(true);
    }
    // The client repeats a request that timed out, and so may have run into its own write.
    let (object, _) = target.read(Some(&guard.uid)).await?;
    Ok(plan.is_applied_in(&object) && cooldown::last_write(plan, &object).is_some())
}

pub(super) fn too_many_conflicts() -> Error {
    Error::retry(format!(
        "the target changed during each of {MAX_ATTEMPTS} attempts"
    ))
}
