//! The `Redaction` document.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Name;
use crate::base::yaml::Spanned;

super::kind!(Redaction);

/// Hides one more kind of secret.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RedactionDocument {
    #[serde(rename = "kind")]
    _kind: Kind,
    pub(crate) name: Name,
    /// A regular expression for the text to hide.
    pub(crate) pattern: Spanned<String>,
    /// Examples in which the pattern must hide something.
    #[serde(default)]
    pub(crate) hides: Vec<Spanned<String>>,
    /// Examples that must come through unchanged.
    #[serde(default)]
    pub(crate) keeps: Vec<Spanned<String>>,
}
