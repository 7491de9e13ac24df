//! Folds the results for single objects into one report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::SystemTime;

use super::link::link;
use super::{
    Explanation, Failure, Finding, ObjectRef, Origin, Problem, Proposal, Report, Sighting, Skipped,
    Undecided, pack_of,
};
use crate::base::time::Moment;
use crate::engine::action::{Reason, Refusal};
use crate::language::object::is_custom_group;

/// What the rules say of one object.
#[derive(Debug, Default)]
pub(crate) struct ObjectReport {
    /// Pending ones too.
    pub(crate) findings: Vec<Finding>,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) errors: Vec<Failure>,
    pub(crate) explanations: Vec<Explanation>,
    /// The detections that wait for a query, where the results are used all the same.
    pub(crate) waiting: Vec<Arc<Origin>>,
    /// The fallbacks that gave way.
    pub(crate) yielded: Vec<Arc<Origin>>,
    /// Whether a `fallback` or an `unless` could come out otherwise if another pack were cut off.
    pub(crate) depends_on_other_packs: bool,
    pub(crate) undecided: Vec<Undecided>,
    pub(crate) sighting: Option<Box<Sighting>>,
}

impl ObjectReport {
    /// How many things it has to say.
    pub(crate) fn len(&self) -> usize {
        self.findings.len() + self.skipped.len() + self.errors.len() + self.explanations.len()
    }

    /// Drops all that a pack has said, so that nothing depends on how far it got.
    pub(crate) fn forget_pack(&mut self, pack: &str) {
        forget_pack(pack, &mut self.findings, &mut self.errors);
        self.skipped.retain(|it| pack_of(&it.rule) != pack);
    }

    /// Adds the results for another version of the same object.
    pub(crate) fn merge(&mut self, mut other: Self) {
        other
            .findings
            .retain(|it| self.findings.iter().all(|known| known.id != it.id));
        self.findings.extend(other.findings);
        self.skipped.extend(other.skipped);
        self.errors.extend(other.errors);
        self.undecided.extend(other.undecided);
        self.waiting.extend(other.waiting);
        self.yielded.extend(other.yielded);
    }

