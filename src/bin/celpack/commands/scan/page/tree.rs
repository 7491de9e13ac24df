//! Draws what follows from a root, with like findings as one branch.

use std::collections::{HashMap, HashSet, VecDeque};

use celpack::report::Finding;

use super::incident::{Incident, likeness};
use super::words::{group, listed_within, place, relative, several};
use super::{Context, Line};
use crate::output::count;

/// How many branches of one root are drawn.
const MAX_BRANCHES: usize = 8;

/// Deeper branches are not indented further, or a long chain would leave no room for its text.
const MAX_DEPTH: usize = 8;

pub(super) struct Tree<'r> {
    /// Each comes after the one that it follows from.
    pub(super) branches: Vec<Branch<'r>>,
    /// The namespace that goes without saying.
    pub(super) namespace: Option<&'r str>,
    /// Whether it goes without saying that all is pending.
    is_pending: bool,
}

/// Findings that are alike, and follow from the same branch.
pub(super) struct Branch<'r> {
    pub(super) findings: Vec<&'r Finding>,
    pub(super) parent: Option<usize>,
    children: Vec<usize>,
}

impl<'r> Tree<'r> {
    pub(super) fn new(
        incidents: &[Incident<'r>],
        namespace: Option<&'r str>,
        context: &Context<'_>,
    ) -> Self {
        let mut branches = Vec::<Branch<'_>>::new();
        let (mut branch_of, mut by_likeness) = (HashMap::new(), HashMap::new());
        for (finding, parent) in from_the_roots(incidents) {
            let parent: Option<usize> = parent.and_then(|id| branch_of.get(id).copied());
            let state = (finding.object().kind(), finding.due_at().is_some());
            let apart = context.options.is_wide.then(|| finding.id());
            let key = (parent, likeness(finding), state, apart);
            let own = *by_likeness.entry(key).or_insert(branches.len());
            branch_of.insert(finding.id(), own);
            if let Some(branch) = branches.get_mut(own) {
                branch.findings.push(finding);
                continue;
            }
            if let Some(parent) = parent.and_then(|at| branches.get_mut(at)) {
                parent.children.push(own);
            }
            branches.push(Branch {
                findings: vec![finding],
                parent,
                children: Vec::new(),
            });
        }
        for branch in &mut branches {
            branch
                .findings
                .sort_by_key(|&it| (!context.touches(it), it.object(), it.key()));
        }
        Self {
            branches,
            namespace,
            is_pending: incidents.iter().all(|it| it.is_pending),
        }
    }

    /// The branch at `top`, and all that follows from it.
    pub(super) fn draw(&self, top: usize, context: &Context<'_>) -> Vec<Line> {
        let (mut lines, mut undrawn) = (Vec::new(), 0);
        // With each branch go the margin of its own line, and that of the lines below it.
        let mut stack = vec![(top, String::new(), String::new())];
        while let Some((at, margin, below)) = stack.pop() {
            let Some(Branch {
                findings, children, ..
            }) = self.branches.get(at)
            else {
                continue;
            };
            if lines.len() < context.options.limit(MAX_BRANCHES)
                || findings.iter().any(|it| context.touches(it))
            {
                let trunk = if children.is_empty() { "   " } else { "│  " };
                let room = context.options.room.saturating_sub(margin.chars().count());
                lines.push(Line::new(
                    &margin,
                    &format!("{below}{trunk}"),
                    self.describe(findings, room),
                ));
            } else {
                undrawn += findings.len();
            }
            let below: String = below.chars().take(3 * MAX_DEPTH).collect();
            let mut marks = ["└─ ", "   "];
            for &child in children.iter().rev() {
                let [margin, below] = marks.map(|mark| format!("{below}{mark}"));
                stack.push((child, margin, below));
                marks = ["├─ ", "│  "];
            }
        }
        if undrawn > 0 {
            let text = format!("… and {}", count(undrawn, "more symptom"));
            lines.push(Line::new("", "", text));
        }
        lines
    }

    /// `Pod web-1 [app]: OOMKilled`, or `3 Pods: OOMKilled (web-1 and 2 more)`.
    fn describe(&self, findings: &[&Finding], room: usize) -> String {
        let Some(first) = findings.first() else {
            return String::new();
        };
        let mut reason = first.reason().to_owned();
        if first.due_at().is_some() && !self.is_pending {
            reason += ", pending";
        }
        let alike = group(findings.iter().map(|it| it.object()), |it| *it);
        let objects: Vec<_> = alike.iter().filter_map(|it| it.first().copied()).collect();
        if objects.len() == 1 {
            return format!("{}: {reason}", place(findings, self.namespace));
        }
        let (title, namespace) = several(&objects, self.namespace);
        let names = objects.iter().map(|it| relative(it, namespace));
        let room = room.saturating_sub(title.len() + reason.len() + ":  ()".len());
        format!("{title}: {reason} ({})", listed_within(names, room))
    }
}

/// Each finding once, after the one that it follows from most nearly, with that one's id.
fn from_the_roots<'r>(incidents: &[Incident<'r>]) -> Vec<(&'r Finding, Option<&'r str>)> {
    let all = || incidents.iter().flat_map(|it| &it.findings).copied();
    let ids: HashSet<_> = all().map(Finding::id).collect();
    let mut symptoms = HashMap::<_, Vec<_>>::new();
    for finding in all() {
        for id in finding.symptom_of() {
            symptoms.entry(id).or_default().push(finding);
        }
    }
    let roots = incidents.iter().flat_map(Incident::roots).copied();
    let orphans = all().filter(|it| !it.symptom_of().any(|id| ids.contains(id)));
    let mut queue: VecDeque<_> = roots.chain(orphans).map(|it| (it, None)).collect();
    // A cycle whose root has been filtered out is reached from neither.
    let mut rest = all().map(|it| (it, None));

    let (mut ordered, mut seen) = (Vec::new(), HashSet::new());
    while let Some((finding, parent)) = queue.pop_front().or_else(|| rest.next()) {
        if seen.insert(finding.id()) {
            ordered.push((finding, parent));
            let following = symptoms.remove(finding.id()).unwrap_or_default();
            queue.extend(following.into_iter().map(|it| (it, Some(finding.id()))));
        }
    }
    ordered
}
