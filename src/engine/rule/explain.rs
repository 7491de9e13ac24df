//! Shows how a rule came out on one object.

use super::cause::Inquiry;
use super::{Cause, Recorder, Rule, Subject};
use crate::engine::query::Programs;
use crate::engine::report::{Explanation, Finding, ObjectReport, RuleResult};
use crate::engine::scope::{Expr, Frame, Stop};
use crate::language::cel::Arena;

/// The most items of one object that are explained.
const MAX_ITEMS: usize = 100;

impl Rule {
    /// Explains the detection or the diagnosis `id`, if it is this rule's, given the `findings`
    /// that the whole catalog has for the object.
    pub(crate) fn explain(
        &self,
        id: &str,
        subject: Subject<'_>,
        findings: &[Finding],
    ) -> Vec<Explanation> {
        let mut own = findings
            .iter()
            .filter(|finding| finding.rule == self.detection.id);
        match self.causes.iter().find(|cause| cause.diagnosis.id == id) {
            Some(cause) => self.explain_cause(cause, subject, own.collect()),
            None if id == self.detection.id && subject.permit(&self.permissions).is_ok() => {
                let items = self.explain_detection(subject);
                let settle = |mut item: Explanation| {
                    if item.verdict == RuleResult::Fired {
                        let finding = own.next();
                        item.finding = finding.map(|it| it.id.clone());
                        item.verdict = match finding.map(|it| it.due_at) {
                            Some(None) => RuleResult::Fired,
                            Some(Some(_)) => RuleResult::Pending,
                            None => RuleResult::Yielded,
                        };
                    }
                    item
                };
                items.into_iter().map(settle).collect()
            }
            None => Vec::new(),
        }
    }

    fn explain_detection(&self, subject: Subject<'_>) -> Vec<Explanation> {
        let detection = &*self.detection;
        let items = |index| {
            let (programs, arena) = (Programs::default(), Arena::default());
            let frame = subject.frame(&arena, &detection.scope, &self.permissions);
            let explain = |expr, holds, key| {
                explanation(
                    &detection.id,
                    subject,
                    key,
                    holds,
                    (&frame, expr, &programs),
                )
            };
            match (detection.items(&frame), &detection.for_each) {
                (Ok(items), _) if index < items.len() => {
                    items.select(index, &frame);
                    let key = detection.key(&frame, index).ok().flatten();
                    Some(explain(&detection.when, frame.test(&detection.when), key))
                }
                (items, Some(list)) if index == 0 => {
                    Some(explain(list, items.map(|_| false), None))
                }
                _ => None,
            }
        };
        (0..MAX_ITEMS).map_while(items).collect()
    }

    fn explain_cause(
        &self,
        cause: &Cause,
        subject: Subject<'_>,
        findings: Vec<&Finding>,
    ) -> Vec<Explanation> {
        let (diagnosis, scratch) = (&*cause.diagnosis, &mut ObjectReport::default());
        let hits = self
            .detect(subject, scratch)
            .into_iter()
            .zip(findings)
            .take(MAX_ITEMS);
        let mut explanations = Vec::new();
        for ((index, _), finding) in hits {
            let (programs, arena) = (Programs::default(), Arena::default());
            let inquiry = Inquiry::open(&arena, cause, &self.detection, subject);
            // The guard if it fails, else each case up to the one that holds.
            let mut conditions = diagnosis.cases.conditions().peekable();
            while let Some(condition) = conditions.next() {
                let explain = |_: &mut Recorder<'_>| {
                    let (frame, key) = (&inquiry.frame, finding.key.clone());
                    let holds = frame.test(condition);
                    Ok(explanation(
                        &diagnosis.id,
                        subject,
                        key,
                        holds,
                        (frame, condition, &programs),
                    ))
                };
                let Some(mut explained) = inquiry.on(index, scratch, explain) else {
                    break;
                };
                let holds = explained.verdict == RuleResult::Fired;
                let is_guard = diagnosis.cases.is_guard(condition);
                if is_guard && holds && conditions.peek().is_some() {
                    continue;
                }
                if holds && finding.diagnoses.iter().all(|it| it.rule != diagnosis.id) {
                    explained.verdict = RuleResult::Yielded;
                } else if holds && finding.due_at.is_some() {
                    explained.verdict = RuleResult::Pending;
                }
                explained.finding = Some(finding.id.clone());
                explanations.push(explained);
                if holds || is_guard {
                    break;
                }
            }
        }
        explanations
    }
}

fn explanation<'a>(
    rule: &str,
    subject: Subject<'_>,
    key: Option<String>,
    holds: Result<bool, Stop>,
    (frame, condition, programs): (&Frame<'a>, &'a Expr, &'a Programs),
) -> Explanation {
    Explanation {
        rule: rule.to_owned(),
        object: subject.object.into(),
        key,
        finding: None,
        verdict: match holds {
            Ok(true) => RuleResult::Fired,
            Ok(false) => RuleResult::Quiet,
            Err(Stop::Skipped(_)) => RuleResult::Skipped,
            Err(_) => RuleResult::Failed,
        },
        condition: frame.trace(condition, programs),
    }
}
