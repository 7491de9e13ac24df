//! Puts open and pending problems in one order, and folds those that are alike.

use std::collections::{BTreeSet, HashMap};

use celpack::internal::{self, Novelty};
use celpack::report::{Finding, Problem, Report, Severity};

use super::words::group;

/// Fewer like problems than this are each worth a block.
const FOLDED_FROM: usize = 3;

/// A problem with its findings.
pub(super) struct Incident<'r> {
    pub(super) problem: &'r Problem,
    /// The roots, and then what follows from them, whether open or pending.
    pub(super) findings: Vec<&'r Finding>,
    roots: usize,
    pub(super) is_pending: bool,
}

impl<'r> Incident<'r> {
    /// What is open comes before what is pending, and both before anything that is only `info`.
    pub(super) fn list(report: &'r Report, pending: &'r [Problem]) -> Vec<Self> {
        let mut incidents = Vec::new();
        // By the ids of findings, and by those of problems.
        let mut incident_of = HashMap::new();
        for problem in report.problems() {
            let findings: Vec<_> = report.findings_of(problem).collect();
            let ids = findings.iter().map(|it| it.id()).chain([problem.id()]);
            incident_of.extend(ids.map(|id| (id, incidents.len())));
            incidents.push(Self {
                problem,
                roots: problem.roots().len(),
                findings,
                is_pending: false,
            });
        }
        for problem in pending {
            let mut rest = Self {
                problem,
                roots: 0,
                findings: Vec::new(),
                is_pending: true,
            };
            let findings = problem
                .findings()
                .iter()
                .filter_map(|&at| report.pending().get(at));
            for (position, finding) in findings.enumerate() {
                // What follows from an open problem belongs in that one's tree.
                if let Some(at) = finding
                    .symptom_of()
                    .find_map(|id| incident_of.get(id).copied())
                    && let Some(open) = incidents.get_mut(at)
                {
                    open.findings.push(finding);
                    incident_of.insert(finding.id(), at);
                } else {
                    rest.findings.push(finding);
                    rest.roots += usize::from(position < problem.roots().len());
                }
            }
            // So does what has the same subject, unless it would be the worse news.
            match incident_of
                .get(problem.id())
                .and_then(|&at| incidents.get_mut(at))
            {
                Some(open) if open.severity() >= problem.severity() => {
                    open.findings.extend(rest.findings)
                }
                _ if rest.findings.is_empty() => {}
                _ => incidents.push(rest),
            }
        }
        incidents.sort_by_key(|it| {
            let is_unchanged = it.novelty() == Some(Novelty::Unchanged);
            (it.severity() == Severity::Info, is_unchanged)
        });
        incidents
    }

    /// Each group stands where its first member did.
    pub(super) fn fold(incidents: Vec<Self>) -> Vec<Vec<Self>> {
        let mut counts = HashMap::<_, usize>::new();
        for incident in &incidents {
            *counts.entry(incident.likeness()).or_default() += 1;
        }
        group(incidents, |it| {
            let likeness = it.likeness();
            let is_apart = counts.get(&likeness) < Some(&FOLDED_FROM);
            (likeness, is_apart.then(|| it.problem.id()))
        })
    }

    fn likeness(&self) -> impl Eq + std::hash::Hash + use<'r> {
        let roots: BTreeSet<_> = self.roots().iter().map(|it| likeness(it)).collect();
        let is_new = self.novelty() == Some(Novelty::New);
        let state = (self.severity(), self.is_pending, is_new);
        (state, self.problem.subject().kind(), self.cause(), roots)
    }

    pub(super) fn roots(&self) -> &[&'r Finding] {
        self.findings.get(..self.roots).unwrap_or_default()
    }

    /// Where the subject is a culprit, this is the cause that blames it.
    pub(super) fn cause(&self) -> &'r str {
        let lead = self.roots().first().map_or(&[][..], |it| it.diagnoses());
        let blaming = lead
            .iter()
            .find(|it| it.culprit() == Some(self.problem.subject()));
        blaming.map_or(self.problem.cause(), |it| it.cause())
    }

    pub(super) fn severity(&self) -> Severity {
        self.problem.severity()
    }

    pub(super) fn novelty(&self) -> Option<Novelty> {
        internal::novelty(self.problem)
    }
}

/// A rule, and the cause and the summary of each diagnosis.
pub(super) type Likeness<'f> = (&'f str, Vec<(&'f str, &'f str)>);

/// Findings with the same likeness are told in the same words.
pub(super) fn likeness(finding: &Finding) -> Likeness<'_> {
    let causes = finding
        .diagnoses()
        .iter()
        .map(|it| (it.cause(), it.summary()));
    (finding.rule(), causes.collect())
}
