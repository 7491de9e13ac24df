//! The `Test` document.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Name;
use super::detection::Severity;
use crate::base::duration::Duration;
use crate::base::yaml::{Ordered, Spanned};

super::kind!(Test);

/// Runs the pack on a made-up cluster, and says what it must report.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TestDocument {
    #[serde(rename = "kind")]
    _kind: Kind,
    pub(crate) name: Name,
    /// The time, in RFC 3339. The default is 2026-01-01T00:00:00Z.
    pub(crate) now: Option<Spanned<String>>,
    /// Values for the pack's settings.
    #[serde(default)]
    pub(crate) settings: Ordered<Spanned<Value>>,
    /// Other packs whose findings are roots for this one's. They run beside it in all of its tests.
    #[serde(default)]
    pub(crate) packs: Vec<Name>,
    /// Files of objects, within the pack.
    #[serde(default)]
    pub(crate) files: Vec<Spanned<String>>,
    #[serde(default)]
    pub(crate) objects: Vec<Spanned<Value>>,
    /// What each `promql` or `logs` query gives: a list of `{labels, value}`, or of lines.
    #[serde(default)]
    pub(crate) answers: Ordered<Value>,
    #[serde(default)]
    pub(crate) expect: Expect,
    /// Later moments.
    #[serde(default)]
    pub(crate) steps: Vec<Step>,
}

/// A later moment. Its parts happen in the order `apply`, `after`, then the rest.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Step {
    /// Applies a plan, and starts its check.
    pub(crate) apply: Option<Spanned<Apply>>,
    /// How much time passes.
    pub(crate) after: Option<Duration>,
    /// Files of objects that are added, or replace those of the same name.
    #[serde(default)]
    pub(crate) files: Vec<Spanned<String>>,
    /// Objects that are added, or replace those of the same name.
    #[serde(default)]
    pub(crate) objects: Vec<Spanned<Value>>,
    /// JSON merge patches, each naming its object by `kind` and `metadata.name`.
    #[serde(default)]
    pub(crate) merge: Vec<Spanned<Value>>,
    /// Objects that go away, as `Kind/name`.
    #[serde(default)]
    pub(crate) delete: Vec<Spanned<String>>,
    #[serde(default)]
    pub(crate) answers: Ordered<Value>,
    #[serde(default)]
    pub(crate) expect: Expect,
}

/// Which plan a step applies.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected `true`, the name of a diagnosis or an action, or `{action, name, params}`"
)]
pub(crate) enum Apply {
    /// The plan that the last moment proposed.
    Proposed(bool),
    /// The plan that the last moment proposed through this diagnosis or action.
    ProposedBy(String),
    /// A plan made from these, as by `celpack plan`.
    Direct {
        action: String,
        /// The target's name. It may be left out where there is one object of its kind.
        name: Option<String>,
        #[serde(default)]
        params: Map<String, Value>,
    },
}

/// What a moment must report. Each list that is given is the exact set.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expect {
    pub(crate) findings: Option<Vec<Expected>>,
    pub(crate) pending: Option<Vec<Expected>>,
    pub(crate) diagnoses: Option<Vec<Expected>>,
    /// The finding that leads each problem, with the problem's severity and cause.
    pub(crate) problems: Option<Vec<Expected>>,
    /// Diagnoses whose plan was withheld, and an action that the step could not apply.
    pub(crate) refused: Option<Vec<Expected>>,
    /// The state of the applied plan's check: `pending`, `passed`, `failed` or `timedOut`.
    pub(crate) check: Option<Spanned<String>>,
}

/// One entry of a report. Only the fields that are given are compared.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expected {
    /// A detection, a diagnosis or, under `refused`, an action.
    #[serde(alias = "action")]
    pub(crate) rule: Name,
    /// The object's kind.
    pub(crate) kind: Option<String>,
    pub(crate) namespace: Option<String>,
    /// The object's name.
    pub(crate) name: Option<String>,
    pub(crate) key: Option<String>,
    pub(crate) severity: Option<Severity>,
    /// A finding's reason, or why a plan was refused.
    pub(crate) reason: Option<String>,
    pub(crate) cause: Option<String>,
    /// The name of the object to blame.
    pub(crate) culprit: Option<String>,
    /// The objects whose findings this one follows from, as `Kind/name`.
    #[serde(rename = "symptomOf")]
    pub(crate) symptom_of: Option<BTreeSet<String>>,
    /// The commands that are shown.
    pub(crate) commands: Option<Vec<String>>,
    /// Some of the evidence. `null` stands for a value that is left out.
    pub(crate) evidence: Option<Map<String, Value>>,
    /// Some of the proposed parameters.
    pub(crate) params: Option<Map<String, Value>>,
    /// The plan's JSON Patch.
    pub(crate) patch: Option<Value>,
}
