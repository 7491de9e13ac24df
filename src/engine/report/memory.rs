//! What is remembered of findings from one look to the next, in a form that outlives the process.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Diagnosis, Evidence, Finding, Guidance, Leads, ObjectRef, Severity};
use crate::base::stored::{Version, Versioned};
use crate::base::time::Moment;
use crate::supply::files::Digest;

/// The findings that are open, and since when each pending one has held.
///
/// It stores no evidence, and takes about 500 bytes of JSON for each finding. One from a later
/// version of the library fails to deserialise, and is never misread.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Versioned<Stored>")]
pub struct Memory {
    version: Version,
    /// By the finding's id.
    pub(crate) findings: BTreeMap<String, Arc<Entry>>,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    pub(crate) rule: String,
    pub(crate) object: ObjectRef,
    pub(crate) stage: Stage,
    reason: Arc<str>,
    severity: Severity,
    summary: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    owner: Option<ObjectRef>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    pack_digest: Arc<str>,
    /// So that the end of a finding can be routed like its start.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    labels: BTreeMap<Arc<str>, Arc<str>>,
    /// For one that is open though its `for` has not run out, when it was first seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    early_since: Option<Moment>,
    /// For one that only `keepFiringFor` holds open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    clear_since: Option<Moment>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Stage {
    PendingSince(Moment),
    /// With a digest of what was last told.
    Open(String),
}

impl Memory {
    /// How many findings are open.
    pub fn open_count(&self) -> usize {
        self.findings
            .values()
            .filter(|entry| entry.is_open())
            .count()
    }

    /// A finding that has once outlasted its `for` has held for long enough, whatever that is now.
    pub(crate) fn first_seen(&self, id: &str) -> Option<SystemTime> {
        let since = self.findings.get(id)?.waiting_since();
        Some(since.map_or(SystemTime::UNIX_EPOCH, |since| since.0))
    }

    pub(crate) fn is_open(&self, id: &str) -> bool {
        self.findings.get(id).is_some_and(|entry| entry.is_open())
    }

    /// Keeps a finding from falling back to pending, if it opened early or has a `keepFiringFor`.
    pub(crate) fn hold_open(&self, finding: &mut Finding) {
        if let Some(entry) = self.findings.get(&finding.id).filter(|it| it.is_open()) {
            finding.leads.opens_early |= entry.early_since.is_some() || finding.leads.keeps_firing;
        }
    }

    /// What there is to remember of a finding that has been linked.
    pub(crate) fn entry(&self, finding: &Finding, now: SystemTime) -> Entry {
        let known = self.findings.get(&finding.id);
        let since = known
            .and_then(|it| it.waiting_since())
            .unwrap_or(Moment(now));
        let (stage, early_since) = match known {
            // It is remembered as pending, so that its `for` does not start again with the silence's end.
            _ if finding.silence.is_some() => {
                let first_seen = self.first_seen(&finding.id).unwrap_or(now);
                (Stage::PendingSince(Moment(first_seen)), None)
            }
            Some(known) if finding.leads.is_recalled => (known.stage.clone(), known.early_since),
            _ if finding.due_at.is_some() => (Stage::PendingSince(since), None),
            _ => (
                Stage::Open(fingerprint(finding)),
                finding.leads.early_until.map(|_| since),
            ),
        };
        Entry {
            rule: finding.rule.clone(),
            object: finding.object.clone(),
            stage,
            reason: finding.reason.clone(),
            severity: finding.severity,
            summary: finding.summary.clone(),
            owner: finding.owner.clone(),
            key: finding.key.clone(),
            pack_digest: finding.pack_digest.clone(),
            labels: finding.guidance.labels.clone(),
            early_since,
            clear_since: finding.leads.clear_since,
        }
    }

    /// Adds a finding that has been linked, with what `before` knew of its age.
    pub(crate) fn remember(&mut self, before: &Self, finding: &Finding, now: SystemTime) {
        self.findings
            .insert(finding.id.clone(), Arc::new(before.entry(finding, now)));
    }

    /// Every finding, without its evidence and diagnoses.
    pub(crate) fn recall(&self) -> impl Iterator<Item = Finding> {
        self.findings.iter().map(|(id, entry)| entry.finding(id))
    }
}

impl Entry {
    pub(crate) fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Open(_))
    }

    fn waiting_since(&self) -> Option<Moment> {
        match self.stage {
            Stage::PendingSince(since) => Some(since),
            Stage::Open(_) => self.early_since,
        }
    }

    pub(crate) fn finding(&self, id: &str) -> Finding {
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
            evidence: Evidence::default(),
            pack_digest: self.pack_digest.clone(),
            diagnoses: Vec::new(),
            due_at: self.waiting_since().filter(|_| !self.is_open()),
            symptom_of: Vec::new(),
            guidance: Guidance {
                labels: self.labels.clone(),
                ..Guidance::default()
            },
            ended: None,
            silence: None,
            leads: Leads {
                clear_since: self.clear_since,
                is_recalled: true,
                ..Leads::default()
            },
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
    let mut told = json!([
        finding.pack_digest,
        finding.owner,
        finding.evidence,
        diagnoses
    ]);
    // Digests are stored, so one for a finding with neither links nor cases must not change.
    let rows: Vec<_> = finding.diagnoses.iter().map(|it| it.leads.row).collect();
    if !finding.symptom_of.is_empty() || rows.iter().any(|&row| row > 0) {
        told = json!([told, finding.symptom_of, rows]);
    }
    let mut digest = Digest::of(told.to_string()).hex();
    digest.truncate(16);
    digest
}
