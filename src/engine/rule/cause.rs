//! Runs a detection's diagnoses on its findings.

use std::cell::Cell;
use std::sync::Arc;

use super::cases::Choice;
use super::detection::Items;
use super::linked::Hit;
use super::meters::Meters;
use super::{Detection, Diagnosis, Recorder, Rule, Subject};
use crate::engine::report::{self, DiagnosisLeads, Link, ObjectReport, pack_of};
use crate::engine::scope::{Frame, Permissions, Stop};
use crate::language::cel::Arena;

/// A diagnosis in a catalog. It runs under its own pack's permissions, even where it reads the
/// variables of another pack's detection.
#[derive(Debug)]
pub(crate) struct Cause {
    pub(crate) diagnosis: Arc<Diagnosis>,
    pub(crate) permissions: Arc<Permissions>,
    /// The first rule under `unless` that the catalog lacks, and so cannot rule out.
    pub(crate) missing: Option<String>,
    meters: Meters,
}

impl Cause {
    pub(crate) fn new(diagnosis: Arc<Diagnosis>, permissions: Arc<Permissions>) -> Self {
        let meters = Meters::new(&diagnosis.id);
        Self {
            diagnosis,
            permissions,
            missing: None,
            meters,
        }
    }
}

/// How one diagnosis came out on one finding.
enum Judgement {
    /// With its `symptomOf`, if it has one. It then stands only if the report finds a root.
    Holds(Choice, Option<Link>),
    DoesNotHold,
    Undecided,
}

/// Adds to each finding the causes that hold and are not replaced.
pub(super) fn diagnose(
    rule: &Rule,
    subject: Subject<'_>,
    hits: &mut [Hit],
    results: &mut ObjectReport,
) {
    let judge_all = |cause: &Cause| -> Vec<_> {
        if subject.tally.is_cut_off(&cause.permissions) {
            return hits.iter().map(|_| Judgement::Undecided).collect();
        }
        let arena = Arena::default();
        let inquiry = Inquiry::open(&arena, cause, &rule.detection, subject);
        hits.iter()
            .map(|(index, _)| inquiry.judge(*index, results))
            .collect()
    };
    let judgements: Vec<_> = rule.causes.iter().map(judge_all).collect();
    let all = || rule.causes.iter().zip(&judgements);

    for (cause, own) in all() {
        let is_quiet = own.iter().all(|it| matches!(it, Judgement::DoesNotHold));
        if is_quiet || subject.tally.is_cut_off(&cause.permissions) {
            continue;
        }
        let diagnosis = &*cause.diagnosis;
        let rivals: Vec<_> = all()
            .filter(|(it, _)| diagnosis.unless.contains(&it.diagnosis.id))
            .collect();
        let is_foreign = |id: &String| pack_of(id) != pack_of(&diagnosis.id);
        results.depends_on_other_packs |= diagnosis.unless.iter().any(is_foreign);
        let arena = Arena::default();
        let inquiry = Inquiry::open(&arena, cause, &rule.detection, subject);

        for (hit, ((index, finding), judgement)) in hits.iter_mut().zip(own).enumerate() {
            let mut leads = DiagnosisLeads::default();
            let mut doubt = None;
            for (rival, judgements) in &rivals {
                let id = &rival.diagnosis.id;
                match judgements.get(hit) {
                    Some(Judgement::Holds(_, None)) => leads.is_replaced = true,
                    Some(Judgement::Holds(_, Some(_))) => leads.rivals.push(id.clone()),
                    Some(Judgement::Undecided) => doubt = doubt.or(Some(id.as_str())),
                    _ => {}
                }
            }
            match judgement {
                // One that is replaced may still replace others, if its link finds a root.
                Judgement::Holds(choice, link) if link.is_some() || !leads.is_replaced => {
                    leads.link.clone_from(link);
                    let doubt = doubt.or(cause.missing.as_deref());
                    let described = inquiry.on(*index, results, |recorder| {
                        let described = diagnosis.describe(
                            &inquiry.frame,
                            finding,
                            (*choice, leads),
                            doubt,
                            recorder,
                        );
                        recorder.gave(0, described.as_ref().map_or(0, report::Diagnosis::bytes));
                        Ok(described)
                    });
                    if let Some(described) = described.flatten() {
                        finding.diagnoses.reserve_exact(1);
                        finding.diagnoses.push(described);
                    }
                }
                Judgement::Undecided if diagnosis.symptom_of.is_some() && !leads.is_replaced => {
                    finding.leads.undecided_links.push(diagnosis.id.clone());
                }
                _ => {}
            }
        }
    }
}

/// One diagnosis at work on one object. Each has its own budget, so one pack cannot starve another.
pub(super) struct Inquiry<'a> {
    pub(super) frame: Frame<'a>,
    cause: &'a Cause,
    subject: Subject<'a>,
    items: Result<Items<'a>, Stop>,
    /// How much of the frame's cost the pack has paid for.
    charged: Cell<u64>,
}

impl<'a> Inquiry<'a> {
    pub(super) fn open(
        arena: &'a Arena,
        cause: &'a Cause,
        detection: &'a Detection,
        subject: Subject<'a>,
    ) -> Self {
        let frame = subject.frame(arena, &cause.diagnosis.scope, &cause.permissions);
        let items = subject
            .permit(&cause.permissions)
            .and_then(|()| detection.items(&frame));
        Self {
            frame,
            cause,
            subject,
            items,
            charged: Cell::new(0),
        }
    }

    fn judge(&self, index: usize, results: &mut ObjectReport) -> Judgement {
        let diagnosis = &*self.cause.diagnosis;
        let judgement = self.on(index, results, |recorder| {
            let Some(choice) = diagnosis.cases.choose(&self.frame, recorder)? else {
                return Ok(Judgement::DoesNotHold);
            };
            let link = diagnosis.symptom_of.as_ref().map(|it| it.link(&self.frame));
            Ok(match link.transpose()? {
                Some(link) if link.objects.is_empty() => Judgement::DoesNotHold,
                link => Judgement::Holds(choice, link),
            })
        });
        judgement.unwrap_or(Judgement::Undecided)
    }

    /// Runs `evaluate` on the detection's item at `index`, and records why if it gives nothing.
    pub(super) fn on<T>(
        &self,
        index: usize,
        results: &mut ObjectReport,
        evaluate: impl FnOnce(&mut Recorder<'_>) -> Result<T, Stop>,
    ) -> Option<T> {
        let Cause {
            diagnosis,
            permissions,
            meters,
            ..
        } = self.cause;
        if self.subject.tally.is_cut_off(permissions) {
            return None;
        }
        let mut recorder = self
            .subject
            .recorder(&diagnosis.id, permissions, meters, results);
        let result = self.items.clone().and_then(|items| {
            items.select(index, &self.frame);
            evaluate(&mut recorder)
        });
        let value = result.inspect_err(|stop| recorder.stopped(stop)).ok();
        let cost = self.frame.cx.cost_used();
        recorder.evaluated(cost - self.charged.replace(cost));
        value
    }
}
