//! Shows how a rule came out on one object.

use super::cause::Inquiry;
use super::{Cause, Rule, Subject};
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
                        item.verdict = match own.next().map(|finding| finding.due_at) {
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
        let explain = |((index, _), finding): ((usize, _), &Finding)| {
            let (programs, arena) = (Programs::default(), Arena::default());
            let inquiry = Inquiry::open(&arena, cause, &self.detection, subject);
            let mut explained = inquiry.on(index, scratch, |_| {
                let (frame, when) = (&inquiry.frame, &diagnosis.when);
                Ok(explanation(
                    &diagnosis.id,
                    subject,
                    finding.key.clone(),
                    frame.test(when),
                    (frame, when, &programs),
                ))
            })?;
            if explained.verdict == RuleResult::Fired
                && finding.diagnoses.iter().all(|it| it.rule != diagnosis.id)
            {
                explained.verdict = finding
                    .due_at
                    .map_or(RuleResult::Yielded, |_| RuleResult::Pending);
            }
            Some(explained)
        };
        hits.filter_map(explain).collect()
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
        verdict: match holds {
            Ok(true) => RuleResult::Fired,
            Ok(false) => RuleResult::Quiet,
            Err(Stop::Skipped(_)) => RuleResult::Skipped,
            Err(_) => RuleResult::Failed,
        },
        condition: frame.trace(condition, programs),
    }
}
