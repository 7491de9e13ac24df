//! Keeps a field from being changed again too soon.
//!
//! There are two memories. The executor's state is one. The other is the target's
//! `managedFields`, where the server notes when each field manager last wrote: naming the manager
//! after the fields makes that a cool-down which separate processes share, at no extra permission.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::target::managed_fields;
use crate::base::time::Moment;
use crate::engine::action::Plan;
use crate::engine::policy::short_hash;

/// The most fields that may be cooling down at once.
const MAX_COOLDOWNS: usize = 4096;

const MANAGER: &str = "celpack";

/// When each field, as `UID/TAG`, may change again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Cooldowns(BTreeMap<String, Moment>);

impl Cooldowns {
    /// How much longer the plan must wait, by either memory.
    pub(super) fn remaining(
        &self,
        plan: &Plan,
        object: &Value,
        cooldown: Duration,
        now: SystemTime,
    ) -> Option<Duration> {
        let remembered = keys(plan).filter_map(|key| self.0.get(&key).copied());
        // With no cool-down, a server whose clock is ahead must not make one.
        let noted = last_write(plan, object).filter(|_| !cooldown.is_zero());
        let until = remembered.chain(noted.map(|at| at.after(cooldown))).max()?;
        until
            .0
            .duration_since(now)
            .ok()
            .filter(|left| !left.is_zero())
    }

    pub(super) fn start(&mut self, plan: &Plan, cooldown: Duration, now: SystemTime) {
        self.0
            .extend(keys(plan).map(|key| (key, Moment(now).after(cooldown))));
        self.expire(now);
    }

    pub(super) fn cancel(&mut self, plan: &Plan) {
        for key in keys(plan) {
            self.0.remove(&key);
        }
    }

    pub(super) fn expire(&mut self, now: SystemTime) {
        self.0.retain(|_, until| until.0 > now);
    }

    pub(super) fn is_full(&self, now: SystemTime) -> bool {
        self.0.values().filter(|until| until.0 > now).count() >= MAX_COOLDOWNS
    }
}

/// The field manager to write the plan as. With a plan's most fields, it fits the server's 128 bytes.
pub(super) fn field_manager(plan: &Plan) -> String {
    tags(plan).fold(MANAGER.to_owned(), |name, tag| format!("{name}-{tag}"))
}

/// When an executor last wrote one of the plan's fields, if nobody has overwritten it since.
pub(super) fn last_write(plan: &Plan, object: &Value) -> Option<Moment> {
    let tags = Vec::from_iter(tags(plan));
    let written = |entry: &Value| {
        let mut parts = entry
            .get("manager")?
            .as_str()?
            .strip_prefix(MANAGER)?
            .split('-');
        parts.find(|part| tags.iter().any(|tag| tag == part))?;
        entry.get("time")?.as_str()?.parse::<Moment>().ok()
    };
    managed_fields(object).filter_map(written).max()
}

fn keys(plan: &Plan) -> impl Iterator<Item = String> {
    tags(plan).map(|tag| format!("{}/{tag}", plan.target().uid().unwrap_or_default()))
}

fn tags(plan: &Plan) -> impl Iterator<Item = String> {
    plan.fields()
        .map(|field| short_hash(&field).chars().take(8).collect())
}
