//! The `Detection` document.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::resource::ResourceNames;
use super::symptom::SymptomOf;
use super::{Cel, Name};
use crate::Error;
use crate::base::duration::Duration;
use crate::base::yaml::{Ordered, Spanned};

super::kind!(Detection);

/// Says that something is wrong with an object.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct DetectionDocument {
    #[serde(rename = "kind")]
    _kind: Kind,
    pub(crate) name: Name,
    /// The kinds of object to look at.
    pub(crate) resource: ResourceNames,
    /// CEL for a list. The rule runs once for each `item`.
    pub(crate) for_each: Option<Cel>,
    /// CEL for what tells the items apart. The default is the item's position.
    pub(crate) key: Option<Cel>,
    /// Variables, as CEL.
    #[serde(default, rename = "let")]
    pub(crate) lets: Ordered<Cel>,
    /// Variables, as the names of queries.
    #[serde(default)]
    pub(crate) with: Ordered<Name>,
    /// CEL that is true when the problem is there.
    pub(crate) when: Cel,
    /// How long `when` must hold. Until then the finding is pending.
    #[serde(rename = "for")]
    pub(crate) hold_for: Option<Duration>,
    /// CEL for the timestamp, perhaps optional, from which `for` counts.
    pub(crate) since: Option<Cel>,
    /// How long `when` must have been false before an open finding resolves.
    pub(crate) keep_firing_for: Option<Duration>,
    pub(crate) symptom_of: Option<SymptomOf>,
    pub(crate) severity: Severity,
    /// The problem, as one CamelCase word.
    pub(crate) reason: Spanned<String>,
    /// The problem, as a fixed sentence.
    pub(crate) summary: Spanned<String>,
    /// What a person should do, as fixed text.
    pub(crate) advice: Option<Spanned<String>>,
    /// The URL of a page for whoever is on call.
    pub(crate) runbook: Option<Spanned<String>>,
    /// Fixed names and values, by which to route the finding.
    #[serde(default)]
    pub(crate) labels: Ordered<Spanned<String>>,
    /// Commands to show. `$name` and `$namespace` are the object's, and any other hole is a variable.
    #[serde(default)]
    pub(crate) commands: Vec<Spanned<String>>,
    /// Values to show with the finding, as CEL. They are redacted and cut to size.
    #[serde(default)]
    pub(crate) evidence: Ordered<Cel>,
    /// Yield to any other finding on the same object.
    #[serde(default)]
    pub(crate) fallback: bool,
}

/// How much a finding matters.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing, or a matter of taste.
    Info,
    /// Something is failing, or soon will.
    Warning,
    /// Something is down.
    Critical,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Critical => "critical",
        })
    }
}

impl FromStr for Severity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        [Self::Info, Self::Warning, Self::Critical]
            .into_iter()
            .find(|severity| severity.to_string() == text)
            .ok_or_else(|| Error::invalid("a severity is `info`, `warning` or `critical`"))
    }
}