    /// The same, for an object that was examined only because a link names it.
    pub(crate) fn outside(mut self) -> Self {
        for finding in &mut self.findings {
            finding.leads.is_outside = true;
        }
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0 && self.sighting.is_none() && self.yielded.is_empty()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Builder {
    report: Report,
    /// Open and pending, and not yet linked.
    pub(crate) findings: Vec<Finding>,
    pub(crate) undecided: Vec<Undecided>,
    /// The first reason for each rule.
    skipped: BTreeMap<String, String>,
}

impl Builder {
    pub(crate) fn at(now: SystemTime) -> Self {
        let mut builder = Self::default();
        builder.report.time = Some(Moment(now));
        builder
    }

    pub(crate) fn look_again_at(&mut self, time: Moment) {
        self.report.look_again_at = self.report.look_again_at.into_iter().chain([time]).min();
    }

    /// Takes the namespace from owners, culprits and roots of the kinds that turn out to have none.
    /// An owner reference does not say, so it was given that of the object which holds it.
    pub(crate) fn rescope(&mut self, is_cluster_scoped: impl Fn(&ObjectRef) -> bool) {
        for finding in &mut self.findings {
            finding.rescope(&is_cluster_scoped);
        }
    }

    /// Does the same for each custom owner whose one uid has turned up in two namespaces.
    fn join_split_owners(&mut self) {
        let owned_kind = |it: &ObjectRef| (it.api_version().to_owned(), it.kind().to_owned());
        let (mut namespaces, mut split) = (HashMap::new(), HashSet::new());
        for owner in self.findings.iter().filter_map(Finding::owner) {
            let (group, kind, namespace, name) = owner.identity();
            if let Some(uid) = owner.uid().filter(|_| is_custom_group(group))
                && *namespaces.entry((kind, name, uid)).or_insert(namespace) != namespace
            {
                split.insert(owned_kind(owner));
            }
        }
        if !split.is_empty() {
            self.rescope(|it| split.contains(&owned_kind(it)));
        }
    }

    pub(crate) fn count(&mut self, objects: usize) {
        self.report.objects += objects;
    }

    pub(crate) fn add(&mut self, results: ObjectReport) {
        self.findings.extend(results.findings);
        self.undecided.extend(results.undecided);
        self.report.sightings.extend(results.sighting.map(|it| *it));
        self.report.explanations.extend(results.explanations);
        results.skipped.into_iter().for_each(|skip| self.skip(skip));
        results
            .errors
            .into_iter()
            .for_each(|error| self.fail(error));
    }

    pub(crate) fn note(&mut self, note: String) {
        self.report.notes.push(note);
    }

    pub(crate) fn skip(&mut self, skipped: Skipped) {
        self.skipped.entry(skipped.rule).or_insert(skipped.why);
    }

    #[cfg(feature = "kube")]
    pub(crate) fn deactivate(&mut self, inactive: super::Inactive) {
        self.report.inactive.push(inactive);
    }

    pub(crate) fn fail(&mut self, failure: Failure) {
        self.report.errors.push(failure);
    }

    /// Drops all that a pack has said, so that nothing depends on how far it got.
    pub(crate) fn forget_pack(&mut self, pack: &str) {
        forget_pack(pack, &mut self.findings, &mut self.report.errors);
        self.skipped.retain(|rule, _| pack_of(rule) != pack);
        self.report
            .explanations
            .retain(|it| pack_of(&it.rule) != pack);
    }

    pub(crate) fn finish(mut self) -> Report {
        self.join_split_owners();
        let (mut report, mut findings) = (self.report, self.findings);
        report.errors = join_failed_sources(report.errors);
        sort(&mut findings);
        link(&mut findings, &self.undecided);
        settle_explanations(&mut report.explanations, &findings);
        let due = findings.iter().filter_map(Finding::next_change);
        report.look_again_at = due.chain(report.look_again_at).min();
        report.silenced = findings.extract_if(.., |it| it.silence.is_some()).collect();
        report.pending = findings.extract_if(.., |it| it.due_at.is_some()).collect();
        report.findings = findings;
        withhold_repeated_plans(&mut report.findings);

        let skipped = self.skipped.into_iter();
        report.skipped = skipped.map(|(rule, why)| Skipped { rule, why }).collect();
        report.problems = Problem::group(&report.findings);
        report
    }
}

fn forget_pack(pack: &str, findings: &mut Vec<Finding>, errors: &mut Vec<Failure>) {
    findings.retain_mut(|finding| {
        finding.diagnoses.retain(|it| pack_of(&it.rule) != pack);
        pack_of(&finding.rule) != pack
    });
    errors.retain(|it| it.rule.is_none() || it.rules().any(|rule| pack_of(rule) != pack));
}

/// Makes one entry of each source that failed, however many rules and objects needed it.
fn join_failed_sources(failures: Vec<Failure>) -> Vec<Failure> {
    let (mut joined, mut positions) = (Vec::<Failure>::new(), HashMap::new());
    for failure in failures {
        let mut position = joined.len();
        if failure.of_source {
            position = *positions.entry(failure.message.clone()).or_insert(position);
        }
        let Some(first) = joined.get_mut(position) else {
            joined.push(failure);
            continue;
        };
        for rule in failure.rules() {
            if first.rule.is_none() {
                first.rule = Some(rule.to_owned());
            } else if first.rules().all(|known| known != rule) {
                first.other_rules.push(rule.to_owned());
            }
        }
    }
    joined
}

fn settle_explanations(explanations: &mut [Explanation], findings: &[Finding]) {
    if explanations.is_empty() {
        return;
    }
    let by_id: HashMap<_, _> = findings.iter().map(|it| (it.id(), it)).collect();
    for explanation in explanations {
        if let Some(finding) = explanation.finding.as_deref().and_then(|id| by_id.get(id)) {
            explanation.settle(finding);
        }
    }
}

/// Sorts positions, since a finding is too large to move about.
pub(crate) fn sort(findings: &mut [Finding]) {
    let mut keys: Vec<_> = findings.iter().map(order).zip(0..).collect();
    keys.sort_unstable();
    let mut sources: Vec<usize> = keys.into_iter().map(|(_, position)| position).collect();
    // Each cycle of the permutation is walked once, and a place that is filled is its own source.
    for start in 0..sources.len() {
        let mut place = start;
        while let Some(source) = sources
            .get_mut(place)
            .map(|it| std::mem::replace(it, place))
            && source != start
            && source != place
        {
            findings.swap(place, source);
            place = source;
        }
    }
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
