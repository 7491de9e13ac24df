//! The audit record of what became of a plan.

use std::fmt;
use std::time::SystemTime;

use serde::Serialize;

use crate::base::time::Moment;
use crate::engine::action::{Plan, Refusal};
use crate::engine::check;

/// What became of a plan, and when. Each is also logged, with the target `celpack::audit`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    time: Moment,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<check::Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<Refusal>,
    #[serde(flatten)]
    plan: Plan,
}

/// The gist of a [`Record`]. It serialises and prints in camelCase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Outcome {
    /// Nothing was written; [`Record::refusal`] says why.
    Refused,
    /// A dry run found nothing in the way.
    Admitted,
    /// The patch was written.
    Applied,
    /// The check passed.
    Passed,
    /// The old values are back.
    Reverted,
    /// The check failed, yet the change stays; [`Record::refusal`] says why.
    Failed,
    /// The change can no longer be followed up; [`Record::refusal`] says why.
    Abandoned,
}

impl Record {
    pub(super) fn new(time: SystemTime, outcome: Outcome, plan: Plan) -> Self {
        Self {
            time: Moment(time),
            outcome,
            check: None,
            detail: None,
            refused: None,
            plan,
        }
    }

    pub(super) fn because(mut self, refusal: Refusal) -> Self {
        self.refused = Some(refusal);
        self
    }

    pub(super) fn after_check(mut self, check: &check::State) -> Self {
        self.check = Some(check.status());
        self.detail = Some(check.detail().to_owned());
        self
    }

    pub(super) fn logged(self) -> Self {
        let (action, outcome) = (self.plan.action().to_owned(), self.outcome.to_string());
        tracing::info!(
            target: "celpack::audit",
            action,
            outcome,
            object = %self.plan.target(),
            uid = ?self.plan.target().uid(),
            pack_digest = self.plan.pack_digest(),
            diff = ?self.plan.diff(),
            refused = self.refused.as_ref().map(tracing::field::display),
        );
        let pack = action.split('/').next().unwrap_or_default().to_owned();
        let labels = [("pack", pack), ("action", action), ("outcome", outcome)];
        metrics::counter!("celpack_actions_total", &labels).increment(1);
        self
    }

    /// When it happened, by the executor's clock.
    pub fn time(&self) -> SystemTime {
        self.time.0
    }

    /// What happened.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// How the action's check ended, if it did.
    pub fn check(&self) -> Option<check::Status> {
        self.check
    }

    /// Why the check ended as it did.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    /// Why a change, or its undo, was not made.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.refused.as_ref()
    }

    /// The plan, as it was made again from the live object, if it got that far.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
