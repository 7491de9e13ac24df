//! `cases`, `commands`, `labels`, `runbook` and `covers`.

use super::*;

const CASES: &str = "---
kind: Diagnosis
name: c
explains: [d]
with: {log: log}
when: object.code != 0
advice: Look closer.
cases:
  - {when: object.code == 1, cause: One, summary: It is one., advice: Mend one.}
  - {when: \"log.exists(it, it.contains('oops'))\", cause: Logged, summary: The log says.}
  - {when: object.code < 3, cause: Few, summary: It is small.}
";

fn with_cases(cases: &str) -> String {
    detection("d", "Pod", "when: 'true'") + &query("log", "logs: {container: \"'app'\"}") + cases
}

fn refusal(rules: &str) -> String {
    let error = compile("p", rules, &PackOptions::unrestricted()).unwrap_err();
    assert!(error.location().is_some(), "{error}");
    error.message().to_owned()
}

#[test]
fn the_first_case_that_holds_counts() {
    let judge = |cases: &str, code: i64, log| {
        let pod = object("Pod", "a/p", json!({"code": code}));
        let reader = Canned {
            log,
            ..Canned::default()
        };
        let report = examine_with(&catalog(&with_cases(cases)), &[pod], &reader);
        let diagnoses = report.findings()[0].diagnoses().iter();
        Vec::from_iter(diagnoses.map(|it| format!("{}: {}", it.cause(), it.advice().unwrap())))
    };
    assert!(
        judge(CASES, 0, Some("oops")).is_empty(),
        "the guard comes first"
    );
    assert_eq!(judge(CASES, 1, Some("oops")), ["One: Mend one."]);
    assert_eq!(judge(CASES, 2, Some("oops")), ["Logged: Look closer."]);
    assert_eq!(
        judge(CASES, 2, None),
        ["Few: Look closer."],
        "a missing log costs only its case"
    );
    assert!(judge(CASES, 3, Some("")).is_empty());
    let with_default = format!("{CASES}cause: Other\nsummary: It is else.");
    assert_eq!(judge(&with_default, 3, Some("")), ["Other: Look closer."]);
}

#[test]
fn an_explanation_shows_each_case_that_was_tried() {
    let catalog = catalog(&with_cases(CASES)).explaining("c").unwrap();
    let verdicts = |code: i64| {
        let report = examine(&catalog, &[object("Pod", "a/p", json!({"code": code}))]);
        Vec::from_iter(
            report
                .explanations()
                .iter()
                .map(|it| it.verdict().to_string()),
        )
    };
    assert_eq!(verdicts(0), ["quiet"]);
    assert_eq!(verdicts(1), ["fired"]);
    assert_eq!(verdicts(2), ["quiet", "skipped", "fired"]);
}

#[test]
fn a_diagnosis_needs_a_cause_that_can_count() {
    let unreachable = CASES.replace("when: object.code == 1, ", "");
    assert!(refusal(&with_cases(&unreachable)).contains("can never count"));
    assert_eq!(
        refusal(&with_cases(&diagnosis("c", "d", ""))),
        "missing field `when`"
    );
    assert_eq!(
        refusal(&with_cases(&format!("{CASES}cause: Other"))),
        "missing field `summary`"
    );
}

#[test]
fn a_hole_takes_nothing_but_a_name() {
    let more = "when: 'true'\nlet: {container: object.?container}\nrunbook: https://acme.example/pods\n\
        labels: {team: shop}\ncommands: ['kubectl logs $name -n $namespace -c $container', 'echo $$HOME $(id)']";
    let catalog = catalog(&detection("d", "Pod", more));
    let finding = |fields| {
        to_json(&examine(&catalog, &[object("Pod", "a/p", fields)]))["findings"][0].clone()
    };

    let good = finding(json!({"container": "app"}));
    assert_eq!(
        good["commands"],
        json!(["kubectl logs p -n a -c app", "echo $HOME $(id)"])
    );
    assert_eq!(good["runbook"], "https://acme.example/pods");
    assert_eq!(good["labels"], json!({"team": "shop"}));
    for bad in ["a; rm -rf /", "$(id)", "--all", "a b", "a\nb", ""] {
        assert_eq!(
            finding(json!({"container": bad}))["commands"],
            json!(["echo $HOME $(id)"])
        );
    }
    assert_eq!(finding(json!({}))["commands"], json!(["echo $HOME $(id)"]));
}

#[test]
fn guidance_is_checked_at_load() {
    for (line, message) in [
        (
            "commands: [kubectl get $thing]",
            "`$thing` is not a variable",
        ),
        ("commands: [\"a\\nb\"]", "a command is one line"),
        (
            "runbook: javascript:alert(1)",
            "a runbook is an http or https URL",
        ),
        ("labels: {team: a b}", "a label's name and value"),
        (
            "symptomOf: {objects: object, reasons: [not ready]}",
            "not one CamelCase word",
        ),
    ] {
        let refusal = refusal(&detection("d", "Pod", &format!("when: 'true'\n{line}")));
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[test]
fn a_fallback_is_quiet_on_a_kind_that_a_pack_covers() {
    let covering = |kind: &str| {
        let manifest = format!(
            "{{apiVersion: celpack.dev/v1, kind: Pack, name: q, version: 1.0.0, description: A test, covers: [{kind}]}}"
        );
        let files = Files::new("q", [("pack.yaml", manifest)]).unwrap();
        Pack::compile(
            &Verified::dangerously_unsigned(files)?,
            &PackOptions::default(),
        )
    };
    let rules = detection("any", "*", "when: 'true'\nfallback: true");
    let findings = |kind| {
        let catalog = link([
            compile("p", &rules, &PackOptions::default()),
            covering(kind),
        ]);
        examine(&catalog, &[object("Widget", "a/w", json!({}))])
            .findings()
            .len()
    };
    assert_eq!(findings("{apiVersion: acme.example/*, kind: Widget}"), 0);
    assert_eq!(findings("{apiVersion: acme.example/*, kind: Gadget}"), 1);
    assert!(covering("{apiVersion: '*', kind: '*'}").is_err());
}
