//! Test results as JUnit XML.

use super::{Case, TestReport};
use crate::printable;

/// The reports as one JUnit XML document.
pub fn junit(reports: &[TestReport]) -> String {
    let counts = counts(reports.iter().flat_map(TestReport::cases));
    let suites: String = reports.iter().map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n{suites}</testsuites>\n"
    )
}

fn suite(report: &TestReport) -> String {
    let (name, counts) = (escape(&report.pack), counts(report.cases()));
    let cases: String = report.cases().map(|it| case(&name, it)).collect();
    format!("  <testsuite name=\"{name}\" {counts}>\n{cases}  </testsuite>\n")
}

fn case(pack: &str, case: &Case) -> String {
    let open = format!(
        "    <testcase classname=\"{pack}\" name=\"{}\"",
        escape(&case.name)
    );
    let Some(first) = case.failures.first() else {
        return open + "/>\n";
    };
    let details: Vec<_> = case
        .failures
        .iter()
        .map(|failure| format!("{failure:#}"))
        .collect();
    let details: Vec<_> = details
        .iter()
        .flat_map(|text| text.lines())
        .map(escape)
        .collect();
    let (message, details) = (escape(first.message()), details.join("\n"));
    format!("{open}>\n      <failure message=\"{message}\">{details}</failure>\n    </testcase>\n")
}

fn counts<'c>(cases: impl Iterator<Item = &'c Case> + Clone) -> String {
    let failures = cases
        .clone()
        .filter(|case| !case.failures.is_empty())
        .count();
    format!("tests=\"{}\" failures=\"{failures}\"", cases.count())
}

/// XML 1.0 cannot hold most control characters, not even as references.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            _ => escaped.push(c),
        }
    }
    escaped
}
