//! What a pass could not see.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::ObjectRef;
use crate::printable;

/// A rule that did not run, on some objects or on all, because a source of data is missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Skipped {
    pub(crate) rule: String,
    pub(crate) why: String,
}

impl Skipped {
    /// The rule, as `pack/name`, or `*` where excluded namespaces keep every rule out.
    pub fn rule(&self) -> &str {
        &self.rule
    }

    /// The missing source or grant.
    pub fn why(&self) -> &str {
        &self.why
    }
}

/// A pack that did not run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Inactive {
    pub(crate) pack: String,
    pub(crate) why: String,
}

impl Inactive {
    /// The pack's name.
    pub fn pack(&self) -> &str {
        &self.pack
    }

    /// What the cluster does not serve.
    pub fn why(&self) -> &str {
        &self.why
    }
}

/// An unreadable document, a source that failed, or a rule that could not be evaluated.
///
/// A source that failed is one entry, however many rules and objects needed it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rule: Option<String>,
    /// Further rules that needed the same source.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub(crate) other_rules: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) object: Option<ObjectRef>,
    pub(crate) message: String,
    /// Whether a source is at fault, and not the object.
    #[serde(skip)]
    pub(crate) of_source: bool,
}

impl Failure {
    /// An error that no one rule or object is to blame for.
    pub(crate) fn new(message: String) -> Self {
        Self {
            rule: None,
            other_rules: Vec::new(),
            object: None,
            message,
            of_source: false,
        }
    }

    /// The rules that could not be evaluated, as `pack/name`.
    pub fn rules(&self) -> impl Iterator<Item = &str> {
        self.rule
            .iter()
            .chain(&self.other_rules)
            .map(String::as_str)
    }

    /// The object, or the first of the objects, that they were looking at.
    pub fn object(&self) -> Option<&ObjectRef> {
        self.object.as_ref()
    }

    /// What went wrong, redacted.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// Prints one line, safely for a terminal.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.rule, &self.object) {
            (Some(rule), Some(object)) => write!(f, "{rule} on {object}: ")?,
            (Some(rule), None) => write!(f, "{rule}: ")?,
            (None, Some(object)) => write!(f, "{object}: ")?,
            (None, None) => {}
        }
        f.write_str(&printable(&self.message))
    }
}
