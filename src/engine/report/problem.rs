//! Groups findings that one fault accounts for.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::graph::Graph;
use super::{Finding, Novelty, ObjectRef, Severity};
use crate::base::time::Moment;
use crate::supply::files::Digest;

/// A root, with all that follows from it. Roots that share a culprit or an owner are one problem.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Problem {
    /// The same for as long as the subject's name is, whichever pods come and go.
    id: String,
    subject: ObjectRef,
    severity: Severity,
    /// The first cause of the first finding, or else that finding's reason.
    cause: Arc<str>,
    /// Positions in the report's `findings`: the roots, and then what follows, nearest first.
    findings: Vec<usize>,
    /// How many of `findings` are roots.
    roots: usize,
    /// With `--baseline`, how it compares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<Novelty>,
}

/// A problem in the making.
#[derive(Clone, Default)]
struct Members {
    roots: Vec<usize>,
    symptoms: Vec<usize>,
}

impl Problem {
    /// Groups findings that are linked, and sorted worst first.
    pub(super) fn group(findings: &[Finding]) -> Vec<Self> {
        let links = graph(findings);
        let components = links.components();
        let membership = links.membership(&components);
        // The components that each one points to. A root points to none.
        let parents = |(own, members): (usize, &Vec<usize>)| {
            let targets = members.iter().flat_map(|&it| links.targets(it));
            targets
                .filter_map(|&it| membership.get(it).copied())
                .filter(|&it| it != own)
                .collect()
        };
        let parents = Graph(components.iter().enumerate().map(parents).collect());
        let (rooted, problem_of) = group_roots(findings, &components, &parents);

        // A symptom of two problems goes under the first, so rank them by what is theirs alone.
        let alone = |mut problems: Vec<Option<usize>>| {
            problems.dedup();
            problems.pop().flatten().filter(|_| problems.is_empty())
        };
        let unshared = add_symptoms(
            rooted.clone(),
            problem_of.clone(),
            &components,
            &parents,
            alone,
        );
        let ranks: Vec<_> = unshared.iter().map(|it| it.rank(findings)).collect();
        let first = |problems: Vec<Option<usize>>| {
            problems
                .into_iter()
                .flatten()
                .min_by_key(|&it| ranks.get(it))
        };
        let mut problems = add_symptoms(rooted, problem_of, &components, &parents, first);
        problems.sort_by_cached_key(|it| it.rank(findings));

        let depths = links
            .reversed()
            .distances(problems.iter().flat_map(|it| it.roots.iter().copied()));
        problems
            .into_iter()
            .filter_map(|it| Self::new(it, findings, &depths))
            .collect()
    }

    fn new(mut members: Members, findings: &[Finding], depths: &[Option<usize>]) -> Option<Self> {
        let severity = members.severity(findings)?;
        members.roots.sort_by_key(|&at| {
            findings
                .get(at)
                .map(|it| (it.diagnoses.is_empty(), Reverse(it.severity), &it.id))
        });
        members.symptoms.sort_by_key(|&at| (depths.get(at), at));

        let roots = || members.roots.iter().filter_map(|&at| findings.get(at));
        let lead = roots().next()?;
        // Which member of a cycle leads can change with a pod's name, so the id does not go by that.
        let name = roots().map(|it| it.subject().identity()).min()?;
        // Strings always serialise.
        let id = Digest::of(serde_json::to_vec(&name).unwrap_or_default()).short_hex();
        Some(Self {
            id,
            subject: lead.subject().clone(),
            severity,
            cause: Arc::clone(lead.diagnoses.first().map_or(&lead.reason, |it| &it.cause)),
            roots: members.roots.len(),
            findings: [members.roots, members.symptoms].concat(),
            baseline: None,
        })
    }

    /// Follows its findings to their new `positions` among those that are `left`, and says whether
    /// it still has any.
    pub(super) fn renumber(&mut self, positions: &[Option<usize>], left: &[Finding]) -> bool {
        let moved = |&at: &usize| *positions.get(at)?;
        self.roots = self.roots().iter().filter_map(moved).count();
        self.findings = self.findings.iter().filter_map(moved).collect();
        let members = self.findings.iter().filter_map(|&at| left.get(at));
        self.severity = members
            .map(Finding::severity)
            .max()
            .unwrap_or(self.severity);
        !self.findings.is_empty()
    }

