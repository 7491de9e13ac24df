//! Files as people save them, and as they get damaged.

use std::fs;

use tempfile::TempDir;

use crate::support::Run;
use crate::{FAILED_POD, Probe, failed_pod, found, tree};

/// What Windows PowerShell's `>` makes of a text.
fn redirected(text: &str) -> Vec<u8> {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_pack_and_a_dump_may_come_from_powershell() {
    let dump = redirected(&format!("{:#}\n", failed_pod("a", "é😀")));
    let outcome = Probe::new(redirected(FAILED_POD))
        .scan()
        .arg("-")
        .feed(dump);
    assert_eq!(found(&outcome.exits(1).json()), [("a", "é😀")]);
}

#[test]
fn a_bad_document_is_an_error_beside_the_other_findings() {
    let directory = TempDir::new().unwrap();
    let lines = format!(
        "{}\n{{\"token\": \"hunter2\n{}\n",
        failed_pod("a", "x"),
        failed_pod("b", "y")
    );
    fs::write(directory.path().join("pods.jsonl"), lines).unwrap();

    let outcome = Probe::new(FAILED_POD)
        .scan()
        .arg(directory.path())
        .run()
        .exits(1);
    let report = outcome.json();
    assert_eq!(found(&report), [("a", "x"), ("b", "y")]);
    let message = report["errors"][0]["message"].as_str().unwrap();
    assert!(
        message.contains("pods.jsonl:2:") && message.contains("cut short"),
        "{message}"
    );
    assert!(!outcome.stdout.contains("hunter2"));
}

#[test]
fn only_readable_input_can_pass_as_clean() {
    let probe = Probe::new(FAILED_POD);
    let cases = [
        ("apiVersion: v1\nitems: []\nkind: List\n", 0),
        ("", 2),
        ("NAME   READY\nweb    1/1\n", 2),
        ("apiVersion: v1\nkind: [\n", 4),
        (r#"{"apiVersion":"v1","kind":"Status","code":403}"#, 4),
    ];
    for (input, status) in cases {
        probe.scan().arg("-").feed(input).exits(status);
    }
    let missing = probe.scan().arg("missing.yaml").run().exits(2);
    assert!(missing.stderr.contains("cannot read missing.yaml"));
}

#[test]
fn a_file_keeps_its_first_errors_with_their_places_and_counts_the_rest() {
    let lines = format!(
        "{}\n{}",
        failed_pod("a", "x"),
        "{\"level\":1}\n".repeat(20_000)
    );
    let root = tree([("db-password.json", lines)]);
    let probe = Probe::new(FAILED_POD);
    let report = probe
        .scan()
        .current_dir(root.path())
        .arg("db-password.json")
        .run()
        .json();
    assert_eq!(found(&report), [("a", "x")]);
    let errors = report["errors"].as_array().unwrap();
    assert_eq!(errors.len(), 11);
    assert_eq!(
        errors[0]["message"],
        "db-password.json:2:1: the object has no `apiVersion`"
    );
    assert_eq!(errors[10]["message"], "db-password.json: 19990 more errors");
}

#[test]
fn a_namespace_that_matches_nothing_is_an_error() {
    let probe = Probe::new(FAILED_POD);
    let empty = r#"{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "empty"}}"#;
    let objects = format!("{}\n{empty}\n", failed_pod("a", "x"));
    for (name, status) in [("default", 1), ("empty", 0), ("defualt", 2)] {
        let outcome = probe.scan().args(["-n", name]).feed(&objects).exits(status);
        assert_eq!(outcome.stderr.contains(name), status == 2);
    }
}
