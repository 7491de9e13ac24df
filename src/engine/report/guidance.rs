//! What a rule offers whoever is on call.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A rule's runbook, labels and commands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Guidance {
    /// The URL of a page that says what to do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) runbook: Option<Arc<str>>,
    /// Fixed names and values, by which to route a finding.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) labels: BTreeMap<Arc<str>, Arc<str>>,
    /// Commands for a person to run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) commands: Vec<String>,
}

impl Guidance {
    /// The URL of a page that says what to do.
    pub fn runbook(&self) -> Option<&str> {
        self.runbook.as_deref()
    }

    /// Fixed names and values, by which to route a finding.
    pub fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        self.labels.iter().map(|(name, value)| (&**name, &**value))
    }

    /// Commands for a person to run. They hold nothing from the cluster but valid names, and
    /// celpack never runs them.
    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.commands.iter().map(String::as_str)
    }
}