    /// Stays the same while the subject's name does, so it survives the replacement of pods.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The thing to mend.
    pub fn subject(&self) -> &ObjectRef {
        &self.subject
    }

    /// That of its worst finding.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The first cause of its first finding, or that finding's reason if it has no diagnosis.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// The positions of its findings in [`Report::findings`](super::Report::findings): first the
    /// [`roots`](Self::roots), and then what follows from them, nearest first.
    pub fn findings(&self) -> &[usize] {
        &self.findings
    }

    /// Those of its [`findings`](Self::findings) that follow from no other, or only from each other.
    pub fn roots(&self) -> &[usize] {
        self.findings.get(..self.roots).unwrap_or_default()
    }
}

impl Members {
    fn severity(&self, findings: &[Finding]) -> Option<Severity> {
        let all = self.roots.iter().chain(&self.symptoms);
        all.filter_map(|&at| Some(findings.get(at)?.severity)).max()
    }

    /// Worst first, then by how much follows, then newest first, and then in the findings' order.
    fn rank(&self, findings: &[Finding]) -> Rank {
        let began = self
            .roots
            .iter()
            .filter_map(|&at| findings.get(at)?.leads.began)
            .min();
        let weight = (self.severity(findings), self.symptoms.len(), began);
        (Reverse(weight), self.roots.iter().min().copied())
    }
}

type Rank = (
    Reverse<(Option<Severity>, usize, Option<Moment>)>,
    Option<usize>,
);

/// The links among `findings`. One to a finding that is pending or silenced groups nothing.
fn graph(findings: &[Finding]) -> Graph {
    let mut positions = HashMap::default();
    if findings.iter().any(|it| !it.symptom_of.is_empty()) {
        positions.extend(findings.iter().map(Finding::id).zip(0..));
    }
    let targets = |finding: &Finding| {
        finding
            .symptom_of()
            .filter_map(|id| positions.get(id).copied())
            .collect()
    };
    Graph(findings.iter().map(targets).collect())
}

/// Makes problems of the roots, and says which problem each root component is in.
fn group_roots(
    findings: &[Finding],
    components: &[Vec<usize>],
    parents: &Graph,
) -> (Vec<Members>, Vec<Option<usize>>) {
    // Components that share a subject are joined both ways, and so fall into one group.
    let mut first_with = HashMap::default();
    let mut joins = Graph(vec![Vec::new(); components.len()]);
    let is_root = |component: usize| parents.targets(component).is_empty();
    for (component, members) in components.iter().enumerate().filter(|(at, _)| is_root(*at)) {
        for finding in members.iter().filter_map(|&at| findings.get(at)) {
            let first = *first_with
                .entry(finding.subject().identity())
                .or_insert(component);
            for (from, to) in [(first, component), (component, first)] {
                if let Some(targets) = joins.0.get_mut(from).filter(|_| from != to) {
                    targets.push(to);
                }
            }
        }
    }

    let (mut problems, mut problem_of) = (Vec::new(), vec![None; components.len()]);
    for group in joins
        .components()
        .into_iter()
        .filter(|it| it.iter().all(|&at| is_root(at)))
    {
        let mut members = Members::default();
        for component in group {
            members
                .roots
                .extend(components.get(component).into_iter().flatten());
            if let Some(slot) = problem_of.get_mut(component) {
                *slot = Some(problems.len());
            }
        }
        problems.push(members);
    }
    (problems, problem_of)
}

/// Puts each component that is no root under the problem that `choose` picks among its parents'.
fn add_symptoms(
    mut problems: Vec<Members>,
    mut problem_of: Vec<Option<usize>>,
    components: &[Vec<usize>],
    parents: &Graph,
    choose: impl Fn(Vec<Option<usize>>) -> Option<usize>,
) -> Vec<Members> {
    for (component, members) in components.iter().enumerate() {
        let parents = parents.targets(component);
        if parents.is_empty() {
            continue;
        }
        let chosen = choose(parents.iter().map(|&it| *problem_of.get(it)?).collect());
        if let Some(slot) = problem_of.get_mut(component) {
            *slot = chosen;
        }
        if let Some(problem) = chosen.and_then(|it| problems.get_mut(it)) {
            problem.symptoms.extend(members);
        }
    }
    problems
}
