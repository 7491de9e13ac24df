//! The `Check` document.

use schemars::JsonSchema;
use serde::Deserialize;

use super::conditions::Conditions;
use super::{Cel, Name};
use crate::base::duration::Duration;
use crate::base::yaml::Ordered;

super::kind!(Check);

/// Says whether an applied action worked.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct CheckDocument {
    #[serde(rename = "kind")]
    _kind: Kind,
    pub(crate) name: Name,
    /// Variables, as CEL that is evaluated once, when the patch is applied.
    #[serde(default)]
    pub(crate) capture: Ordered<Cel>,
    /// Variables, as CEL.
    #[serde(default, rename = "let")]
    pub(crate) lets: Ordered<Cel>,
    /// Variables, as the names of queries.
    #[serde(default)]
    pub(crate) with: Ordered<Name>,
    /// True when the action has worked. Of a list, all must hold.
    pub(crate) succeeds: Conditions,
    /// True when the action has failed. Of a list, one is enough. It wins over `succeeds`.
    pub(crate) fails: Option<Conditions>,
    /// How long `succeeds` must hold without a break.
    pub(crate) stable_for: Option<Duration>,
    /// How long after the patch the check gives up, which counts as a failure.
    pub(crate) timeout: Duration,
}
