//! Tells the problems that an earlier report had from those that are new.

use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, ObjectRef, Report, Severity};
use crate::engine::query::Identity;

/// As much of an earlier report as a comparison needs. Every release has printed this much.
#[derive(Debug, Deserialize)]
pub struct Baseline {
    findings: Vec<OldFinding>,
    problems: Vec<OldProblem>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct OldFinding {
    id: String,
    rule: String,
    reason: String,
    object: ObjectRef,
    owner: Option<ObjectRef>,
    key: Option<String>,
    #[serde(default)]
    symptom_of: Vec<String>,
}

#[derive(Debug, Deserialize)]
struct OldProblem {
    id: Option<String>,
    subject: ObjectRef,
    severity: Severity,
    cause: Option<String>,
    findings: Vec<usize>,
    /// The first release had no symptoms, so all its findings are roots.
    roots: Option<usize>,
}

/// How a problem compares with a baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Novelty {
    /// It has a new root, or reaches a new owner.
    New,
    /// The baseline has its roots, and all that they reach.
    Unchanged,
}

/// A problem of the baseline of which no root is left.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Gone {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    subject: ObjectRef,
    severity: Severity,
    cause: String,
    /// The rules, objects and owners of its findings, for filters.
    #[serde(skip)]
    pub(crate) rules: Vec<String>,
    #[serde(skip)]
    pub(crate) reached: Vec<ObjectRef>,
}

/// A rule, an owner or else an object, and a key. Unlike an id, it survives the replacement of pods.
type Mark<'f> = (&'f str, Identity<'f>, Option<&'f str>);

fn mark(finding: &Finding) -> Mark<'_> {
    let owner = finding.owner().unwrap_or(finding.object());
    (finding.rule(), owner.identity(), finding.key())
}

impl OldFinding {
    fn mark(&self) -> Mark<'_> {
        let owner = self.owner.as_ref().unwrap_or(&self.object);
        (&self.rule, owner.identity(), self.key.as_deref())
    }
}

impl Baseline {
    /// Marks each problem of `report` as new or unchanged, and lists those that are gone.
    pub fn compare(&self, report: &mut Report) {
        let mut roots = HashMap::<_, Vec<_>>::default();
        for root in self.problems.iter().flat_map(|it| self.roots_of(it)) {
            roots.entry(root.mark()).or_default().push(root);
        }
        let mut symptoms = HashMap::<_, Vec<_>>::default();
        for finding in &self.findings {
            for root in &finding.symptom_of {
                symptoms.entry(root.as_str()).or_default().push(finding);
            }
        }

        let mut novelties = Vec::new();
        for problem in report.problems() {
            let members = || report.findings_of(problem).map(mark);
            let marks: HashSet<_> = members().take(problem.roots().len()).collect();
            let known: Option<Vec<_>> = marks.iter().map(|it| roots.get(it)).collect();
            let is_unchanged = known.is_some_and(|known| {
                let reached = owners_reached(known.into_iter().flatten().copied(), &symptoms);
                members().all(|(_, owner, _)| reached.contains(&owner))
            });
            novelties.push(if is_unchanged {
                Novelty::Unchanged
            } else {
                Novelty::New
            });
        }
        report.gone = self.gone(report);
        for (problem, novelty) in report.problems.iter_mut().zip(novelties) {
            problem.baseline = Some(novelty);
        }
    }

    /// A rule that was skipped, or that failed, has not said that its problems are over. Nor has any
    /// rule, if a document could not be read.
    fn gone(&self, report: &Report) -> Vec<Gone> {
        if report.errors().iter().any(|it| it.rule.is_none()) {
            return Vec::new();
        }
        let standing: HashSet<_> = report.all().map(mark).collect();
        let failed = report.errors().iter().flat_map(|it| it.rules());
        let blind: HashSet<_> = failed
            .chain(report.skipped().iter().map(|it| it.rule()))
            .collect();
        let is_over =
            |it: &OldFinding| !standing.contains(&it.mark()) && !blind.contains(&*it.rule);

        let mut gone = Vec::new();
        for problem in &self.problems {
            let members = || self.findings_of(problem);
            if let Some(first) = members().next()
                && self.roots_of(problem).all(is_over)
            {
                let reached = members().flat_map(|it| it.owner.iter().chain([&it.object]));
                gone.push(Gone {
                    id: problem.id.clone(),
                    subject: problem.subject.clone(),
                    severity: problem.severity,
                    cause: problem.cause.as_ref().unwrap_or(&first.reason).clone(),
                    rules: members().map(|it| it.rule.clone()).collect(),
                    reached: reached.chain([&problem.subject]).cloned().collect(),
                });
            }
        }
        gone
    }

    fn findings_of(&self, problem: &OldProblem) -> impl Iterator<Item = &OldFinding> {
        let positions = problem.findings.iter();
        positions.filter_map(|&at| self.findings.get(at))
    }

    fn roots_of(&self, problem: &OldProblem) -> impl Iterator<Item = &OldFinding> {
        self.findings_of(problem)
            .take(problem.roots.unwrap_or(usize::MAX))
    }
}

/// This goes by the links, since a symptom of two problems may have been listed under the other.
fn owners_reached<'b>(
    roots: impl Iterator<Item = &'b OldFinding>,
    symptoms: &HashMap<&str, Vec<&'b OldFinding>>,
) -> HashSet<Identity<'b>> {
    let (mut seen, mut owners) = (HashSet::default(), HashSet::default());
    let mut queue: Vec<_> = roots.collect();
    while let Some(finding) = queue.pop() {
        if seen.insert(&finding.id) {
            owners.insert(finding.mark().1);
            queue.extend(symptoms.get(finding.id.as_str()).into_iter().flatten());
        }
    }
    owners
}

impl Gone {
    /// What there was to mend.
    pub fn subject(&self) -> &ObjectRef {
        &self.subject
    }

    /// How much it mattered.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// Its cause, unescaped.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}
