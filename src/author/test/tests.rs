use super::*;
use crate::supply::files::Files;

const RULES: &str = "
kind: Detection
name: failed
resource: {apiVersion: v1, kind: Pod}
when: object.?status.?phase.orValue('') == 'Failed'
severity: warning
reason: Failed
summary: It has failed.
evidence: {phase: object.status.phase}
";

const PODS: &str = "
- {apiVersion: v1, kind: Pod, metadata: {name: bad}, status: {phase: Failed}}
- {apiVersion: v1, kind: Pod, metadata: {name: good}, status: {phase: Running}}
";

fn report(rules: &str, test: &str) -> TestReport {
    let manifest =
        "{apiVersion: celpack.dev/v1, kind: Pack, name: p, version: 1.0.0, description: A test}";
    let test = format!("kind: Test\nname: t\n{test}");
    let files = Files::new(
        "p",
        [
            ("pack.yaml", manifest),
            ("rules.yaml", rules),
            ("test.yaml", &test),
        ],
    );
    run_tests(
        &Verified::dangerously_unsigned(files.unwrap()).unwrap(),
        &[],
    )
    .unwrap()
}

/// Every failure, one a line.
fn failures(rules: &str, test: &str) -> String {
    let report = report(rules, test);
    let failures = report.cases().flat_map(|case| &case.failures);
    failures.map(|failure| format!("{failure}\n")).collect()
}

fn expecting(findings: &str) -> String {
    format!("objects:{PODS}expect: {{findings: {findings}}}\n")
}

#[test]
fn a_rule_that_fires_and_stays_quiet_passes() {
    assert_eq!(
        failures(
            RULES,
            &expecting("[{rule: failed, name: bad, evidence: {phase: Failed}}]")
        ),
        ""
    );
}

#[test]
fn a_failure_shows_expected_beside_actual() {
    let failures = failures(RULES, &expecting("[{rule: failed, name: good}]"));
    assert!(
        failures.contains(r#"expected: {"name":"good","rule":"p/failed"}; actual:   {"#),
        "{failures}"
    );
    assert!(failures.contains(r#""name":"bad""#), "{failures}");
}

#[test]
fn a_test_that_proves_nothing_fails() {
    let fires = expecting("[{rule: failed}]");
    let cases = [
        (
            RULES.replace("kind: Pod", "kind: Pdo"),
            expecting("[]"),
            "no rule looks at any",
        ),
        (
            RULES.replace("kind: Pod", "kind: Pdo"),
            fires.clone(),
            "`findings` is not as expected",
        ),
        (RULES.to_owned(), expecting("[]"), "expected: nothing more"),
        (
            RULES.to_owned(),
            expecting("[{rule: failde}]"),
            "did you mean `failed`?",
        ),
        (
            RULES.to_owned(),
            format!("objects:{PODS}"),
            "expects nothing",
        ),
        (
            RULES.to_owned(),
            "files: [nope.yaml]\nexpect: {findings: []}".to_owned(),
            "no file named",
        ),
        (
            RULES.to_owned(),
            fires.clone() + "answers: {nope: []}",
            "no query named",
        ),
        (
            RULES.to_owned(),
            expecting("[]").replace("Failed", "Pending"),
            "no test expects this rule to fire",
        ),
        (
            RULES.to_owned(),
            expecting("[{rule: failed}, {rule: failed}]").replace("Running", "Failed"),
            "staying quiet",
        ),
        (
            RULES.replace("?status.?phase.orValue('')", "status.phase"),
            fires,
            "errs on an object with no `status`",
        ),
    ];
    for (rules, test, wanted) in cases {
        let failures = failures(&rules, &test);
        assert!(failures.contains(wanted), "{wanted}: {failures}");
    }
}

#[test]
fn a_loose_expectation_leaves_room_for_a_precise_one() {
    let third = "- {apiVersion: v1, kind: Pod, metadata: {name: worse}, status: {phase: Failed}}\n";
    let test = format!(
        "objects:{PODS}{third}expect: {{findings: [{{rule: failed}}, {{rule: failed, name: bad}}]}}"
    );
    assert_eq!(failures(RULES, &test), "");
}

#[test]
fn time_passes_between_steps() {
    let test = format!(
        "objects:{PODS}expect: {{findings: [], pending: [rule: failed]}}
steps:
  - {{after: 9m, expect: {{findings: []}}}}
  - {{after: 1m, expect: {{findings: [rule: failed], pending: []}}}}
  - {{delete: [Pod/bad], expect: {{findings: []}}}}"
    );
    assert_eq!(failures(&format!("{RULES}for: 10m"), &test), "");
}

#[test]
fn a_redactions_examples_are_tried() {
    let rules = format!(
        "{RULES}---\n{{kind: Redaction, name: r, pattern: 'LIC-.', hides: [LIC-1, LIC], keeps: [LIC-2]}}"
    );
    let failures = failures(&rules, &expecting("[rule: failed]"));
    assert_eq!(failures.lines().count(), 2, "{failures}");
}

#[test]
fn cluster_text_stays_text_in_junit() {
    let test = expecting("[]").replace("name: bad", r#"name: "</failure>\e&""#);
    let xml = junit(&[report(RULES, &test)]);
    assert!(
        xml.contains(r#"<testsuite name="p" tests="2" failures="1">"#),
        "{xml}"
    );
    assert!(
        xml.contains("&lt;/failure&gt;") && !xml.contains('\x1b'),
        "{xml}"
    );
    assert_eq!(xml.matches("</failure>").count(), 1);
}

#[test]
fn a_step_that_cannot_be_played_keeps_the_failures_before_it() {
    let failures = failures(RULES, &(expecting("[]") + "steps: [apply: true]"));
    for wanted in ["`findings` is not as expected", "step 1: the moment before"] {
        assert!(failures.contains(wanted), "{wanted}: {failures}");
    }
}

#[test]
fn a_timeout_counts_as_a_failure() {
    let rules = "
kind: Action
name: scale
resource: {apiVersion: apps/v1, kind: Deployment}
params: {type: object}
patch: [setInteger: {path: spec.replicas, value: 2, min: 1, max: 9}]
check: never
---
{kind: Check, name: never, succeeds: 'false', timeout: 1m}
";
    let test = |word| {
        let test = format!(
            "objects: [{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: d}}, spec: {{replicas: 1}}}}]
steps: [{{apply: {{action: scale}}, after: 2m, expect: {{check: {word}}}}}]"
        );
        failures(rules, &test)
    };
    assert_eq!([test("failed"), test("timedOut")], ["", ""]);
    assert!(test("succeeded").contains("`check` is not as expected"));
    assert!(test("broken").contains("a check is `pending`"));
}

#[test]
fn a_number_answers_a_query_and_a_namespace_tells_objects_apart() {
    let rules = RULES.replace("when: ", "with: {up: up}\nwhen: up[0].value == 1.0 && ")
        + "---\n{kind: Query, name: up, promql: {template: up}}";
    let test = "objects:
- {apiVersion: v1, kind: Pod, metadata: {namespace: a, name: p}, status: {phase: Failed}}
- {apiVersion: v1, kind: Pod, metadata: {namespace: b, name: p}, status: {phase: Failed}}
answers: {up: 1}
steps:
- {delete: [Pod/a/p], expect: {findings: [{rule: failed, namespace: b}]}}
- {answers: {up: 0}, expect: {findings: []}}";
    assert_eq!(failures(&rules, test), "");
}
