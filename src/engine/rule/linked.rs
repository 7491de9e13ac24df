//! A detection and its diagnoses, as one catalog links them, run on one object.

use std::sync::Arc;

use super::meters::Meters;
use super::recorder::RULE_COST;
use super::{Cause, Detection, Recorder, Subject};
use crate::base::time::Moment;
use crate::engine::query::{ObjectRef, top_controller};
use crate::engine::report::{Finding, Leads, ObjectReport, Origin, Undecided};
use crate::engine::scope::{Frame, Permissions, Stop, Usage};
use crate::language::cel::{Arena, Value};
use crate::language::object::Object;
use crate::language::schema::split;
use crate::supply::files::Digest;
use crate::supply::pack::detection::Severity;

/// The most findings that one rule gives for one object.
const MAX_FINDINGS: usize = 1000;

/// What it costs to word and redact the failure of one item.
const FAILURE_COST: u64 = 200;

#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) detection: Arc<Detection>,
    pub(crate) permissions: Arc<Permissions>,
    pub(crate) causes: Vec<Cause>,
    origin: Arc<Origin>,
    pack_digest: Arc<str>,
    meters: Meters,
}

/// A finding, and the position of its item.
pub(super) type Hit = (usize, Finding);

impl Rule {
    pub(crate) fn new(
        detection: Arc<Detection>,
        pack_digest: Digest,
        permissions: Arc<Permissions>,
    ) -> Self {
        let meters = Meters::new(&detection.id);
        let origin = Origin {
            rule: detection.id.clone(),
            reason: detection.wording.word.clone(),
            is_builtin: permissions.is_builtin,
        };
        Self {
            origin: Arc::new(origin),
            detection,
            permissions,
            causes: Vec::new(),
            pack_digest: pack_digest.to_string().into(),
            meters,
        }
    }

