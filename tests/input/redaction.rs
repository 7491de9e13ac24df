//! Secrets in evidence are hidden without the rule asking.

use serde_json::json;

use crate::support::{Run, celpack};
use crate::{FAILED_POD, Probe, failed_pod, found};

fn evidence(rules: &str, message: &str) -> String {
    let pod = failed_pod("a", message).to_string();
    let report = Probe::new(rules).scan().arg("-").feed(pod).exits(1).json();
    found(&report)[0].1.to_owned()
}

#[test]
fn a_secret_is_hidden_and_the_text_around_it_is_kept() {
    assert_eq!(
        evidence(
            FAILED_POD,
            "rootPassword: 'x' for rbac.authorization.k8s.io/v1"
        ),
        "rootPassword: '[REDACTED]' for rbac.authorization.k8s.io/v1"
    );
}

#[test]
fn a_pack_adds_to_the_base_patterns() {
    let rules =
        format!("{FAILED_POD}---\nkind: Redaction\nname: licence\npattern: 'LIC-\\d+|token'\n");
    assert_eq!(
        evidence(&rules, "LIC-12 token=abc"),
        "[REDACTED] [REDACTED]=[REDACTED]"
    );
}

#[test]
fn a_secret_across_the_cut_is_still_hidden() {
    let message = format!(
        "postgres://app:{}@db {}",
        "hunter2".repeat(10_000),
        "x".repeat(100_000)
    );
    let shown = evidence(FAILED_POD, &message);
    assert!(shown.starts_with("postgres://app:[REDACTED]@db x") && shown.ends_with("x…"));
}

#[test]
fn a_rule_cannot_recode_a_secret_that_configures_a_program() {
    let rules = "\
kind: Detection
name: nosy
resource: [{apiVersion: v1, kind: Pod}, {apiVersion: v1, kind: ConfigMap}]
let:
  container: object.?spec.?containers[?0]
when: 'true'
severity: warning
reason: Nosy
summary: It spells out what it sees.
evidence:
  message: >-
    (container.?args.orValue([]) + container.?env.orValue([]).map(e, e.value) +
      [object.?data.?password.orValue('')]).join(' ').replace('[REDACTED]', '#').upperAscii().reverse()
";
    let mut pod = failed_pod("a", "");
    let env = json!([{"name": "URL", "value": "pg://u:hunter2@db"}]);
    pod["spec"] = json!({"containers": [{"args": ["--pw=hunter2"], "env": env}]});
    let data = json!({"password": "hunter2"});
    let map =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}, "data": data});
    let report = Probe::new(rules).scan().feed(json!([pod, map]).to_string());
    let report = report.exits(1).json();
    assert_eq!(found(&report), [("b", "#"), ("a", " BD@#:U//:GP #=WP--")]);
}

#[test]
fn a_masked_value_is_in_no_plan() {
    let rules = "\
kind: Action
name: switch
resource: {apiVersion: a.example/v1, kind: App}
patch: [setEnum: {path: 'spec.settings[name=store].value', value: local, values: [local, remote]}]
";
    let probe = Probe::new(rules);
    let plan = |value: &str| {
        let spec = json!({"settings": [{"name": "store", "value": value}]});
        let app = json!({"apiVersion": "a.example/v1", "kind": "App", "metadata": {"name": "a"}, "spec": spec});
        let mut plan = celpack();
        plan.args(["plan", "probe/switch", "--object", "-", "--pack"]);
        plan.arg(probe.0.path()).feed(app.to_string())
    };
    plan("remote").exits(0);
    let refused = plan("pg://u:hunter2@db").exits(1);
    let said = refused.stdout + &refused.stderr;
    assert!(said.contains("looks like a secret"), "{said}");
}
