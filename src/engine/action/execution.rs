//! The config's `execution` key.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Path;
use crate::base::duration;

/// The admin's terms for changing a cluster, which hold for every pack. The default is the strictest.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Execution {
    /// Patch objects that Argo CD or Flux manage, though they may put the old value back.
    pub(crate) allow_git_ops: bool,
    /// Write even if the admission policy for these grants is not in force.
    pub(crate) allow_unenforced: bool,
    /// The shortest cool-down, whatever an action says.
    min_cooldown: Option<duration::Duration>,
    /// Fields that a mutating webhook changes. The admission policy lets them take any value.
    pub(crate) exempt_paths: Vec<Exemption>,
}

/// A field that the admission policy leaves unguarded.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Exemption {
    /// The only kind that it applies to.
    pub(crate) kind: Option<String>,
    /// As in an action; any `$name` stands for every element of a list.
    #[schemars(with = "String")]
    pub(crate) path: Path,
}

#[cfg(feature = "kube")]
impl Execution {
    pub(crate) fn min_cooldown(&self) -> std::time::Duration {
        self.min_cooldown.as_deref().copied().unwrap_or_default()
    }
}
