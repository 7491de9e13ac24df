//! The config's `execution` key.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Path;
use crate::base::duration;

/// The admin's terms for changing a cluster, which hold for every pack.
///
/// An executor obeys the limits that are set. The supervisor has defaults for the others.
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
    /// Plan, but start no change. Checks and reverts go on.
    pub(crate) paused: bool,
    /// The most changes under check at once. The supervisor's default is 3.
    pub(crate) max_concurrent: Option<NonZeroU32>,
    /// The most changes that may start in any hour. The supervisor's default is 20.
    pub(crate) max_per_hour: Option<NonZeroU32>,
    /// How often one fix may fail on one target. After that, only a new version of its pack or an
    /// approval tries it again. The supervisor's default is 2.
    pub(crate) max_reverts: Option<NonZeroU32>,
    /// How long a plan waits for approval, and so how long an approval lasts. The default is 24h.
    approval_timeout: Option<duration::Duration>,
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

    pub(crate) fn approval_timeout(&self) -> std::time::Duration {
        let set = self.approval_timeout.as_deref().copied();
        set.unwrap_or(std::time::Duration::from_hours(24))
    }

    /// These terms, with the supervisor's default for each limit that is not set.
    pub(crate) fn with_default_brakes(self) -> Self {
        Self {
            max_concurrent: self.max_concurrent.or(NonZeroU32::new(3)),
            max_per_hour: self.max_per_hour.or(NonZeroU32::new(20)),
            max_reverts: self.max_reverts.or(NonZeroU32::new(2)),
            ..self
        }
    }
}
