//! Prints a report for people: one block for each problem, worst first.

use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};

use anstyle::Style;
use celpack::internal::printable;
use celpack::report::{Diagnosis, Finding, ObjectRef, Report, Severity};
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::output::{BLUE, BOLD, DIM, GREEN, RED, YELLOW, count};

/// How many of a group's members are named.
const NAMED: usize = 3;
/// A longer name pushes its own row's reason along, and not everyone's.
const MAX_COLUMN: usize = 56;
/// Where the text of a detail starts, and where it wraps.
const INDENT: usize = 20;
const WIDTH: usize = 100;

pub(super) fn print(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let widths = report
        .problems()
        .iter()
        .map(|problem| problem.subject().to_string().width());
    let width = widths.max().unwrap_or(0).clamp("OBJECT".len(), MAX_COLUMN);
    if !report.problems().is_empty() {
        writeln!(out, "{DIM}SEVERITY  {:<width$}  REASON{DIM:#}", "OBJECT")?;
    }
    for problem in report.problems() {
        let findings = problem
            .findings()
            .iter()
            .filter_map(|&at| report.findings().get(at));
        let causes = |finding: &Finding| {
            finding
                .diagnoses()
                .iter()
                .map(|it| it.rule().to_owned())
                .collect::<Vec<_>>()
        };
        let alike = group(findings, |finding| (finding.rule(), causes(finding)));

        let reasons = group(alike.iter().filter_map(|all| all.first()), |first| {
            first.reason()
        });
        let reasons: Vec<_> = reasons
            .iter()
            .filter_map(|all| Some(all.first()?.reason()))
            .collect();
        let (subject, style) = (problem.subject().to_string(), style(problem.severity()));
        let gap = " ".repeat(width.saturating_sub(subject.width()));
        writeln!(
            out,
            "{style}{:<8}{style:#}  {BOLD}{subject}{BOLD:#}{gap}  {}",
            problem.severity(),
            reasons.join(", ")
        )?;
        alike
            .iter()
            .try_for_each(|findings| print_alike(out, problem.subject(), findings))?;
        writeln!(out)?;
    }
    print_pending(out, report)?;
    print_gaps(out, report)?;
    print_totals(out, report)
}

pub(super) fn style(severity: Severity) -> Style {
    match severity {
        Severity::Critical => RED,
        Severity::Warning => YELLOW,
        _ => BLUE,
    }
}

/// Prints findings that have the same rule and causes, with the evidence of the first.
fn print_alike(out: &mut dyn Write, subject: &ObjectRef, findings: &[&Finding]) -> io::Result<()> {
    let Some(first) = findings.first() else {
        return Ok(());
    };
    detail(
        out,
        "problem",
        &format!("{} ({})", first.summary(), first.rule()),
    )?;
    if findings.iter().any(|finding| finding.object() != subject) {
        detail(out, "affects", &names(findings.iter().map(|it| place(it))))?;
    } else if first.key().is_some() {
        detail(
            out,
            "in",
            &names(findings.iter().filter_map(|it| it.key()).map(str::to_owned)),
        )?;
    }
    print_evidence(out, first.evidence())?;

    for diagnosis in first.diagnoses() {
        detail(
            out,
            "cause",
            &format!("{}: {}", diagnosis.cause(), diagnosis.summary()),
        )?;
        print_evidence(out, diagnosis.evidence())?;
        diagnosis
            .advice()
            .into_iter()
            .try_for_each(|advice| detail(out, "advice", advice))?;

        let same = findings
            .iter()
            .flat_map(|it| it.diagnoses())
            .filter(|it| it.rule() == diagnosis.rule());
        let plans: Vec<_> = same.filter_map(Diagnosis::plan).collect();
        for plan in &plans {
            let approval = if plan.needs_approval() {
                ", with approval"
            } else {
                ""
            };
            detail(
                out,
                "fix",
                &format!("{} on {}{approval}", plan.action(), plan.target()),
            )?;
            plan.diff()
                .lines()
                .try_for_each(|line| verbatim(out, "", line))?;
        }
        if let Some(refusal) = diagnosis.refused().filter(|_| plans.is_empty()) {
            detail(
                out,
                "no fix",
                &format!("{}: {}", refusal.action(), refusal.message()),
            )?;
        }
    }
    let general = first
        .advice()
        .filter(|_| first.diagnoses().iter().all(|it| it.advice().is_none()));
    general
        .into_iter()
        .try_for_each(|advice| detail(out, "advice", advice))
}

