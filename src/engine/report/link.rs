//! Resolves the links between findings, after evaluation, so that no rule sees another's findings.

use foldhash::HashMap;

use super::graph::Graph;
use super::leads::{Undecided, pack_of};
use super::roots::Roots;
use super::{Diagnosis, Finding};

/// What the links of one finding come to.
#[derive(Default)]
struct Resolution {
    /// For each diagnosis.
    fates: Vec<Fate>,
    /// Each `symptomOf` that stands: its pack, and the positions of its roots.
    symptoms: Vec<(String, Vec<usize>)>,
    /// The findings on its culprits.
    culprits: Vec<usize>,
    /// The rules whose `symptomOf` may have a root that could not be seen.
    undecided: Vec<String>,
}

enum Fate {
    Dropped,
    Kept,
    /// It is kept, but its plan is withheld for this reason.
    Withheld(String),
}

impl Resolution {
    /// The roots of the `symptomOf` keys whose pack is wanted.
    fn roots(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = usize> {
        let symptoms = self
            .symptoms
            .iter()
            .filter(move |(pack, _)| is_wanted(pack));
        symptoms.flat_map(|(_, roots)| roots).copied()
    }
}

/// Gives each finding its `symptomOf`, and does all that follows from that: drops diagnoses, opens
/// pending roots and withholds plans. A finding from outside the scope stays only as a root. A
/// silenced finding is a root like any other, but as a symptom it keeps and opens nothing.
///
/// A finding depends only on those that links connect it with, so a watcher passes just those.
pub(crate) fn link(findings: &mut Vec<Finding>, undecided: &[Undecided]) {
    let mut resolutions: Vec<Resolution> = Vec::new();
    if findings.iter().any(Finding::has_links) {
        let mut roots = Roots::new(findings, undecided);
        let resolve = |(position, finding)| resolve(position, finding, &mut roots);
        resolutions = findings.iter().enumerate().map(resolve).collect();
    }
    resolutions.resize_with(findings.len(), Resolution::default);
    withhold_plans(findings, &mut resolutions);

    let all_roots = |it: &Resolution| {
        let mut roots: Vec<_> = it
            .roots(|_| true)
            .chain(it.culprits.iter().copied())
            .collect();
        roots.sort_unstable();
        roots.dedup();
        roots
    };
    let links = Graph(resolutions.iter().map(all_roots).collect());
    let is_heard = links.distances(positions(findings, |_, it| {
        !it.leads.is_outside && it.silence.is_none()
    }));
    let is_heard = |position: usize| matches!(is_heard.get(position), Some(Some(_)));
    let is_kept = |position, it: &Finding| is_heard(position) || !it.leads.is_outside;

    let causes = Graph(
        resolutions
            .iter()
            .map(|it| it.roots(|_| true).collect())
            .collect(),
    );
    let is_open = causes.distances(positions(findings, |position, it| {
        (it.due_at.is_none() || it.leads.opens_early) && it.silence.is_none() && is_heard(position)
    }));

    let ids = |roots: &Vec<usize>| {
        let mut ids: Vec<_> = roots
            .iter()
            .filter_map(|&at| findings.get(at).filter(|it| is_kept(at, it)))
            .map(|it| it.id.clone())
            .collect();
        ids.sort_unstable();
        ids
    };
    let ids: Vec<_> = links.0.iter().map(ids).collect();
    for (((finding, resolution), ids), is_open) in
        findings.iter_mut().zip(resolutions).zip(ids).zip(is_open)
    {
        finding.symptom_of = ids;
        if is_open.is_some() && !finding.leads.is_recalled {
            finding.leads.early_until = finding.due_at.take();
        }
        let mut fates = resolution.fates.into_iter();
        finding
            .diagnoses
            .retain_mut(|diagnosis| match fates.next() {
                Some(Fate::Dropped) => false,
                Some(Fate::Withheld(why)) => {
                    diagnosis.withhold_plan(&why);
                    true
                }
                Some(Fate::Kept) | None => true,
            });
    }
    let mut positions = 0..;
    findings.retain(|it| positions.next().is_some_and(|at| is_kept(at, it)));
}

fn positions(
    findings: &[Finding],
    is_wanted: impl Fn(usize, &Finding) -> bool,
) -> impl Iterator<Item = usize> {
    let wanted = findings
        .iter()
        .enumerate()
        .filter(move |(at, it)| is_wanted(*at, it));
    wanted.map(|(position, _)| position)
}

fn resolve<'f>(position: usize, finding: &'f Finding, roots: &mut Roots<'f>) -> Resolution {
    let mut resolution = Resolution::default();
    if !finding.has_links() {
        return resolution;
    }
    resolution
        .undecided
        .clone_from(&finding.leads.undecided_links);
    if let Some(link) = &finding.leads.link {
        let pack = pack_of(&finding.rule);
        resolution
            .symptoms
            .push((pack.to_owned(), roots.of_link(link, position)));
        if roots.is_undecided(link, pack) {
            resolution.undecided.push(finding.rule.clone());
        }
    }

