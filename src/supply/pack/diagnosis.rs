//! The `Diagnosis` document.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cel, Name};
use crate::base::yaml::{Ordered, Spanned};

super::kind!(Diagnosis);

/// Says why a detection fired, and may propose a fix.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct DiagnosisDocument {
    #[serde(rename = "kind")]
    _kind: Kind,
    pub(crate) name: Name,
    /// Detections, as `name` or `pack/name`. Their object, item and variables are in scope.
    pub(crate) explains: Vec<Name>,
    /// Diagnoses that, when they hold, replace this one.
    #[serde(default)]
    pub(crate) unless: Vec<Name>,
    /// Variables, as CEL.
    #[serde(default, rename = "let")]
    pub(crate) lets: Ordered<Cel>,
    /// Variables, as the names of queries.
    #[serde(default)]
    pub(crate) with: Ordered<Name>,
    /// CEL that is true when this is the cause.
    pub(crate) when: Cel,
    /// The cause, as one CamelCase word.
    pub(crate) cause: Spanned<String>,
    /// The cause, as a fixed sentence.
    pub(crate) summary: Spanned<String>,
    /// What a person should do, as fixed text.
    pub(crate) advice: Option<Spanned<String>>,
    /// CEL for the object to blame, or for `{apiVersion, kind, name}`. Reports group by it.
    pub(crate) culprit: Option<Cel>,
    /// Values to show with the cause, as CEL. They are redacted and cut to size.
    #[serde(default)]
    pub(crate) evidence: Ordered<Cel>,
    pub(crate) propose: Option<Propose>,
}

/// The action that would remove the cause.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Propose {
    /// An action of this pack.
    pub(crate) action: Name,
    /// `object`, the default, or a `with` variable.
    pub(crate) target: Option<Name>,
    /// CEL that guards the plan, not the cause.
    pub(crate) when: Option<Cel>,
    /// The action's parameters, as CEL. An empty optional is left out.
    #[serde(default)]
    pub(crate) params: Ordered<Cel>,
}
