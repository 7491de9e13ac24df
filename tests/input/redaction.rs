//! Secrets in evidence are hidden without the rule asking.

use crate::support::Run;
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
