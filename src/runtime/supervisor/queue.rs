//! The plans that wait for a person.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Storage;
use super::observer::Sight;
use crate::Error;
use crate::base::stored::{Version, Versioned};
use crate::base::time::Moment;
use crate::engine::action::{Plan, Reason, Refusal};
use crate::engine::report::Finding;

pub(super) const NAME: &str = "celpack-plans";

/// Together they keep the queue within a ConfigMap, with room for the names of approvers.
const MAX_PLANS: usize = 256;
const MAX_BYTES: usize = 768 << 10;

/// A plan that waits for approval, or has it and waits for its turn.
///
/// It serialises as `celpack plans -o json` prints it, which also suits a resource's status.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Waiting {
    id: String,
    /// The id of the finding that first proposed it.
    finding: String,
    /// That finding's detection.
    rule: String,
    reason: Reason,
    message: String,
    since: Moment,
    expires_at: Moment,
    #[serde(skip_serializing_if = "Option::is_none")]
    approver: Option<String>,
    #[serde(flatten)]
    plan: Plan,
}

impl Waiting {
    /// The plan's [id](Plan::id), which `celpack approve` takes.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Names this one wait of the plan. Keep an approval under it: if the plan is applied, reverted
    /// and proposed again, it has the same id, but must not find the old approval.
    pub fn ticket(&self) -> String {
        let since = self.since.0.duration_since(SystemTime::UNIX_EPOCH);
        format!("{}.{}", self.id, since.unwrap_or_default().as_millis())
    }

    /// What would change.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The id of the finding that first proposed it.
    pub fn finding(&self) -> &str {
        &self.finding
    }

    /// That finding's detection, as `pack/name`.
    pub fn rule(&self) -> &str {
        &self.rule
    }

    /// [`Reason::Approval`], or [`Reason::MaxReverts`] for a fix that has been given up.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// Why it needs approval, in words.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// When it leaves the queue, with any approval that it has.
    pub fn expires_at(&self) -> SystemTime {
        self.expires_at.0
    }

    /// Who has approved it.
    pub fn approver(&self) -> Option<&str> {
        self.approver.as_deref()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Versioned<Stored>")]
pub(super) struct Queue {
    version: Version,
    /// Oldest first.
    plans: Vec<Waiting>,
}

#[derive(Deserialize)]
struct Stored {
    plans: Vec<Waiting>,
}

impl From<Versioned<Stored>> for Queue {
    fn from(Versioned(Stored { plans }): Versioned<Stored>) -> Self {
        let version = Version::V1;
        Self { version, plans }
    }
}

impl Queue {
    pub(super) async fn load(storage: &dyn Storage) -> Result<Self, Error> {
        storage.load_json(NAME).await
    }

    pub(super) fn plans(&self) -> &[Waiting] {
        &self.plans
    }

    pub(super) fn get(&self, id: &str) -> Option<&Waiting> {
        self.plans.iter().find(|waiting| waiting.id == id)
    }

    /// The plan with this id, for a person who has named it.
    pub(super) fn find(&self, id: &str, now: SystemTime) -> Result<&Waiting, Error> {
        let found = self.get(id).filter(|it| it.expires_at() > now);
        found.ok_or_else(|| {
            Error::invalid(format!("no plan `{id}` is waiting")).with_hint(
                "it may have expired, or gone stale; `celpack plans` lists those that are",
            )
        })
    }

    /// Adds a plan that was refused for want of approval, unless it waits already or the queue is full.
    pub(super) fn add(
        &mut self,
        finding: &Finding,
        plan: &Plan,
        refusal: &Refusal,
        now: SystemTime,
        timeout: Duration,
    ) -> Option<&Waiting> {
        let id = plan.id();
        if self.get(&id).is_some() {
            return None;
        }
        self.plans.push(Waiting {
            id,
            finding: finding.id().to_owned(),
            rule: finding.rule().to_owned(),
            reason: refusal.reason(),
            message: refusal.message().to_owned(),
            since: Moment(now),
            expires_at: Moment(now).after(timeout),
            approver: None,
            plan: plan.clone(),
        });
        let fits = |json: Vec<u8>| json.len() <= MAX_BYTES;
        if self.plans.len() > MAX_PLANS || !serde_json::to_vec(self).is_ok_and(fits) {
            tracing::warn!(object = %plan.target(), "the queue of plans is full");
            self.plans.pop();
            return None;
        }
        self.plans.last()
    }

    pub(super) fn remove_if(&mut self, is_over: impl Fn(&Waiting) -> bool) {
        self.plans.retain(|waiting| !is_over(waiting));
    }

    /// Drops the plans that have expired, and those that no finding proposes any more.
    pub(super) fn prune(&mut self, sight: &Sight, now: SystemTime) {
        self.remove_if(|waiting| waiting.expires_at() <= now);
        if !sight.is_synced || self.plans.is_empty() {
            return;
        }
        let proposed = sight.open.iter().flat_map(|open| open.plans());
        let proposed: HashSet<_> = proposed.map(|(id, _)| id).collect();
        // A finding whose rule cannot run has not withdrawn its plan.
        let unsure = sight.open.iter().filter(|open| !open.is_confirmed());
        let unsure: HashSet<_> = unsure.map(|open| open.finding.id()).collect();
        self.remove_if(|it| !proposed.contains(it.id()) && !unsure.contains(it.finding()));
    }

    /// Takes the approvers by ticket, in place of those before.
    pub(super) fn set_approvers(&mut self, approvers: &BTreeMap<String, String>) {
        for waiting in &mut self.plans {
            waiting.approver = approvers.get(&waiting.ticket()).cloned();
        }
    }
}
