//! From a written patch to its end: passed, reverted or given up.

use std::time::Duration;

use tracing::Instrument;

use super::apply::{MAX_ATTEMPTS, too_many_conflicts};
use super::state::{Intent, Running};
use super::target::{Mode, Target};
use super::{Executor, Outcome, Record, Stop, Store, cooldown, gitops, span};
use crate::base::time::Moment;
use crate::engine::action::{Plan, Reason, Refusal};
use crate::engine::catalog::Catalog;
use crate::engine::check::{self, Status};
use crate::engine::query::Reader;
use crate::{Error, ErrorKind};

const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// How many polls in a row may fail before `verify` does.
const MAX_FAILED_POLLS: usize = 30;

/// How long a patch may be on its way. The API server gives up on a request after a minute.
const IN_FLIGHT: Duration = Duration::from_secs(90);

/// How long a change is kept while every attempt to go on with it fails.
const MAX_STALL: Duration = Duration::from_hours(24);

impl<R: Reader, S: Store> Executor<R, S> {
    /// Takes each unfinished change one step further, without waiting. Call it every few seconds.
    ///
    /// It settles writes that a crash left in doubt, runs checks, and reverts what failed. There is
    /// a record for each change that got somewhere or has just been stranded, and an error for each
    /// that must be tried again.
    pub async fn advance(&mut self, catalog: &Catalog) -> Vec<Result<Record, Error>> {
        let mut results = Vec::new();
        for running in self.state.running.clone() {
            results.extend(self.step(catalog, running).await.transpose());
        }
        self.state.cooldowns.expire(self.now());
        results.extend(self.save().await.err().map(Err));
        results
    }

