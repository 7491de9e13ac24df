//! Tells of one problem, or of several that are alike: the root, its cause, and what to do.

use celpack::internal::Novelty;
use celpack::report::{Diagnosis, Finding};

use super::incident::{Incident, likeness};
use super::tree::Tree;
use super::words::{group, listed, listed_within, place, relative, several, timestamp};
use super::{Block, Body, Context, Line, Options, Section, evidence, fix};
use crate::output::count;

/// How many unlike roots of one problem are told of, and how many more are named.
const MAX_ROOTS: usize = 4;

impl Block {
    pub(super) fn new(
        alike: &[Incident<'_>],
        is_detailed: bool,
        context: &Context<'_>,
    ) -> Option<Self> {
        let first = alike.first()?;
        let lead = first.problem.subject();
        let state = match first.novelty() {
            _ if first.is_pending => " (pending)",
            Some(Novelty::New) => " (new)",
            Some(Novelty::Unchanged) => " (unchanged)",
            None => "",
        };
        let mut block = Self {
            severity: first.severity(),
            subject: lead.to_string(),
            cause: format!("{}{state}", first.cause()),
            sections: Vec::new(),
        };
        let mut namespace = lead.namespace();
        if alike.len() > 1 {
            let subjects: Vec<_> = alike.iter().map(|it| it.problem.subject()).collect();
            (block.subject, namespace) = several(&subjects, None);
            let is_in_tree = is_detailed && first.roots().iter().any(|it| it.object() == lead);
            if !is_in_tree {
                let names = subjects.iter().map(|it| relative(it, namespace));
                let names = listed_within(names, context.options.room);
                block.sections.push(Section::text("which", names));
            }
        }
        if is_detailed {
            let is_rootless = first.problem.roots().is_empty();
            block.add_details(&Tree::new(alike, namespace, context), is_rootless, context);
        }
        Some(block)
    }

    fn add_details(&mut self, tree: &Tree<'_>, is_rootless: bool, context: &Context<'_>) {
        let (options, sections) = (context.options, &mut self.sections);
        let mut label = "root";
        if is_rootless {
            sections.push(Section::prose(label, "The filters leave it out."));
            label = "affects";
        }
        let branches = tree.branches.iter().enumerate();
        let (tops, symptoms): (Vec<_>, Vec<_>) = branches.partition(|(_, it)| it.parent.is_none());
        // A Deployment and its ReplicaSet may be two branches with one story.
        let stories = group(tops, |&(at, top)| {
            (
                top.findings.first().map(|it| likeness(it)),
                options.is_wide.then_some(at),
            )
        });
        let lead = tree.branches.first().and_then(|it| it.findings.first());
        let (mut told, mut untold) = (Vec::new(), Vec::new());
        for tops in stories {
            let own = tops.first().and_then(|(_, it)| it.findings.first());
            let adds_little = lead
                .zip(own)
                .is_some_and(|(lead, own)| adds_little(own, lead));
            if options.is_wide || (told.len() < MAX_ROOTS && !adds_little) {
                told.push(tops);
            } else {
                untold.extend(tops);
            }
        }
        for (position, tops) in told.iter().enumerate() {
            let findings: Vec<_> = tops
                .iter()
                .flat_map(|(_, it)| &it.findings)
                .copied()
                .collect();
            if position > 0 {
                sections.push(Section::BREAK);
            }
            sections.extend(wording(&findings, options));
            let lines: Vec<_> = tops
                .iter()
                .flat_map(|(at, _)| tree.draw(*at, context))
                .collect();
            let is_title =
                |it: &&Finding| it.key().is_none() && it.object().to_string() == self.subject;
            if position > 0 || lines.len() > 1 || !findings.iter().all(is_title) {
                sections.push(Section::lines(label, lines));
            }
            sections.extend(links(&findings, context));
            sections.extend(particulars(&findings, tree.namespace, options));
        }
        let drawn = untold.iter().take(MAX_ROOTS);
        let mut lines: Vec<_> = drawn.flat_map(|(at, _)| tree.draw(*at, context)).collect();
        if let more @ 1.. = untold.len().saturating_sub(MAX_ROOTS) {
            lines.push(Line::new(
                "",
                "",
                format!("… and {}", count(more, "more root")),
            ));
        }
        if !lines.is_empty() {
            sections.push(Section::lines("also", lines));
        }

        let others = untold
            .iter()
            .chain(&symptoms)
            .flat_map(|(_, it)| &it.findings);
        if !options.is_wide {
            return sections.extend(fix::plans(others.flat_map(|it| it.diagnoses()), options));
        }
        for finding in others {
            let place = place(&[finding], None);
            let title = format!("{place}: {} ({})", finding.reason(), finding.severity());
            sections.extend([Section::BREAK, Section::text("symptom", title)]);
            sections.extend(links(&[finding], context));
            sections.extend(details(finding, options));
        }
    }
}

/// Beside an OOM kill whose cause is known, the crash loop of the same workload needs only a mention.
fn adds_little(root: &Finding, lead: &Finding) -> bool {
    root.diagnoses().is_empty() && !lead.diagnoses().is_empty() && root.rule() != lead.rule()
}

/// All that there is to say of one finding, but for its place and its links.
pub(in super::super) fn details(finding: &Finding, options: &Options) -> Vec<Section> {
    let mut sections = wording(&[finding], options);
    sections.extend(particulars(&[finding], None, options));
    sections
}

/// What is wrong and why, in the words that like findings share.
fn wording(findings: &[&Finding], options: &Options) -> Vec<Section> {
    let Some(first) = findings.first() else {
        return Vec::new();
    };
    let summary = format!("{} ({})", first.summary(), first.rule());
    let mut sections = vec![Section::prose("problem", summary)];
    if let Some(due) = first.due_at().filter(|_| options.is_wide) {
        let text = format!("It opens at {}, if it lasts.", timestamp(due));
        sections.push(Section::prose("pending", text));
    }
    for diagnosis in first.diagnoses() {
        let (cause, summary) = (diagnosis.cause(), diagnosis.summary());
        if options.is_wide {
            let text = format!("{cause}: {summary} ({})", diagnosis.rule());
            sections.push(Section::prose("cause", text));
            sections.extend(
                diagnosis
                    .culprit()
                    .map(|it| Section::text("culprit", it.to_string())),
            );
        } else {
            sections.push(Section::prose("cause", summary));
        }
    }
    sections
}

/// What these findings follow from. A table has that in its tree, unless it is silenced or pending.
fn links(findings: &[&Finding], context: &Context<'_>) -> Option<Section> {
    let mut ids: Vec<_> = findings.iter().flat_map(|it| it.symptom_of()).collect();
    ids.sort_unstable();
    ids.dedup();
    let mut roots = Vec::new();
    for &root in ids.into_iter().filter_map(|id| context.by_id.get(id)) {
        let state = match (root.silence(), root.due_at()) {
            (Some(_), _) => " (silenced)",
            (None, Some(_)) if findings.iter().any(|it| it.due_at().is_none()) => " (pending)",
            _ if context.options.is_wide => "",
            _ => continue,
        };
        roots.push(format!(
            "{}: {}{state}",
            place(&[root], None),
            root.reason()
        ));
    }
    if roots.is_empty() {
        None
    } else if context.options.is_wide {
        Some(Section::text("follows", roots.join(", ")))
    } else {
        Some(Section::text("follows", listed(roots)))
    }
}

/// The evidence of like findings, and what to do about them.
fn particulars(findings: &[&Finding], namespace: Option<&str>, options: &Options) -> Vec<Section> {
    let Some(first) = findings.first() else {
        return Vec::new();
    };
    let mut sections = Vec::from_iter(evidence::section(findings, namespace, options));
    let mut advice: Vec<_> = first
        .diagnoses()
        .iter()
        .filter_map(Diagnosis::advice)
        .collect();
    if advice.is_empty() || options.is_wide {
        advice.extend(first.advice());
    }
    sections.extend(advice.into_iter().map(|it| Section::prose("advice", it)));
    sections.extend(guidance(first));

    let diagnoses = || findings.iter().flat_map(|it| it.diagnoses());
    let plans = fix::plans(diagnoses(), options);
    if plans.is_empty() {
        sections.extend(fix::refusal(findings));
    }
    sections.extend(plans);
    sections
}

/// The commands and runbooks of a finding's diagnoses, and then its own.
pub(in super::super) fn guidance(finding: &Finding) -> Vec<Section> {
    let of_diagnoses = finding.diagnoses().iter().map(Diagnosis::guidance);
    let (mut commands, mut runbooks) = (Vec::new(), Vec::new());
    for guidance in of_diagnoses.chain([finding.guidance()]) {
        for command in guidance.commands().map(str::to_owned) {
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
        runbooks.extend(guidance.runbook().filter(|it| !runbooks.contains(it)));
    }
    let mut sections = Vec::new();
    if !commands.is_empty() {
        let body = Body::Commands(commands);
        sections.push(Section { label: "try", body });
    }
    for url in runbooks {
        let body = Body::Link(url.to_owned());
        sections.push(Section {
            label: "runbook",
            body,
        });
    }
    sections
}
