//! The `Function` document.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cel, Name};

super::kind!(Function);

/// Names an expression, which the pack's other expressions call as `name(arguments)`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FunctionDocument {
    #[serde(rename = "kind")]
    _kind: Kind,
    /// Letters, digits and `_`.
    pub(crate) name: Name,
    /// The names of up to 8 parameters.
    #[serde(default)]
    pub(crate) params: Vec<Name>,
    /// CEL for the result. It sees the parameters, `object`, `now` and `settings`.
    pub(crate) returns: Cel,
}
