//! Why a change is not made.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::printable;

/// A change that will not be made, and the rule that it breaks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    action: String,
    reason: Reason,
    message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

/// The rule that a [`Refusal`] names. It serialises and prints in camelCase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Reason {
    /// The parameters, or the object, are not of the declared type.
    Schema,
    /// A `when` does not hold.
    Precondition,
    /// The new value is outside the range or the list of values.
    Bound,
    /// The new value is too far from the old one.
    Step,
    /// The value would move the wrong way.
    Direction,
    /// The list element or the field does not exist.
    NoSuchElement,
    /// The object already holds the value.
    NoChange,
    /// The admin has not granted the action, or not in this namespace.
    NotGranted,
    /// Another plan, or a running check, has the field.
    Duplicate,
    /// A diagnosis's `propose.when` is false, or one of its `unless` could not be ruled out.
    Withheld,
    /// The target was not found.
    NoTarget,
    /// An expression failed, or a query that it needs did.
    Unevaluated,
    /// The target or the field is no longer as the plan found or left it.
    Stale,
    /// The field was changed too recently.
    Cooldown,
    /// Nobody approved a plan that needs it.
    Approval,
    /// The change cannot be undone.
    Irreversible,
    /// Argo CD or Flux manages the target.
    GitOps,
    /// The admission policy for the current grants is not in force.
    Unenforced,
    /// The API server would not store the change.
    Rejected,
    /// The admin has paused all changes.
    Paused,
    /// As many changes are under check as the admin allows at once.
    MaxConcurrent,
    /// As many changes have started as the admin allows in an hour.
    MaxPerHour,
    /// The fix has failed on this target too often, and now needs approval.
    MaxReverts,
}

/// A [`Refusal`] that does not yet name its action.
#[derive(Debug)]
pub(crate) struct Violation {
    pub(super) reason: Reason,
    pub(super) message: String,
}

impl Violation {
    pub(super) fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self {
            reason,
            message: message.into(),
        }
    }
}

impl Refusal {
    const MAX_MESSAGE_BYTES: usize = 1024;

    pub(crate) fn new(
        action: impl Into<String>,
        reason: Reason,
        message: impl Into<String>,
    ) -> Self {
        Self {
            action: action.into(),
            reason,
            message: message.into(),
            diff: None,
        }
    }

    #[cfg(feature = "kube")]
    pub(crate) fn with_diff(mut self, diff: &str) -> Self {
        self.diff = Some(diff.to_owned());
        self
    }

    /// Redacts the message, then cuts it to size.
    pub(crate) fn map_text(mut self, redact: impl Fn(&str) -> String) -> Self {
        self.message = redact(&self.message);
        self.message
            .truncate(self.message.floor_char_boundary(Self::MAX_MESSAGE_BYTES));
        self
    }

    /// The action's id, `pack/name`.
    pub fn action(&self) -> &str {
        &self.action
    }

    /// The rule that was broken.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// How it was broken, unescaped.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The change to make in Git instead, where that is the reason.
    pub fn diff(&self) -> Option<&str> {
        self.diff.as_deref()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.reason, printable(&self.message))
    }
}

impl std::error::Error for Refusal {}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