fn print_evidence<'e>(
    out: &mut dyn Write,
    evidence: impl Iterator<Item = (&'e str, &'e Value)>,
) -> io::Result<()> {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let mut label = "evidence";
    for (name, value) in evidence {
        let (line, label) = (
            format!("{name}: {}", text(value)),
            std::mem::take(&mut label),
        );
        match value {
            Value::Array(elements) if INDENT + line.width() > WIDTH => {
                verbatim(out, label, &format!("{name}:"))?;
                elements
                    .iter()
                    .try_for_each(|it| verbatim(out, "", &format!("  {}", text(it))))?;
            }
            _ => detail(out, label, &printable(&line))?,
        }
    }
    Ok(())
}

fn print_pending(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for findings in group(report.pending(), |finding| finding.rule()) {
        let rule = findings.first().map_or("", |first| first.rule());
        let places = names(findings.iter().map(|it| place(it)));
        writeln!(out, "{}", aside("pending", rule, &places))?;
    }
    Ok(())
}

pub(super) fn print_gaps(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for skipped in group(report.skipped(), |skipped| skipped.why()) {
        let why = skipped.first().map_or("", |first| first.why());
        let rules = names(skipped.iter().map(|it| it.rule().to_owned()));
        writeln!(out, "{}", aside("skipped", &rules, why))?;
    }
    for note in report.notes() {
        writeln!(out, "{DIM}note{DIM:#}      {}", printable(note))?;
    }
    for inactive in report.inactive() {
        writeln!(
            out,
            "{}",
            aside("inactive", inactive.pack(), inactive.why())
        )?;
    }
    for alike in group(report.errors(), |error| {
        (error.rules().next(), error.message())
    }) {
        let more = Some(alike.len() - 1).filter(|more| *more > 0);
        let more = more
            .map(|more| format!(" (and {more} more like it)"))
            .unwrap_or_default();
        alike
            .iter()
            .take(1)
            .try_for_each(|error| writeln!(out, "{RED}error{RED:#}     {error}{more}"))?;
    }
    Ok(())
}

pub(super) fn print_totals(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let mut totals = vec![
        match (report.findings().len(), report.errors().is_empty()) {
            (0, true) => format!("{GREEN}no findings{GREEN:#}"),
            (0, false) => "no findings".to_owned(),
            (findings, _) => format!(
                "{} in {}",
                count(findings, "finding"),
                count(report.problems().len(), "problem")
            ),
        },
    ];
    let others = [
        (
            report.pending().len(),
            format!("{} pending", report.pending().len()),
        ),
        (
            report.skipped().len(),
            count(report.skipped().len(), "rule") + " skipped",
        ),
        (report.errors().len(), count(report.errors().len(), "error")),
    ];
    totals.extend(
        others
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(_, text)| text),
    );
    writeln!(
        out,
        "{}: {}",
        count(report.objects(), "object"),
        totals.join(", ")
    )
}

/// A line about a rule or a pack that gave no finding.
pub(super) fn aside(label: &str, subject: &str, text: &str) -> String {
    format!("{DIM}{label:<10}{DIM:#}{subject}: {}", printable(text))
}

/// Prints a labelled paragraph, wrapped between words.
fn detail(out: &mut dyn Write, mut label: &str, text: &str) -> io::Result<()> {
    let mut line = String::new();
    for word in text.split_whitespace() {
        if !line.is_empty() && INDENT + line.width() + word.width() > WIDTH {
            verbatim(
                out,
                std::mem::take(&mut label),
                std::mem::take(&mut line).trim_end(),
            )?;
        }
        line.extend([word, " "]);
    }
    verbatim(out, label, line.trim_end())
}

fn verbatim(out: &mut dyn Write, label: &str, line: &str) -> io::Result<()> {
    writeln!(out, "          {DIM}{label:<10}{DIM:#}{}", printable(line))
}

pub(super) fn place(finding: &Finding) -> String {
    match finding.key() {
        Some(key) => format!("{} [{}]", finding.object(), printable(key)),
        None => finding.object().to_string(),
    }
}

fn names(mut all: impl Iterator<Item = String>) -> String {
    let first = all.by_ref().take(NAMED).collect::<Vec<_>>().join(", ");
    match all.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// Groups items by a key, in the order in which the keys first occur.
fn group<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    let mut positions = HashMap::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