    /// Waits until an applied plan has passed its check, or has failed it and been reverted.
    ///
    /// Gives `None` if the plan is not running, as when its action has no check.
    ///
    /// # Errors
    ///
    /// If the API server or the store keeps failing. The change is still in the state then.
    pub async fn verify(
        &mut self,
        catalog: &Catalog,
        plan: &Plan,
    ) -> Result<Option<Record>, Error> {
        let (mut last, mut failures) = (None, 0);
        while let Some(running) = self.state.find(plan).cloned() {
            let step = self.step(catalog, running).await;
            self.save_or_warn().await;
            match step {
                Ok(None) => failures = 0,
                Ok(record) => {
                    last = record;
                    continue;
                }
                Err(error) if error.kind() == ErrorKind::Retry && failures < MAX_FAILED_POLLS => {
                    failures += 1
                }
                Err(error) => return Err(error),
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(last)
    }

    /// Puts the old values back, if the fields still hold those of `plan`, which is the one from
    /// the [`Record`] of its application.
    ///
    /// The outcome is [`Reverted`](Outcome::Reverted) or [`Refused`](Outcome::Refused).
    ///
    /// # Errors
    ///
    /// If the API server fails. Calling again is safe.
    pub async fn revert(&mut self, catalog: &Catalog, plan: &Plan) -> Result<Record, Error> {
        let record = |outcome, now| Record::new(now, outcome, plan.clone());
        let record = match self.undo(catalog, plan).await {
            Ok(()) => {
                // A later change of the same field is not this plan's to end.
                self.state
                    .running
                    .retain(|running| !is_same(&running.plan, plan));
                record(Outcome::Reverted, self.now())
            }
            Err(stop) => record(Outcome::Refused, self.now()).because(stop.into_refusal()?),
        };
        self.save_or_warn().await;
        Ok(record.logged())
    }

    async fn step(&mut self, catalog: &Catalog, running: Running) -> Result<Option<Record>, Error> {
        let fresh = Running {
            stalled_since: None,
            stranded: false,
            ..running.clone()
        };
        self.state.put(fresh.clone());
        let step = async {
            match (fresh.intent.clone(), fresh.check.clone()) {
                (Some(intent), _) => self.settle(catalog, fresh, intent).await,
                (None, Some(check)) => self.follow(catalog, fresh, check).await,
                (None, None) => Ok(Some(self.end(&fresh.plan, Outcome::Applied))),
            }
        };
        let record = match step.instrument(span(&running.plan)).await {
            Ok(record) => record,
            Err(Stop::Refused(why)) if !may_pass(&why) => {
                Some(self.end(&running.plan, Outcome::Abandoned).because(why))
            }
            Err(stop) => Some(self.stall(&running, stop)?),
        };
        Ok(record.map(|record| record.with_origin(running.origin).logged()))
    }

    /// Keeps a change that cannot go on, as it was `before` the attempt, for up to [`MAX_STALL`].
    ///
    /// An error may be gone at the next attempt. A refusal stays until a person acts, so the first
    /// one is a record.
    fn stall(&mut self, before: &Running, stop: Stop) -> Result<Record, Error> {
        let plan = &before.plan;
        let (refusal, error) = match stop {
            Stop::Refused(why) => (Some(why.clone()), Error::retry(why.message())),
            Stop::Failed(error) => (None, error),
        };
        let since = before.stalled_since.unwrap_or(Moment(self.now()));
        if self.has_passed(since, MAX_STALL) {
            let why = Refusal::new(plan.action(), Reason::Unevaluated, error.message());
            let record = self.end(plan, Outcome::Abandoned);
            return Ok(record.because(refusal.unwrap_or(why)));
        }

        let error = error.context(format_args!("{} on {}", plan.action(), plan.target()));
        let Some(mut running) = self.state.find(plan).cloned() else {
            return Err(error);
        };
        running.stalled_since = Some(since);
        running.stranded = before.stranded || refusal.is_some();
        self.state.put(running.clone());

        let Some(refusal) = refusal.filter(|_| !before.stranded) else {
            return Err(error);
        };
        let record = Record::new(self.now(), Outcome::Stranded, running.plan).because(refusal);
        Ok(match running.check {
            Some(check) if check.status() != Status::Pending => record.after_check(&check),
            _ => record,
        })
    }

    /// Finds out whether a patch was written, and writes it only if it provably was not.
    async fn settle(
        &mut self,
        catalog: &Catalog,
        running: Running,
        intent: Intent,
    ) -> Result<Option<Record>, Stop> {
        let Intent {
            guard,
            at,
            approved,
        } = intent;
        let plan = running.plan.clone();
        let target = Target::of(&self.client, catalog, &plan)?;
        let (object, revision) = target.read(Some(&guard.uid)).await?;
        if plan.is_applied_in(&object) {
            self.mark_written(running);
            return Ok(Some(Record::new(self.now(), Outcome::Applied, plan)));
        }
        if revision == guard && !self.has_passed(at, IN_FLIGHT) {
            return Ok(None);
        }
        // An operator removes an annotation once it has obeyed it, and no generation shows that.
        let is_untouched = revision == guard
            || guard.generation.is_some()
                && revision.generation == guard.generation
                && !target.action.sets_annotation();
        if !is_untouched {
            // It may have been written and then undone by hand, so the cool-down stays.
            return Err(target.refuse(
                Reason::Stale,
                "the target changed while the write was in doubt",
            ));
        }

        self.cancel(&plan);
        let written = self.write(catalog, &plan, approved, &running.origin).await;
        let is_unsettled = match &written {
            Ok(_) => false,
            Err(Stop::Refused(why)) => may_pass(why),
            Err(Stop::Failed(_)) => true,
        };
        if is_unsettled && self.state.find(&plan).is_none() {
            self.state.put(running);
        }
        Ok(Some(Record::new(self.now(), Outcome::Applied, written?)))
    }

    /// Looks at the target once, and acts on the verdict.
    async fn follow(
        &mut self,
        catalog: &Catalog,
        running: Running,
        mut check: check::State,
    ) -> Result<Option<Record>, Stop> {
        let plan = running.plan.clone();
        if check.status() == Status::Pending {
            let target = Target::of(&self.client, catalog, &plan)?;
            let (object, _) = target.read(plan.target().uid()).await?;
            if !plan.is_applied_in(&object) {
                return Err(
                    target.refuse(Reason::Stale, "somebody else has changed the value since")
                );
            }
            let object = catalog.projection().object_from_value(&object)?;
            catalog
                .check(&mut check, &object, &self.reader, self.now())
                .await;
            self.state.put(Running {
                check: Some(check.clone()),
                ..running
            });
        }

        let record = match check.status() {
            Status::Pending => return Ok(None),
            Status::Passed => {
                self.state.brakes.forget_failures(&plan);
                self.end(&plan, Outcome::Passed)
            }
            Status::Failed | Status::TimedOut => {
                // The verdict is stored first, or a restart would take our undo for somebody else's.
                self.save().await?;
                let record = match self.undo(catalog, &plan).await {
                    Ok(()) => self.end(&plan, Outcome::Reverted),
                    Err(Stop::Refused(refusal)) if !may_pass(&refusal) => {
                        self.end(&plan, Outcome::Failed).because(refusal)
                    }
                    Err(stop) => return Err(stop),
                };
                let brakes = &mut self.state.brakes;
                brakes.count_failure(&self.execution, &plan, record.time());
                record
            }
        };
        Ok(Some(record.after_check(&check)))
    }

    /// Succeeds at once if the old values are back already, so it can be repeated.
    async fn undo(&mut self, catalog: &Catalog, plan: &Plan) -> Result<(), Stop> {
        let target = Target::of(&self.client, catalog, plan)?;
        for _ in 0..MAX_ATTEMPTS {
            let (object, guard) = target.read(plan.target().uid()).await?;
            if plan.is_undone_in(&object) {
                return Ok(());
            }
            let operations = target.action.undo(plan, &object)?;
            // Otherwise the undo of a made-up plan could get around a precondition or a cool-down.
            if !self.state.running().any(|running| is_same(running, plan))
                && cooldown::last_write(plan, &object).is_none()
            {
                return Err(target.refuse(Reason::Stale, "no executor wrote the current value"));
            }
            if let Some(tool) = gitops::tool(&object).filter(|_| !self.execution.allow_git_ops) {
                return Err(target.refuse(Reason::GitOps, format!("{tool} manages the target")));
            }
            target.prove_policy(&self.execution, &guard).await?;
            if target
                .patch(plan, &operations, &guard, Mode::Write)
                .await?
                .is_some()
            {
                let cooldown = self.cooldown(target.action);
                self.state.cooldowns.start(plan, cooldown, self.now());
                return Ok(());
            }
        }
        Err(too_many_conflicts().into())
    }

    fn end(&mut self, plan: &Plan, outcome: Outcome) -> Record {
        self.state.remove(plan);
        Record::new(self.now(), outcome, plan.clone())
    }

    fn has_passed(&self, start: Moment, length: Duration) -> bool {
        self.now()
            .duration_since(start.0)
            .is_ok_and(|elapsed| elapsed >= length)
    }
}

/// Plans that were made from the same values may still differ in their list indexes.
fn is_same(a: &Plan, b: &Plan) -> bool {
    a.target() == b.target() && a.changes() == b.changes()
}

/// A pack may be reloading, or its policy on its way. Neither is a reason to forget a change.
fn may_pass(why: &Refusal) -> bool {
    matches!(why.reason(), Reason::NotGranted | Reason::Unenforced)
}
