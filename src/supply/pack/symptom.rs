//! The `symptomOf` key of a `Detection` or a `Diagnosis`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Cel;
use crate::base::yaml::Spanned;

/// Says that the finding follows from the findings on other objects.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SymptomOf {
    /// CEL for an object, for `{apiVersion, kind, name}`, or for a list of them.
    pub(crate) objects: Cel,
    /// Only their findings with one of these reasons. The default is any reason.
    #[serde(default)]
    pub(crate) reasons: Vec<Spanned<String>>,
}
