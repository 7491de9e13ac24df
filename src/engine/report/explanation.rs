//! Why a rule did or did not fire.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::Finding;
use crate::engine::query::{ObjectRef, Part};

/// How one rule came out on one object, or on one item of it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Explanation {
    pub(crate) rule: String,
    pub(crate) object: ObjectRef,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) key: Option<String>,
    /// The id of the finding that it is about, if there is one.
    #[serde(skip)]
    pub(crate) finding: Option<String>,
    pub(crate) verdict: RuleResult,
    /// The rule's `when`, or a `forEach` that gave no item.
    pub(crate) condition: Part,
}

/// How a rule came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum RuleResult {
    /// It is in the report.
    Fired,
    /// It holds, but not yet for as long as its `for`.
    Pending,
    /// It holds, but gave way through `fallback` or `unless`, or its `symptomOf` found no root.
    Yielded,
    /// It does not hold.
    Quiet,
    /// A source of data is missing.
    Skipped,
    /// It could not be evaluated.
    Failed,
}

impl Explanation {
    /// Takes in what became of its finding once the links were resolved.
    pub(super) fn settle(&mut self, finding: &Finding) {
        if !matches!(self.verdict, RuleResult::Fired | RuleResult::Pending) {
            return;
        }
        let mut rules = finding
            .diagnoses
            .iter()
            .map(|it| &it.rule)
            .chain([&finding.rule]);
        self.verdict = if !rules.any(|rule| *rule == self.rule) {
            RuleResult::Yielded
        } else if finding.due_at.is_some() {
            RuleResult::Pending
        } else {
            RuleResult::Fired
        };
    }

    /// The rule, as `pack/name`.
    pub fn rule(&self) -> &str {
        &self.rule
    }

    /// The object that it looked at.
    pub fn object(&self) -> &ObjectRef {
        &self.object
    }

    /// Which item, for a rule with `forEach`.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// How it came out.
    pub fn verdict(&self) -> RuleResult {
        self.verdict
    }

    /// The rule's `when`, or a `forEach` that gave no item, with the value of each part.
    pub fn condition(&self) -> &Part {
        &self.condition
    }
}

impl fmt::Display for RuleResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