    /// The ids of the detection and of its diagnoses.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        let causes = self.causes.iter().map(|cause| cause.diagnosis.id.as_str());
        [self.detection.id.as_str()].into_iter().chain(causes)
    }

    /// Adds the rule's findings on the subject to `said`, and what kept it from any.
    #[inline]
    pub(crate) fn run(&self, subject: Subject<'_>, results: &mut ObjectReport) {
        if subject.tally.is_cut_off(&self.permissions) {
            return;
        }
        let mut hits = self.detect(subject, results);
        if !hits.is_empty() {
            super::cause::diagnose(self, subject, &mut hits, results);
            // Most objects have one finding, and it is large.
            results.findings.reserve_exact(hits.len());
            results
                .findings
                .extend(hits.into_iter().map(|(_, finding)| finding));
        }
    }

    /// Charges the pack for a run that is known to say nothing, and to take `cost` in all.
    #[inline]
    pub(crate) fn repeat(&self, subject: Subject<'_>, cost: u64, results: &mut ObjectReport) {
        if !subject.tally.is_cut_off(&self.permissions) {
            let id = &self.detection.id;
            let recorder = subject.recorder(id, &self.permissions, &self.meters, results);
            recorder.evaluated(cost.saturating_sub(RULE_COST));
        }
    }

    /// As [`Self::repeat`], for a run that is also known to fit the pack's allowance.
    #[inline]
    pub(crate) fn count(&self, cost: u64) {
        let cost = cost.saturating_sub(RULE_COST);
        self.meters.evaluated(
            Usage {
                cost,
                ..Usage::NONE
            },
            None,
        );
    }

    /// Notes that this fallback has yielded. An outside pack must not start a plan by displacing
    /// its root, so where only such packs have, a finding that it would give counts as unseen.
    pub(crate) fn give_way(
        &self,
        subject: Subject<'_>,
        to_outsiders: bool,
        results: &mut ObjectReport,
    ) {
        results.depends_on_other_packs = true;
        results.yielded.push(Arc::clone(&self.origin));
        if to_outsiders && self.detection.severity >= Severity::Warning {
            let mut unshown = ObjectReport::default();
            if !self.detect(subject, &mut unshown).is_empty() || !unshown.undecided.is_empty() {
                results
                    .undecided
                    .push(Undecided::of_rule(subject.object, &self.origin));
            }
        }
    }

    #[inline]
    pub(super) fn detect(&self, subject: Subject<'_>, results: &mut ObjectReport) -> Vec<Hit> {
        let detection = &*self.detection;
        let arena = Arena::default();
        let frame = subject.frame(&arena, &detection.scope, &self.permissions);
        let mut recorder =
            subject.recorder(&detection.id, &self.permissions, &self.meters, results);

        let mut hits = Vec::new();
        let mut is_undecided = false;
        let mut is_waiting = false;
        let mut run = || {
            subject.permit(&self.permissions)?;
            let items = detection.items(&frame)?;
            for index in 0..items.len() {
                items.select(index, &frame);
                let found = frame.test(&detection.when).and_then(|holds| {
                    if !holds {
                        return Ok(None);
                    }
                    self.finding(subject, &frame, index, &hits, &mut recorder)
                });
                is_undecided |= found.is_err();
                is_waiting |= matches!(found, Err(Stop::Waiting));
                match found {
                    Ok(None) => {}
                    Ok(Some(finding)) => {
                        recorder.gave(1, finding.bytes());
                        hits.reserve_exact(usize::from(hits.is_empty()));
                        hits.push((index, finding));
                        if subject.tally.is_cut_off(&self.permissions) {
                            break;
                        }
                    }
                    Err(stop @ Stop::Exhausted(_)) => return Err(stop),
                    Err(stop @ (Stop::Waiting | Stop::Skipped(_))) => recorder.stopped(&stop),
                    // One bad item does not hide the others.
                    Err(stop) => {
                        recorder.stopped(&stop);
                        frame.at(&detection.when, frame.cx.charge(FAILURE_COST))?;
                    }
                }
            }
            Ok(())
        };
        if let Err(stop) = run() {
            recorder.stopped(&stop);
            is_undecided = true;
            is_waiting |= matches!(stop, Stop::Waiting);
        }
        recorder.evaluated(frame.cx.cost_used());
        if subject.surroundings.is_moot() {
            return hits;
        }
        if is_waiting {
            results.waiting.push(Arc::clone(&self.origin));
        }
        if is_undecided && detection.severity >= Severity::Warning {
            results
                .undecided
                .push(Undecided::of_rule(subject.object, &self.origin));
        }
        hits
    }

    /// `None` if it is put off.
    #[cold]
    fn finding<'a>(
        &'a self,
        subject: Subject<'_>,
        frame: &Frame<'a>,
        index: usize,
        earlier: &[Hit],
        recorder: &mut Recorder<'_>,
    ) -> Result<Option<Finding>, Stop> {
        if earlier.len() == MAX_FINDINGS {
            let why = format!("a rule gives at most {MAX_FINDINGS} findings for one object");
            return Err(Stop::Exhausted(why));
        }
        let mut owner = top_controller(subject.surroundings, subject.object, subject.controllers);
        if subject.surroundings.puts_off_finding() {
            return Ok(None);
        }
        let detection = &*self.detection;
        let object = ObjectRef::from(subject.object);
        let key = detection.key(frame, index)?;
        let repeat = earlier
            .iter()
            .filter(|(_, finding)| finding.key == key)
            .count();
        if let Some(owner) = &mut owner
            && detection
                .schemas
                .is_namespaced(owner.api_version(), owner.kind())
                == Some(false)
        {
            *owner = owner.without_namespace();
        }
        let id = if subject.surroundings.is_moot() && subject.first_seen.is_none() {
            String::new()
        } else {
            identify(&detection.id, &object, key.as_deref(), repeat)
        };

        let now = Moment(subject.surroundings.now());
        let since = match detection.since(frame) {
            Ok(since) => since,
            Err(stop @ (Stop::Waiting | Stop::Skipped(_) | Stop::Exhausted(_))) => {
                return Err(stop);
            }
            // The problem is there, though its age is not known.
            Err(stop) => recorder.optional(Err(stop)),
        };
        let due_at = detection.hold_for.map(|duration| {
            let first_seen = || subject.first_seen?(&id).map(Moment);
            since.or_else(first_seen).unwrap_or(now).after(duration)
        });

        let mut leads = Leads {
            began: since.or_else(|| created(subject.object)),
            is_builtin: self.permissions.is_builtin,
            keeps_firing: detection.keep_firing_for.is_some(),
            opens_early: subject.skips_waiting,
            ..Leads::default()
        };
        match detection
            .symptom_of
            .as_ref()
            .map(|it| it.link(frame))
            .transpose()
        {
            Ok(link) => leads.link = link,
            Err(stop) => {
                recorder.optional::<()>(Err(stop));
                leads.undecided_links.push(detection.id.clone());
            }
        }
        Ok(Some(Finding {
            due_at: due_at.filter(|due_at| *due_at > now),
            id,
            rule: detection.id.clone(),
            reason: detection.wording.word.clone(),
            severity: detection.severity,
            summary: detection.wording.summary.clone(),
            advice: detection.wording.advice.clone(),
            owner,
            object,
            key,
            evidence: detection.evidence.gather(frame, recorder),
            pack_digest: self.pack_digest.clone(),
            guidance: detection.guidance.fill(frame, recorder),
            diagnoses: Vec::new(),
            symptom_of: Vec::new(),
            ended: None,
            silence: None,
            leads,
        }))
    }
}

fn created(object: &Object) -> Option<Moment> {
    let metadata = Value::from(object).field("metadata")?;
    metadata.field("creationTimestamp")?.as_str()?.parse().ok()
}

/// A finding's id. Watchers store it, so the recipe must not change.
fn identify(rule: &str, object: &ObjectRef, key: Option<&str>, repeat: usize) -> String {
    let group = split(object.api_version()).0;
    let place = (
        group,
        object.kind(),
        object.namespace(),
        object.name(),
        object.uid(),
    );
    // Strings and numbers always serialise.
    let recipe = serde_json::to_vec(&(rule, place, key, repeat)).unwrap_or_default();
    Digest::of(recipe).short_hex()
}
