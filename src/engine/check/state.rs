//! What a running check remembers, and how it moves on.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Captured, Check, Sighting};
use crate::base::stored::{Version, Versioned};
use crate::base::time::Moment;
use crate::language::object::Object;

/// A running or finished check. Store it, and it carries on after a restart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Versioned<Stored>")]
pub struct State {
    version: Version,
    #[serde(flatten)]
    pub(super) stored: Stored,
}

impl From<Versioned<Stored>> for State {
    fn from(Versioned(stored): Versioned<Stored>) -> Self {
        let version = Version::V1;
        Self { version, stored }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stored {
    check: String,
    action: String,
    pub(super) pack_digest: String,
    pub(super) uid: Option<String>,
    /// The target is not looked at until it has reached this.
    pub(super) generation: Option<i64>,
    pub(super) params: Json,
    /// Null unless the check reads it.
    pub(super) before: Json,
    pub(super) captured: BTreeMap<String, Captured>,
    pub(super) applied_at: Moment,
    deadline: Moment,
    /// While `succeeds` holds, when it will have held for long enough.
    passes_at: Option<Moment>,
    status: Status,
    detail: String,
}

/// Where a check stands. All but `Pending` are final. No variant will be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    /// It is too early to say.
    Pending,
    /// `succeeds` has held for as long as `stableFor`.
    Passed,
    /// `fails` held, or the target was replaced.
    Failed,
    /// Neither happened in time. This counts as a failure.
    TimedOut,
}

impl State {
    pub(super) fn new(
        check: &Check,
        action: &str,
        params: Json,
        before: &Object,
        now: SystemTime,
    ) -> Self {
        Self::from(Versioned(Stored {
            check: check.id.clone(),
            action: action.to_owned(),
            pack_digest: check.pack_digest.clone(),
            uid: before.uid().map(str::to_owned),
            generation: before.generation(),
            params,
            before: Json::Null,
            captured: BTreeMap::new(),
            applied_at: Moment(now),
            deadline: Moment(now).after(check.timeout),
            passes_at: None,
            status: Status::Pending,
            detail: "the target has not been looked at".to_owned(),
        }))
    }

    /// Records the target as the patch left it, so that an older copy cannot pass the check.
    pub fn patched(&mut self, target: &Object) {
        self.stored.generation = self.stored.generation.max(target.generation());
    }

    /// The check, as `pack/name`.
    pub fn check(&self) -> &str {
        &self.stored.check
    }

    /// The action that is being checked, as `pack/name`.
    pub fn action(&self) -> &str {
        &self.stored.action
    }

    /// Where the check stood when it was last advanced.
    pub fn status(&self) -> Status {
        self.stored.status
    }

    /// Why it stands there, redacted.
    pub fn detail(&self) -> &str {
        &self.stored.detail
    }

    /// When time alone could next change the status, unless that is final.
    pub fn look_again_at(&self) -> Option<SystemTime> {
        let next = self
            .stored
            .passes_at
            .map_or(self.stored.deadline, |at| at.min(self.stored.deadline));
        (self.stored.status == Status::Pending).then_some(next.0)
    }

    pub(crate) fn advance(&mut self, sighting: Sighting, stable_for: Duration, now: SystemTime) {
        let now = Moment(now);
        let passes_at = self
            .stored
            .passes_at
            .take()
            .unwrap_or(now.after(stable_for));
        let (status, detail) = match sighting {
            Sighting::Fails(why) => (Status::Failed, why),
            Sighting::Succeeds if now >= passes_at => {
                (Status::Passed, "`succeeds` holds".to_owned())
            }
            Sighting::Succeeds => {
                self.stored.passes_at = Some(passes_at);
                (
                    Status::Pending,
                    "`succeeds` has not held for long enough".to_owned(),
                )
            }
            Sighting::Undecided(why) => (Status::Pending, why),
        };
        self.stored.detail = detail;
        self.stored.status = match status {
            Status::Pending if now >= self.stored.deadline => Status::TimedOut,
            status => status,
        };
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_state_opens_and_a_later_version_does_not() {
        let executor = include_str!("../../../testdata/released/operator/executor-state.json");
        let mut stored: Json = serde_json::from_str(executor).unwrap();
        let stored = stored.pointer_mut("/running/0/check").unwrap();
        let state = State::deserialize(&*stored).unwrap();
        assert_eq!(
            (state.check(), state.status()),
            ("scale/grew", Status::Pending)
        );

        assert_eq!(serde_json::to_value(&state).unwrap(), *stored);

        stored["version"] = "v2".into();
        stored["action"] = 7.into();
        let error = State::deserialize(&*stored).unwrap_err().to_string();
        assert!(error.contains(r#"stored as version "v2""#), "{error}");
    }
}
