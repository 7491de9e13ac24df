//! The `Action` document.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::conditions::Conditions;
use crate::base::duration::Duration;
use crate::base::yaml::{Ordered, Spanned};

super::kind!(Action);

/// A bounded change to one kind of object.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ActionDocument {
    #[serde(rename = "kind")]
    _kind: Kind,
    /// Unique within the pack.
    pub(crate) name: Spanned<String>,
    /// What the action does, for the admin who grants it.
    #[serde(default)]
    pub(crate) description: String,
    /// The one kind that the action changes.
    pub(crate) resource: ActionResource,
    /// A JSON Schema (2020-12) of type `object`.
    pub(crate) params: Option<Spanned<Value>>,
    /// Variable name to CEL.
    #[serde(default, rename = "let")]
    pub(crate) lets: Ordered<Spanned<String>>,
    /// Variable name to the name of a Query.
    #[serde(default)]
    pub(crate) with: Ordered<Spanned<String>>,
    /// The precondition. Of a list, all must hold.
    pub(crate) when: Option<Conditions>,
    /// The fields to set. A step whose optional parameter is absent is left out.
    pub(crate) patch: Spanned<Vec<StepDocument>>,
    /// The name of the Check that tells whether the change helped.
    pub(crate) check: Option<Spanned<String>>,
    /// How long to leave a field alone after changing it.
    pub(crate) cooldown: Option<Duration>,
    /// The change cannot be undone: it needs approval, and the server enforces `direction`.
    #[serde(default)]
    pub(crate) irreversible: bool,
}

/// One kind, in one version.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ActionResource {
    pub(crate) api_version: Spanned<String>,
    pub(crate) kind: Spanned<String>,
    /// The resource's name in URLs, for a kind with no CRD in the pack and an irregular plural.
    pub(crate) plural: Option<Spanned<String>>,
}

/// One of the six primitives.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) enum StepDocument {
    SetInteger(SetInteger),
    SetQuantity(SetQuantity),
    SetBoolean(SetBoolean),
    SetEnum(SetEnum),
    SetAnnotation(SetAnnotation),
    StampAnnotation(StampAnnotation),
}

/// Sets an integer, within a range.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct SetInteger {
    pub(crate) path: Spanned<String>,
    /// `$param` or a literal.
    pub(crate) value: Spanned<Value>,
    pub(crate) min: Spanned<i64>,
    pub(crate) max: i64,
    /// The most that one change may add or take away.
    pub(crate) max_step: Option<Spanned<i64>>,
    pub(crate) direction: Option<Direction>,
    /// What an absent field stands for.
    pub(crate) default: Option<Spanned<Value>>,
}

/// Sets a Kubernetes quantity, within a range.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct SetQuantity {
    pub(crate) path: Spanned<String>,
    /// `$param` or a literal.
    pub(crate) value: Spanned<Value>,
    pub(crate) min: Spanned<Value>,
    pub(crate) max: Spanned<Value>,
    /// The most that one change may multiply or divide by.
    pub(crate) max_factor: Option<Spanned<f64>>,
    pub(crate) direction: Option<Direction>,
    /// What an absent field stands for.
    pub(crate) default: Option<Spanned<Value>>,
}

/// Sets a boolean.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SetBoolean {
    pub(crate) path: Spanned<String>,
    /// `$param` or a literal.
    pub(crate) value: Spanned<Value>,
    /// What an absent field stands for.
    pub(crate) default: Option<Spanned<Value>>,
}

/// Sets a string to one of a fixed list.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SetEnum {
    pub(crate) path: Spanned<String>,
    /// `$param` or a literal.
    pub(crate) value: Spanned<Value>,
    pub(crate) values: Spanned<Vec<String>>,
    /// What an absent field stands for.
    pub(crate) default: Option<Spanned<Value>>,
}

/// Sets one of the object's own annotations to one of a fixed list.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SetAnnotation {
    /// Names the key, as in `metadata.annotations["example.com/order"]`.
    pub(crate) path: Spanned<String>,
    /// `$param` or a literal.
    pub(crate) value: Spanned<String>,
    pub(crate) values: Spanned<Vec<String>>,
}

/// Sets one annotation to the current time.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StampAnnotation {
    /// Ends in the key, as in `metadata.annotations["example.com/at"]`.
    pub(crate) path: Spanned<String>,
}

/// The only way in which a number may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Direction {
    Increase,
    Decrease,
}
