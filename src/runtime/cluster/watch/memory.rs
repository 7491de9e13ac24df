//! What a watcher remembers of its findings, in a form that outlives the process.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Event;
use crate::base::stored::{Version, Versioned};
use crate::base::time::Moment;
use crate::engine::report::{Diagnosis, Evidence, Finding, ObjectRef, Severity};
use crate::supply::files::Digest;

/// The findings that are open, and since when each pending one has held.
///
/// It holds no evidence, and takes about 500 bytes of JSON for each finding. One from a later
/// version of the library fails to deserialise, and is never misread.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Versioned<Stored>")]
pub struct Memory {
    version: Version,
    /// By the finding's id.
    pub(super) findings: BTreeMap<String, Arc<Entry>>,
}

#[derive(Deserialize)]
struct Stored {
    findings: BTreeMap<String, Arc<Entry>>,
}

impl From<Versioned<Stored>> for Memory {
    fn from(Versioned(stored): Versioned<Stored>) -> Self {
        Self {
            version: Version::V1,
            findings: stored.findings,
        }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    pub(super) rule: String,
    pub(super) object: ObjectRef,
    pub(super) stage: Stage,
    reason: Arc<str>,
    severity: Severity,
    summary: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    owner: Option<ObjectRef>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    pack_digest: Arc<str>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Stage {
    PendingSince(Moment),
    /// With a digest of what was last told.
    Open(String),
}

/// One step of a watcher: a change to its memory, an event, or both.
#[derive(Debug)]
pub(super) struct Update {
    /// The new entry under an id, or its removal.
    pub(super) entry: Option<(String, Option<Arc<Entry>>)>,
    pub(super) event: Option<Event>,
}

impl From<Event> for Update {
    fn from(event: Event) -> Self {
        Self {
            entry: None,
            event: Some(event),
        }
    }
}

impl Memory {
    /// How many findings are open.
    pub fn open_count(&self) -> usize {
        self.findings
            .values()
            .filter(|entry| entry.is_open())
            .count()
    }

    pub(super) fn apply(&mut self, update: &Update) {
        match &update.entry {
            Some((id, Some(entry))) => drop(self.findings.insert(id.clone(), Arc::clone(entry))),
            Some((id, None)) => drop(self.findings.remove(id)),
            None => {}
        }
    }

    /// An open finding has held for long enough, whatever its rule's `for`.
    pub(super) fn first_seen(&self, id: &str) -> Option<SystemTime> {
        self.findings.get(id).map(|entry| match entry.stage {
            Stage::PendingSince(since) => since.0,
            Stage::Open(_) => SystemTime::UNIX_EPOCH,
        })
    }

    /// The update for a finding that holds now, unless there is nothing new about it.
    pub(super) fn observe(&self, finding: Finding, now: SystemTime) -> Option<Update> {
        let known = self.findings.get(&finding.id);
        let was_open = known.filter(|entry| entry.is_open());
        let stage = match (finding.due_at, known.map(|entry| &entry.stage)) {
            (Some(_), Some(Stage::PendingSince(_))) => return None,
            (Some(_), _) => Stage::PendingSince(Moment(now)),
            (None, _) => Stage::Open(fingerprint(&finding)),
        };
        if known.is_some_and(|entry| entry.stage == stage) {
            return None;
        }

        let (id, entry) = (finding.id.clone(), Entry::new(&finding, stage));
        let event = match (was_open, entry.is_open()) {
            (None, true) => Some(Event::Opened(finding)),
            (Some(_), true) => Some(Event::Changed(finding)),
            // Its `since` has moved on, so the problem has ended and begun again.
            (Some(old), false) => Some(Event::Resolved(old.finding(&id))),
            (None, false) => None,
        };
        Some(Update {
            entry: Some((id, Some(Arc::new(entry)))),
            event,
        })
    }

    /// The update for a finding that no longer holds.
    pub(super) fn resolve(&self, id: String) -> Update {
        let was_open = self.findings.get(&id).filter(|entry| entry.is_open());
        let event = was_open.map(|entry| Event::Resolved(entry.finding(&id)));
        Update {
            entry: Some((id, None)),
            event,
        }
    }
}

impl Entry {
    fn new(finding: &Finding, stage: Stage) -> Self {
        Self {
            rule: finding.rule.clone(),
            object: finding.object.clone(),
            stage,
            reason: finding.reason.clone(),
            severity: finding.severity,
            summary: finding.summary.clone(),
            owner: finding.owner.clone(),
            key: finding.key.clone(),
            pack_digest: finding.pack_digest.clone(),
        }
    }

    fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Open(_))
    }

    fn finding(&self, id: &str) -> Finding {
        Finding {
            id: id.to_owned(),
            rule: self.rule.clone(),
            reason: self.reason.clone(),
            severity: self.severity,
            summary: self.summary.clone(),
            advice: None,
            object: self.object.clone(),
            owner: self.owner.clone(),
            key: self.key.clone(),
            evidence: Evidence::new(),
            pack_digest: self.pack_digest.clone(),
            diagnoses: Vec::new(),
            due_at: None,
        }
    }
}

/// Leaves out a plan's patch, which for a stamp holds the time and so differs at every look.
fn fingerprint(finding: &Finding) -> String {
    let diagnosis = |it: &Diagnosis| {
        let plan = it
            .plan()
            .map(|plan| json!([plan.action(), plan.target(), plan.params()]));
        json!([
            it.rule,
            it.culprit,
            it.evidence,
            plan,
            it.refused().map(|refusal| refusal.reason())
        ])
    };
    let diagnoses: Vec<_> = finding.diagnoses.iter().map(diagnosis).collect();
    let told = json!([
        finding.pack_digest,
        finding.owner,
        finding.evidence,
        diagnoses
    ]);
    let mut digest = Digest::of(told.to_string()).hex();
    digest.truncate(16);
    digest
}
