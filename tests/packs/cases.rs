//! Small clusters, each of which stands for a kind of miss or false alarm.
//!
//! A case's second line says what its report must hold. The expectations are model-labelled.

use std::fs;
use std::path::Path;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::support::{Run, celpack, repo};

/// Only warnings and worse count.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Expectation {
    /// The `Kind/name` that must have a finding.
    object: String,
    /// It must have none.
    quiet: bool,
    /// A regex for the cause or the summary of a finding's first diagnosis.
    cause: Option<String>,
    /// Its finding leads a problem.
    root: bool,
    problems: Option<usize>,
    no_plan: bool,
    /// Text that the report must not hold.
    hidden: Option<String>,
}

#[test]
fn every_case_gets_the_report_that_it_expects() {
    let entries = fs::read_dir(repo("testdata/cases")).unwrap();
    let cases: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!cases.is_empty());
    let failures: Vec<_> = cases
        .iter()
        .filter_map(|case| Some(format!("{}: {}", case.display(), mistake(case)?)))
        .collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

fn mistake(case: &Path) -> Option<&'static str> {
    let text = fs::read_to_string(case).unwrap();
    let line = text.lines().nth(1).unwrap().strip_prefix("# expect:");
    let expected: Expectation = serde_json::from_str(line.unwrap()).unwrap();

    let mut scan = celpack();
    scan.args(["scan", "-o", "json", "--complete"]);
    let outcome = scan.arg("--now=2026-01-01T00:00:00Z").arg(case).run();
    let report = outcome.json();

    let counts = |entry: &&Value| entry["severity"] != "info";
    let is_own = |finding: &&Value| {
        let [kind, name] = ["kind", "name"].map(|key| finding["object"][key].as_str().unwrap());
        format!("{kind}/{name}") == expected.object
    };
    let findings = list(&report["findings"]);
    let own: Vec<_> = findings.iter().filter(counts).filter(is_own).collect();
    let problems: Vec<_> = list(&report["problems"]).iter().filter(counts).collect();
    let mut leaders = problems
        .iter()
        .map(|problem| &findings[problem["findings"][0].as_u64().unwrap() as usize]);
    let mut diagnoses = findings.iter().flat_map(|it| list(&it["diagnoses"]));
    let names_cause = |pattern: &String| {
        let pattern = Regex::new(pattern).unwrap();
        let mut first = own.iter().filter_map(|it| it["diagnoses"].get(0));
        first.any(|it| pattern.is_match(&format!("{} {}", it["cause"], it["summary"])))
    };

    if !list(&report["errors"]).is_empty() {
        Some("a rule erred")
    } else if own.is_empty() != expected.quiet {
        Some("a miss or a false alarm")
    } else if !expected.cause.iter().all(names_cause) {
        Some("another cause")
    } else if expected.root && !leaders.any(|it| own.contains(&it)) {
        Some("not a root")
    } else if expected.problems.is_some_and(|n| n != problems.len()) {
        Some("another number of problems")
    } else if expected.no_plan && diagnoses.any(|it| it.get("plan").is_some()) {
        Some("a plan")
    } else if expected.hidden.iter().any(|it| outcome.stdout.contains(it)) {
        Some("a leak")
    } else {
        None
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
