//! The audit record of what became of a plan.

use std::fmt;
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::time::Moment;
use crate::engine::action::{Plan, Reason, Refusal};
use crate::engine::check;
use crate::engine::report::pack_of;

/// What became of a plan, and when. Each is also logged, with the target `celpack::audit`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    origin: Origin,
    /// What a revert changed. `diff` is the plan's.
    #[serde(skip_serializing_if = "Option::is_none")]
    revert_diff: Option<String>,
    #[serde(flatten)]
    plan: Plan,
}

/// What led to a change, where the supervisor made it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Origin {
    /// The id of the finding that proposed the plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) finding: Option<String>,
    /// That finding's detection, as `pack/name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rule: Option<String>,
    /// Who approved the plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) approver: Option<String>,
}

impl Origin {
    pub(super) fn is_unknown(&self) -> bool {
        *self == Self::default()
    }
}

/// The gist of a [`Record`]. It serialises and prints in camelCase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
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
    /// The change can be neither checked nor reverted for now; [`Record::refusal`] says why. It goes
    /// on if that is mended within a day. Until then, only a person can apply [`Plan::undo`].
    Stranded,
}

impl Record {
    pub(super) fn new(time: SystemTime, outcome: Outcome, plan: Plan) -> Self {
        Self {
            time: Moment(time),
            outcome,
            check: None,
            detail: None,
            refused: None,
            origin: Origin::default(),
            revert_diff: (outcome == Outcome::Reverted).then(|| plan.undo_diff()),
            plan,
        }
    }

    pub(super) fn because(mut self, refusal: Refusal) -> Self {
        self.refused = Some(refusal);
        self
    }

    pub(super) fn with_origin(mut self, origin: Origin) -> Self {
        self.origin = origin;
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
            plan = self.plan.id(),
            finding = self.finding(),
            rule = self.origin.rule,
            approver = self.approver(),
            diff = ?self.diff(),
            check = self.check.map(tracing::field::display),
            detail = self.detail(),
            undo = self.undo_by_hand().map(|patch| patch.to_string()),
            refused = self.refused.as_ref().map(tracing::field::display),
        );
        let pack = pack_of(&action).to_owned();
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

    /// The id of the finding that proposed the plan, where the supervisor applied it.
    pub fn finding(&self) -> Option<&str> {
        self.origin.finding.as_deref()
    }

    /// Who approved the plan, where the supervisor applied it.
    pub fn approver(&self) -> Option<&str> {
        self.origin.approver.as_deref()
    }

    /// The change that the record is about, as `-` and `+` lines: the plan's, or a revert's own.
    pub fn diff(&self) -> &str {
        self.revert_diff.as_deref().unwrap_or(self.plan.diff())
    }

    /// The JSON Patch for a person to apply, where the executor can no longer take a change back.
    pub(crate) fn undo_by_hand(&self) -> Option<serde_json::Value> {
        let is_left = matches!(self.outcome, Outcome::Stranded | Outcome::Failed);
        let is_overtaken = self.refusal().map(Refusal::reason) == Some(Reason::Stale);
        self.plan.undo().filter(|_| is_left && !is_overtaken)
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
