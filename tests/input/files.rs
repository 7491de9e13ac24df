//! Files as people save them, and as they get damaged.

use std::fs;

use tempfile::TempDir;

use crate::support::Run;
use crate::{FAILED_POD, Probe, failed_pod, found};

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
