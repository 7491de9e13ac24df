//! Shows the evidence of like findings: once what they share, and under its name what is one's own.

use celpack::internal::first_few;
use celpack::report::Finding;
use serde_json::Value;

use super::words::{group, place};
use super::{Line, Options, Section};
use crate::output::count;

/// How many findings have their own evidence shown.
const MAX_VARIANTS: usize = 2;

/// How many lines of one value are shown. A stack trace may have its point at either end.
const MAX_LINES: usize = 16;

/// A list that is longer than this, in bytes, has a line for each element.
const MAX_INLINE_LIST: usize = 60;

type Entry<'f> = (&'f str, &'f Value);

pub(super) fn section(
    findings: &[&Finding],
    namespace: Option<&str>,
    options: &Options,
) -> Option<Section> {
    let all: Vec<_> = findings.iter().map(|&it| (it, entries(it))).collect();
    let mut shared = all.first()?.1.clone();
    shared.retain(|entry| all.iter().all(|(_, own)| own.contains(entry)));
    let mut lines = Vec::new();
    for entry in &shared {
        add_entry(&mut lines, "", *entry, options);
    }

    let differing = all.iter().filter(|(_, own)| own.len() > shared.len());
    let variants = group(differing, |(_, own)| own.clone());
    let (shown, hidden) = variants.split_at(options.limit(MAX_VARIANTS).min(variants.len()));
    for variant in shown {
        let (_, own) = variant.first()?;
        let places = first_few(variant.iter().map(|(it, _)| place(&[it], namespace)), 1);
        lines.push(Line::new("", "  ", format!("of {places}:")));
        for entry in own.iter().filter(|it| !shared.contains(it)) {
            add_entry(&mut lines, "  ", *entry, options);
        }
    }
    if !hidden.is_empty() {
        let others = count(hidden.iter().map(Vec::len).sum(), "more finding");
        lines.push(Line::new(
            "",
            "  ",
            format!("… and {others} with other evidence"),
        ));
    }
    (!lines.is_empty()).then(|| Section::lines("evidence", lines))
}

/// Those of the finding and of its diagnoses, each once.
fn entries(finding: &Finding) -> Vec<Entry<'_>> {
    let mut entries: Vec<_> = finding.evidence().collect();
    for entry in finding.diagnoses().iter().flat_map(|it| it.evidence()) {
        if !entries.contains(&entry) {
            entries.push(entry);
        }
    }
    entries
}

fn add_entry(lines: &mut Vec<Line>, margin: &str, (name, value): Entry<'_>, options: &Options) {
    let parts = match value {
        Value::Array(elements) if value.to_string().len() > MAX_INLINE_LIST => {
            elements.iter().map(text).collect()
        }
        _ => vec![text(value)],
    };
    let parts: Vec<_> = parts.iter().flat_map(|it| it.trim_end().lines()).collect();
    if parts.len() <= 1 {
        let text = format!("{name}: {}", parts.first().unwrap_or(&"\"\""));
        return lines.push(Line::new(margin, &format!("{margin}  "), text));
    }

    lines.push(Line::new(margin, margin, format!("{name}:")));
    // The bar keeps a line of a log from passing for one of ours.
    let (quoted, wrapped) = (format!("{margin}│ "), format!("{margin}│     "));
    let skipped = parts.len().saturating_sub(options.limit(MAX_LINES));
    let gap = MAX_LINES / 2..MAX_LINES / 2 + skipped;
    for (position, part) in parts.into_iter().enumerate() {
        if !gap.contains(&position) {
            lines.push(Line::new(&quoted, &wrapped, part.replace('\t', "    ")));
        } else if position == gap.start {
            lines.push(Line::new(
                margin,
                margin,
                format!("… {}", count(skipped, "more line")),
            ));
        }
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