    let found = |it: &'f Diagnosis| Some(roots.of_link(it.leads.link.as_ref()?, position));
    let found: Vec<_> = finding.diagnoses.iter().map(found).collect();
    let diagnoses = || finding.diagnoses.iter().zip(&found);
    for (diagnosis, own) in diagnoses() {
        let pack = pack_of(&diagnosis.rule);
        // A third pack's finding must not hide a diagnosis, or start or stop its plan.
        let has_trusted = |found: &Option<Vec<usize>>| {
            found.iter().flatten().any(|&it| roots.is_trusted(it, pack))
        };
        let is_undecided = |it: &Diagnosis| {
            it.leads
                .link
                .as_ref()
                .is_some_and(|link| roots.is_undecided(link, pack))
        };

        let rivals = || diagnoses().filter(|(it, _)| diagnosis.leads.rivals.contains(&it.rule));
        if diagnosis.leads.is_replaced || rivals().any(|(_, found)| has_trusted(found)) {
            resolution.fates.push(Fate::Dropped);
            continue;
        }
        if is_undecided(diagnosis) {
            resolution.undecided.push(diagnosis.rule.clone());
        }
        let fate = if own.as_ref().is_some_and(Vec::is_empty) {
            Fate::Dropped
        } else if own.is_some() && !has_trusted(own) {
            Fate::Withheld("only another pack's finding bears this cause out".to_owned())
        } else if let Some((rival, _)) = rivals().find(|(it, _)| is_undecided(it)) {
            Fate::Withheld(format!("{} could not be ruled out", rival.rule))
        } else {
            Fate::Kept
        };
        if !matches!(fate, Fate::Dropped) {
            resolution
                .symptoms
                .extend(own.clone().map(|own| (pack.to_owned(), own)));
            if let Some(culprit) = diagnosis.followed_culprit() {
                resolution.culprits.extend(roots.on(culprit, &[]).iter());
            }
        }
        resolution.fates.push(fate);
    }
    resolution
}

/// Nobody should restart the pods of a dead node.
fn withhold_plans(findings: &[Finding], resolutions: &mut [Resolution]) {
    let mut cycles = HashMap::default();
    let mut withheld = Vec::new();
    for (position, (finding, resolution)) in findings.iter().zip(&*resolutions).enumerate() {
        for (index, diagnosis) in finding.diagnoses.iter().enumerate() {
            if diagnosis.plan().is_none()
                || !matches!(resolution.fates.get(index), Some(Fate::Kept))
            {
                continue;
            }
            let pack = pack_of(&diagnosis.rule);
            let mut roots = binding_roots(resolution, pack, findings);
            let root = roots.find(|&root| {
                let cycles = cycles
                    .entry(pack)
                    .or_insert_with(|| cycles_of(pack, findings, resolutions));
                cycles.get(root) != cycles.get(position)
            });
            let why = if let Some(root) = root.and_then(|it| findings.get(it)) {
                format!(
                    "the finding is a symptom of {} on {}",
                    root.reason, root.object
                )
            } else if let Some(rule) = resolution.undecided.iter().find(|it| pack_of(it) == pack) {
                format!("what {rule} names as a root could not be examined")
            } else {
                continue;
            };
            withheld.push((position, index, why));
        }
    }
    for (position, index, why) in withheld {
        if let Some(fate) = resolutions
            .get_mut(position)
            .and_then(|it| it.fates.get_mut(index))
        {
            *fate = Fate::Withheld(why);
        }
    }
}

/// The roots that can withhold a plan of `pack`: it names them itself, and may rely on them.
fn binding_roots(
    resolution: &Resolution,
    pack: &str,
    findings: &[Finding],
) -> impl Iterator<Item = usize> {
    let roots = resolution.roots(move |it| it == pack);
    roots.filter(move |&root| findings.get(root).is_some_and(|it| it.is_trusted_by(pack)))
}

/// A number for each finding, which those in one cycle share. Only the links that `pack` may rely
/// on count, or another pack could start a plan by closing a cycle.
fn cycles_of(pack: &str, findings: &[Finding], resolutions: &[Resolution]) -> Vec<usize> {
    let builtin = findings
        .iter()
        .filter(|it| it.leads.is_builtin)
        .map(|it| pack_of(&it.rule));
    let trusted: foldhash::HashSet<_> = builtin.chain([pack]).collect();
    let targets = |resolution: &Resolution| {
        let roots = resolution.roots(|it| trusted.contains(it));
        roots
            .filter(|&root| findings.get(root).is_some_and(|it| it.is_trusted_by(pack)))
            .collect()
    };
    let graph = Graph(resolutions.iter().map(targets).collect());
    graph.membership(&graph.components())
}
