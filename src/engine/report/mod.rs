//! What a pass over some objects found, and what it could not see.
//!
//! Every type here serialises to the JSON that `celpack scan -o json` prints. All text that came
//! from a cluster has been redacted and cut to size.

pub(crate) mod baseline;
mod builder;
mod evidence;
pub(crate) mod explanation;
mod finding;
mod gap;
mod graph;
mod guidance;
mod leads;
mod link;
pub(crate) mod memory;
mod problem;
mod roots;
mod silence;
mod size;

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use baseline::{Gone, Novelty};
pub(crate) use builder::{Builder, ObjectReport};
pub(crate) use evidence::Evidence;
pub(crate) use explanation::{Explanation, RuleResult};
pub(crate) use finding::Proposal;
pub use finding::{Diagnosis, Ending, Finding};
pub use gap::{Failure, Inactive, Skipped};
pub use guidance::Guidance;
pub(crate) use leads::{DiagnosisLeads, Leads, Link, Origin, Sighting, Undecided, pack_of};
pub use memory::Memory;
pub use problem::Problem;
pub use silence::Silence;
pub(crate) use silence::SilencedBy;
#[cfg(feature = "kube")]
pub(crate) use {builder::sort, link::link};

use crate::base::time::Moment;
use crate::engine::action::Plan;
pub use crate::engine::query::ObjectRef;
pub use crate::supply::pack::detection::Severity;

/// The result of one pass. The same input at the same time gives the same report.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The time that the rules saw as `now`.
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<Moment>,
    /// How many objects were read.
    objects: usize,
    /// Worst first.
    findings: Vec<Finding>,
    /// Findings whose `for` has not run out.
    pending: Vec<Finding>,
    /// Findings that the config or an annotation has silenced.
    #[serde(default)]
    silenced: Vec<Finding>,
    /// Rules whose source of data is missing.
    skipped: Vec<Skipped>,
    /// What could not be read or evaluated.
    errors: Vec<Failure>,
    /// Packs whose `requires` the cluster does not serve.
    inactive: Vec<Inactive>,
    /// What a reader should know about how the input was read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    notes: Vec<String>,
    /// The findings, grouped by their roots.
    problems: Vec<Problem>,
    /// With `--baseline`, its problems that are no more.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) gone: Vec<Gone>,
    /// When the first `for`, `keepFiringFor` or silence runs out.
    #[serde(skip_serializing_if = "Option::is_none")]
    look_again_at: Option<Moment>,
    /// With `--explain`, how the rule came out on each object.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    explanations: Vec<Explanation>,
    #[serde(skip)]
    pub(crate) sightings: Vec<Sighting>,
}

impl Report {
    /// The time that the rules saw as `now`. A default report has none.
    pub fn time(&self) -> Option<SystemTime> {
        self.time.map(|moment| moment.0)
    }

    /// How many objects were read.
    pub fn objects(&self) -> usize {
        self.objects
    }

    /// What is wrong, worst first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// What is wrong, but has not been for as long as its rule's `for`.
    pub fn pending(&self) -> &[Finding] {
        &self.pending
    }

    /// What is wrong, but has a [`silence`](Finding::silence). These are in no problem, and have no plans.
    pub fn silenced(&self) -> &[Finding] {
        &self.silenced
    }

    /// The open, the pending and the silenced findings.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .chain(&self.pending)
            .chain(&self.silenced)
    }

    /// The findings of one of this report's problems: first its roots, and then what follows.
    pub fn findings_of(&self, problem: &Problem) -> impl Iterator<Item = &Finding> {
        let positions = problem.findings().iter();
        positions.filter_map(|&at| self.findings.get(at))
    }

    /// Leaves out the other findings. A problem keeps its subject and its cause while any of its
    /// findings is left.
    pub(crate) fn retain(&mut self, is_wanted: impl Fn(&Finding) -> bool) {
        self.pending.retain(&is_wanted);
        self.silenced.retain(&is_wanted);
        let (mut positions, mut next) = (Vec::new(), 0..);
        self.findings.retain(|finding| {
            let position = if is_wanted(finding) {
                next.next()
            } else {
                None
            };
            positions.push(position);
            position.is_some()
        });
        self.problems
            .retain_mut(|problem| problem.renumber(&positions, &self.findings));
        self.problems
            .sort_by_key(|problem| std::cmp::Reverse(problem.severity()));
    }

    /// Rules that did not run, because a source of data is missing.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// What could not be read or evaluated. With any of these, no finding does not mean healthy.
    pub fn errors(&self) -> &[Failure] {
        &self.errors
    }

    /// Packs that did not run, because the cluster does not serve what they require.
    pub fn inactive(&self) -> &[Inactive] {
        &self.inactive
    }

    /// What a reader should know about how the input was read, such as which files were passed over.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The findings, grouped by their roots: worst first, then by how much follows, then newest first.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The problems that the pending findings would make, with positions among those.
    pub(crate) fn pending_problems(&self) -> Vec<Problem> {
        Problem::group(&self.pending)
    }

    /// How a rule came out on each object, from a catalog that is
    /// [`explaining`](crate::engine::catalog::Catalog::explaining) it.
    pub(crate) fn explanations(&self) -> &[Explanation] {
        &self.explanations
    }

    /// The proposed plans, one for each target and field.
    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        let diagnoses = self.findings.iter().flat_map(Finding::diagnoses);
        diagnoses.filter_map(Diagnosis::plan)
    }

    /// When the first `for`, `keepFiringFor` or silence runs out.
    pub fn look_again_at(&self) -> Option<SystemTime> {
        self.look_again_at.map(|moment| moment.0)
    }
}
