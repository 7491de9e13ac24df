//! What comes after the problems: what is gone, silenced, unseen or left out, and the totals.

use celpack::internal::{self, Narrowed, Novelty};
use celpack::report::{Finding, Report};

use super::words::{group, place, timestamp};
use super::{Options, Section};
use crate::output::count;

/// How many problems that are gone, and how many unlike errors, are named.
const MAX_NAMED: usize = 5;

/// `untitled` is the number of problems that have no block.
pub(super) fn sections(narrowed: &Narrowed, untitled: usize, options: &Options) -> Vec<Section> {
    let report = &narrowed.report;
    let mut sections = Vec::new();
    if untitled > 0 {
        let text = format!("… and {}", count(untitled, "more problem"));
        sections.push(Section::prose("", text));
    }
    let gone = internal::gone(report).iter();
    let gone = gone.map(|it| format!("{}: {}", it.subject(), it.cause()));
    sections.extend(one_each("gone", gone, options));
    if options.is_wide {
        sections.extend(report.silenced().iter().map(silenced));
    }
    sections.extend(gaps(report, options));
    if narrowed.left_out > 0 {
        let text = format!(
            "The filters leave out {}.",
            count(narrowed.left_out, "finding")
        );
        sections.push(Section::prose("filtered", text));
    }
    if !options.is_wide {
        sections.extend(hint(report));
    }
    sections
}

/// What the scan could not see. Skipped rules and inactive packs are named only on a wide page.
pub(in super::super) fn gaps(report: &Report, options: &Options) -> Vec<Section> {
    let mut sections = Vec::new();
    if options.is_wide {
        for alike in group(report.skipped(), |it| it.why()) {
            let why = alike.first().map_or("", |it| it.why());
            let rules = Vec::from_iter(alike.iter().map(|it| it.rule())).join(", ");
            sections.push(Section::text("skipped", format!("{rules}: {why}")));
        }
        for it in report.inactive() {
            sections.push(Section::text(
                "inactive",
                format!("{}: {}", it.pack(), it.why()),
            ));
        }
    }
    sections.extend(report.notes().iter().map(|it| Section::text("note", it)));

    let errors = group(report.errors(), |it| {
        let apart = it.object().filter(|_| options.is_wide);
        (it.rules().next(), it.message(), apart)
    });
    let errors = errors.iter().filter_map(|alike| match &alike[..] {
        [] => None,
        [only] => Some(only.to_string()),
        [first, more @ ..] => Some(format!("{first} (and {} more like it)", more.len())),
    });
    sections.extend(one_each("error", errors, options));
    sections
}

fn one_each(
    label: &'static str,
    mut texts: impl Iterator<Item = String>,
    options: &Options,
) -> Vec<Section> {
    let named = texts.by_ref().take(options.limit(MAX_NAMED));
    let mut sections: Vec<_> = named.map(|it| Section::text(label, it)).collect();
    if let more @ 1.. = texts.count() {
        sections.push(Section::prose(label, format!("… and {more} more")));
    }
    sections
}

fn silenced(finding: &Finding) -> Section {
    let mut text = format!("{}: {}", place(&[finding], None), finding.rule());
    if let Some(silence) = finding.silence() {
        text += if silence.is_annotation() {
            ", by its annotation"
        } else {
            ", by the config"
        };
        if let Some(until) = silence.until().map(timestamp) {
            text = format!("{text}, until {until}");
        }
        if let Some(reason) = silence.reason() {
            text = format!("{text}: {reason}");
        }
    }
    Section::text("silenced", text)
}

fn hint(report: &Report) -> Option<Section> {
    let text = if !report.pending().is_empty() {
        "`-o wide` shows everything, and `--no-wait` opens what is pending."
    } else if !report.findings().is_empty() || !report.silenced().is_empty() {
        "`-o wide` shows everything."
    } else if !report.skipped().is_empty() || !report.inactive().is_empty() {
        "`-o wide` shows what was skipped, and why."
    } else {
        return None;
    };
    Some(Section::prose("more", text))
}

pub(in super::super) fn totals(report: &Report) -> String {
    let problems = report.problems();
    let mut totals = vec![match report.findings().len() {
        0 => "no findings".to_owned(),
        findings => format!(
            "{} in {}",
            count(findings, "finding"),
            count(problems.len(), "problem")
        ),
    }];
    let novelties = || problems.iter().filter_map(internal::novelty);
    if novelties().next().is_some() {
        totals.push(format!(
            "{} new",
            novelties().filter(|it| *it == Novelty::New).count()
        ));
    }
    for (number, noun, state) in [
        (internal::gone(report).len(), "", " gone"),
        (report.pending().len(), "", " pending"),
        (report.silenced().len(), "", " silenced"),
        (report.skipped().len(), "rule", " skipped"),
        (report.inactive().len(), "pack", " inactive"),
        (report.errors().len(), "error", ""),
    ] {
        match (number, noun) {
            (0, _) => {}
            (_, "") => totals.push(format!("{number}{state}")),
            _ => totals.push(count(number, noun) + state),
        }
    }
    format!(
        "{}: {}",
        count(report.objects(), "object"),
        totals.join(", ")
    )
}
