//! Runs a detection's diagnoses on its findings.

use std::sync::Arc;

use super::detection::Items;
use super::linked::Hit;
use super::meters::Meters;
use super::{Detection, Diagnosis, Recorder, Rule, Subject};
use crate::engine::report::ObjectReport;
use crate::engine::scope::{Frame, Permissions, Stop};
use crate::language::cel::Arena;

/// A diagnosis in a catalog. It runs under its own pack's clearance, even where it reads the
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

/// Adds to each finding that is due the causes that hold and are not replaced.
pub(super) fn diagnose(
    rule: &Rule,
    subject: Subject<'_>,
    hits: &mut [Hit],
    results: &mut ObjectReport,
) {
    if hits.iter().all(|(_, finding)| finding.due_at.is_some()) {
        return;
    }

    // For each cause and each finding: whether it holds, where that could be told.
    let test = |cause: &Cause| -> Vec<_> {
        let arena = Arena::default();
        let inquiry = Inquiry::open(&arena, cause, &rule.detection, subject);
        let holds = |(index, finding): &Hit| match finding.due_at {
            Some(_) => Some(false),
            None => inquiry.on(*index, results, |_| {
                inquiry.frame.test(&cause.diagnosis.when)
            }),
        };
        hits.iter().map(holds).collect()
    };
    let verdicts: Vec<_> = rule.causes.iter().map(test).collect();

    for (cause, holds) in rule.causes.iter().zip(&verdicts) {
        if !holds.contains(&Some(true)) {
            continue;
        }
        let rivals = rule
            .causes
            .iter()
            .map(|rival| &rival.diagnosis.id)
            .zip(&verdicts);
        let rivals: Vec<_> = rivals
            .filter(|(id, _)| cause.diagnosis.unless.contains(id))
            .collect();
        let arena = Arena::default();
        let inquiry = Inquiry::open(&arena, cause, &rule.detection, subject);

        for (hit, (index, finding)) in hits.iter_mut().enumerate() {
            let rival_with = |verdict| {
                rivals
                    .iter()
                    .find(|(_, holds)| holds.get(hit) == Some(&verdict))
            };
            if holds.get(hit) != Some(&Some(true)) || rival_with(Some(true)).is_some() {
                continue;
            }
            let doubt = rival_with(None)
                .map(|(id, _)| id.as_str())
                .or(cause.missing.as_deref());
            let describe = |recorder: &mut Recorder<'_>| {
                Ok(cause.diagnosis.describe(&inquiry.frame, doubt, recorder))
            };
            finding
                .diagnoses
                .extend(inquiry.on(*index, results, describe));
        }
    }
}

/// One diagnosis at work on one object. Each has its own budget, so one pack cannot starve another.
pub(super) struct Inquiry<'a> {
    pub(super) frame: Frame<'a>,
    cause: &'a Cause,
    subject: Subject<'a>,
    items: Result<Items<'a>, Stop>,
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
        }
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
        let mut recorder = self
            .subject
            .recorder(&diagnosis.id, permissions, meters, results);
        let spent = self.frame.cx.cost_used();
        let result = self.items.clone().and_then(|items| {
            items.select(index, &self.frame);
            evaluate(&mut recorder)
        });
        meters.evaluated(self.frame.cx.cost_used() - spent);
        result.inspect_err(|stop| recorder.stopped(stop)).ok()
    }
}
