//! Shows plans, with the commands that apply them.

use celpack::action::Plan;
use celpack::internal::printable_json;
use celpack::report::{Diagnosis, Finding};

use super::words::place;
use super::{Body, Options, Section};
use crate::output::{count, shell_word};

/// How many plans of like findings are shown.
const MAX_PLANS: usize = 2;

pub(super) fn plans<'d>(
    diagnoses: impl Iterator<Item = &'d Diagnosis>,
    options: &Options,
) -> Vec<Section> {
    let mut plans = diagnoses.filter_map(Diagnosis::plan);
    let mut sections = Vec::new();
    for plan in plans.by_ref().take(options.limit(MAX_PLANS)) {
        let approval = if plan.needs_approval() {
            ", with approval"
        } else {
            ""
        };
        let title = format!("{} on {}{approval}", plan.action(), plan.target());
        sections.push(Section::text("fix", title));
        let body = Body::Diff(plan.diff().to_owned());
        sections.push(Section { label: "", body });
        if let Some(command) = command(plan, &options.apply_flags) {
            let body = Body::Commands(vec![command]);
            sections.push(Section {
                label: "apply",
                body,
            });
            if !has_config(&options.apply_flags) {
                sections.push(Section::prose(
                    "",
                    "CONFIG is a config that grants the action.",
                ));
            }
        }
    }
    if let more @ 1.. = plans.count() {
        sections.push(Section::prose(
            "fix",
            format!("… and {}", count(more, "more plan")),
        ));
    }
    sections
}

/// Why there is no plan. Where that differs, it says whose reason this is.
pub(super) fn refusal(findings: &[&Finding]) -> Option<Section> {
    let refusal = |finding| {
        Finding::diagnoses(finding)
            .iter()
            .find_map(Diagnosis::refused)
    };
    let (finding, first) = findings.iter().find_map(|&it| Some((it, refusal(it)?)))?;
    let mut text = format!("{}: {}", first.action(), first.message());
    if findings.iter().any(|&it| refusal(it) != Some(first)) {
        text = format!("{text} (for {})", place(&[finding], None));
    }
    Some(Section::text("no fix", text))
}

/// There is none for a name that would pass for a flag, which no cluster has.
fn command(plan: &Plan, flags: &[(&str, String)]) -> Option<String> {
    let target = plan.target();
    if !target
        .name()
        .starts_with(|c: char| c.is_ascii_alphanumeric())
    {
        return None;
    }
    let params = plan.params().to_string();
    let params = printable_json(&params);
    let mut words = vec!["celpack", "apply", plan.action(), target.name()];
    if let Some(namespace) = target.namespace() {
        words.extend(["-n", namespace]);
    }
    if params != "{}" {
        words.extend(["--params", &params]);
    }
    words.extend(flags.iter().flat_map(|(flag, value)| [*flag, value]));
    if !has_config(flags) {
        words.extend(["--config", "CONFIG"]);
    }
    words.push("--wait");
    if plan.needs_approval() {
        words.push("--approve");
    }
    Some(Vec::from_iter(words.into_iter().map(shell_word)).join(" "))
}

fn has_config(flags: &[(&str, String)]) -> bool {
    flags.iter().any(|(flag, _)| *flag == "--config")
}
