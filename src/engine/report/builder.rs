//! Folds the outcomes for single objects into one report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Explanation, Failure, Finding, Problem, Proposal, Report, Skipped};
use crate::engine::action::{Reason, Refusal};

/// What the rules say of one object.
#[derive(Debug, Default)]
pub(crate) struct ObjectReport {
    /// Pending ones too.
    pub(crate) findings: Vec<Finding>,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) errors: Vec<Failure>,
    pub(crate) explanations: Vec<Explanation>,
}

impl ObjectReport {
    /// How many things it has to say.
    pub(crate) fn len(&self) -> usize {
        self.findings.len() + self.skipped.len() + self.errors.len() + self.explanations.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

#[derive(Debug, Default)]
pub(crate) struct Builder {
    report: Report,
    /// The first reason for each rule.
    skipped: BTreeMap<String, String>,
    /// Where in the errors each failed source is named.
    sources: HashMap<String, usize>,
}

impl Builder {
    pub(crate) fn count(&mut self, objects: usize) {
        self.report.objects += objects;
    }

    pub(crate) fn add(&mut self, results: ObjectReport) {
        for finding in results.findings {
            match finding.due_at {
                Some(_) => self.report.pending.push(finding),
                None => self.report.findings.push(finding),
            }
        }
        self.report.explanations.extend(results.explanations);
        results.skipped.into_iter().for_each(|skip| self.skip(skip));
        results
            .errors
            .into_iter()
            .for_each(|error| self.fail(error));
    }

    pub(crate) fn skip(&mut self, skipped: Skipped) {
        self.skipped.entry(skipped.rule).or_insert(skipped.why);
    }

    #[cfg(feature = "kube")]
    pub(crate) fn deactivate(&mut self, inactive: super::Inactive) {
        self.report.inactive.push(inactive);
    }

    pub(crate) fn fail(&mut self, failure: Failure) {
        let errors = &mut self.report.errors;
        let position = if failure.of_source {
            *self
                .sources
                .entry(failure.message.clone())
                .or_insert(errors.len())
        } else {
            errors.len()
        };
        let Some(first) = errors.get_mut(position) else {
            return errors.push(failure);
        };
        for rule in failure.rules() {
            if first.rule.is_none() {
                first.rule = Some(rule.to_owned());
            } else if first.rules().all(|known| known != rule) {
                first.other_rules.push(rule.to_owned());
            }
        }
    }

    pub(crate) fn finish(self) -> Report {
        let mut report = self.report;
        for findings in [&mut report.findings, &mut report.pending] {
            sort(findings);
        }
        withhold_repeated_plans(&mut report.findings);

        let skipped = self.skipped.into_iter();
        report.skipped = skipped.map(|(rule, why)| Skipped { rule, why }).collect();
        report.problems = Problem::group(&report.findings);
        report.look_again_at = report.pending.iter().filter_map(|f| f.due_at).min();
        report
    }
}

/// Sorts positions, since a finding is too large to move about.
fn sort(findings: &mut Vec<Finding>) {
    let mut keys: Vec<_> = findings.iter().map(order).zip(0..).collect();
    keys.sort_unstable();
    let positions: Vec<usize> = keys.into_iter().map(|(_, position)| position).collect();
    let mut unsorted: Vec<_> = std::mem::take(findings).into_iter().map(Some).collect();
    findings.reserve_exact(unsorted.len());
    findings.extend(
        positions
            .into_iter()
            .filter_map(|at| unsorted.get_mut(at)?.take()),
    );
}

fn order(finding: &Finding) -> impl Ord {
    let object = &finding.object;
    let place = (object.namespace(), object.kind(), object.name());
    (
        Reverse(finding.severity),
        place,
        &finding.rule,
        &finding.key,
    )
}

/// Twenty pods of one Deployment propose the same change, which must be made once.
fn withhold_repeated_plans(findings: &mut [Finding]) {
    let mut planned = HashSet::new();
    for diagnosis in findings.iter_mut().flat_map(|f| &mut f.diagnoses) {
        let Some(plan) = diagnosis.plan() else {
            continue;
        };
        let fields = plan.fields().map(|field| (plan.target().clone(), field));
        let fields: Vec<_> = fields.collect();
        if fields.iter().any(|field| planned.contains(field)) {
            let why = "another finding in this report has the plan for this field";
            let refusal = Refusal::new(plan.action(), Reason::Duplicate, why);
            diagnosis.proposal = Some(Proposal::Refused(refusal));
        } else {
            planned.extend(fields);
        }
    }
}
