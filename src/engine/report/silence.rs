//! Why a finding is silenced.

use std::sync::Arc;
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::time::Moment;

/// What keeps a finding out of the problems, and from having a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Silence {
    pub(crate) by: SilencedBy,
    /// What the config gives as the reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<Arc<str>>,
    /// When it ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) until: Option<Moment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum SilencedBy {
    /// An entry under the config's `silence`.
    Config,
    /// The object's `celpack.dev/ignore`.
    Annotation,
}

impl Silence {
    /// Whether the object's `celpack.dev/ignore` annotation asks for it, and not the config.
    pub fn is_annotation(&self) -> bool {
        self.by == SilencedBy::Annotation
    }

    /// What the config gives as the reason.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// When it ends.
    pub fn until(&self) -> Option<SystemTime> {
        self.until.map(|moment| moment.0)
    }
}
