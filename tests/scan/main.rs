//! `scan`, `inspect` and `test`, as a user runs them.
#![cfg(feature = "cli")]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "tests"
)]

mod asking;
mod incident;
mod reading;
#[path = "../support/mod.rs"]
mod support;
mod watching;

use std::process::Command;

use serde_json::json;

use support::{Run, celpack, repo};

const CONFIG: &str = "testdata/demo/celpack.yaml";

fn demo() -> Command {
    let mut command = celpack();
    command.env_remove("COLUMNS").args([
        "scan",
        "--config",
        CONFIG,
        "--now",
        "2026-01-01T00:00:00Z",
        "testdata/demo/cluster.yaml",
    ]);
    command
}

fn evicted(name: &str, message: &str) -> String {
    let status = json!({"phase": "Failed", "reason": "Evicted", "message": message});
    format!(
        "{}\n",
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "status": status})
    )
}

#[test]
fn the_readme_shows_what_its_command_prints() {
    let readme = std::fs::read_to_string(repo("README.md")).unwrap();
    let joined = readme.replace("\\\n", "");
    let command = joined
        .lines()
        .find(|line| line.starts_with("cargo run"))
        .unwrap();
    let arguments = command.split_once(" -- ").unwrap().1.split_whitespace();
    let printed = celpack()
        .env_remove("COLUMNS")
        .args(arguments)
        .run()
        .exits(0)
        .stdout;

    let shown = readme
        .split("```text\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    for part in shown.split("…\n") {
        assert!(printed.contains(part), "{part}\nis not in\n{printed}");
    }
}

#[test]
fn the_report_is_the_same_in_every_format_and_on_any_number_of_threads() {
    let report = demo().args(["-o", "json"]).run().exits(1).json();
    let problems = report["problems"].as_array().unwrap().iter();
    let problems: Vec<_> = problems
        .map(|it| {
            json!([
                it["subject"]["name"],
                it["findings"].as_array().unwrap().len()
            ])
        })
        .collect();
    assert_eq!(
        json!(problems),
        json!([["web", 7], ["internal-ca", 3], ["orders", 1]])
    );

    assert_eq!(
        demo().args(["-o", "json", "--jobs", "1"]).run().json(),
        report
    );
    let yaml = demo().args(["-o", "yaml"]).run().exits(1).stdout;
    assert_eq!(
        serde_saphyr::from_str::<serde_json::Value>(&yaml).unwrap(),
        report
    );
}

#[test]
fn the_exit_status_tells_findings_from_blindness_from_bad_input() {
    let healthy = "{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {\"name\": \"a\"}}\n";
    let (broken, garbled) = (evicted("b", ""), "{\"apiVersion\": \"v1\", \"kind\": 7}\n");
    let cases = [
        (healthy.to_owned(), "warning", 0),
        (broken.clone(), "warning", 1),
        (broken.clone(), "critical", 0),
        (broken.clone() + garbled, "warning", 1),
        (broken.clone() + garbled, "never", 4),
        (healthy.to_owned() + garbled, "warning", 4),
        (String::new(), "warning", 2),
        (broken, "grave", 2),
    ];
    for (input, least, status) in cases {
        celpack()
            .args(["scan", "-", "--fail-on", least])
            .feed(input)
            .exits(status);
    }
}

#[test]
fn a_changed_pack_is_refused_before_anything_is_scanned() {
    let copy = tempfile::tempdir().unwrap();
    Command::new("cp")
        .arg("-r")
        .arg(repo("testdata/demo"))
        .arg(copy.path())
        .run()
        .exits(0);
    let rules = copy.path().join("demo/acme-queue/rules.yaml");
    std::fs::write(
        &rules,
        std::fs::read_to_string(&rules)
            .unwrap()
            .replace("max: 20", "max: 2000"),
    )
    .unwrap();

    let mut scan = celpack();
    let outcome = scan
        .args(["scan", "-", "--config"])
        .arg(copy.path().join("demo/celpack.yaml"))
        .feed(evicted("a", ""))
        .exits(3);
    assert!(
        outcome.stdout.is_empty() && outcome.stderr.contains("rules.yaml"),
        "{outcome:?}"
    );
}

#[test]
fn cluster_text_cannot_reach_the_terminal_as_control() {
    let hostile = "\x1b[2J\u{9b}31m\r\n\u{202e}critical";
    for flags in [
        &["-o", "table"][..],
        &["-o", "wide"],
        &["-o", "markdown"],
        &["-o", "json"],
        &["-o", "yaml"],
        &["--explain", "evicted"],
    ] {
        let mut scan = celpack();
        scan.env("CLICOLOR_FORCE", "1")
            .args(["scan", "-"])
            .args(flags);
        let printed = scan.feed(evicted(hostile, hostile)).exits(1).stdout;
        assert!(
            !printed.contains(['\u{9b}', '\r', '\u{202e}']) && !printed.contains("\x1b[2J"),
            "{printed:?}"
        );
    }
    let report = celpack()
        .args(["scan", "-", "-o", "json"])
        .feed(evicted("a", hostile))
        .json();
    assert_eq!(report["findings"][0]["evidence"]["message"], hostile);
}

#[test]
fn colour_is_for_terminals() {
    assert!(!demo().run().stdout.contains('\x1b'));
    assert!(
        demo()
            .env("CLICOLOR_FORCE", "1")
            .env_remove("NO_COLOR")
            .run()
            .stdout
            .contains("\x1b[1m")
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let scan = format!("scan --config {CONFIG} testdata/demo/cluster.yaml");
    for (arguments, status) in [
        (scan.as_str(), 1),
        (&format!("{scan} -o json"), 1),
        (&format!("{scan} --explain backlog"), 1),
        (&format!("verify --config {CONFIG}"), 0),
        (&format!("inspect --config {CONFIG}"), 0),
        (
            &format!("policy --config {CONFIG} --service-account a:b"),
            0,
        ),
        ("test testdata/demo/acme-queue", 0),
        ("lint testdata/demo/acme-queue", 0),
        ("eval 1+1", 0),
        ("schema pack", 0),
        ("completions bash", 0),
        ("--help", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = celpack()
            .args(arguments.split(' '))
            .stdout(writer)
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            (output.status.code(), &*said),
            (Some(status), ""),
            "{arguments}"
        );
    }
}

#[test]
fn explain_shows_the_value_of_each_part() {
    let printed = demo().args(["--explain", "backlog"]).run().exits(1).stdout;
    for line in [
        "Queue shop/orders: acme-queue/backlog fired",
        "object.?status.?waiting  => 48210",
        "settings.backlog  => 10000",
    ] {
        assert!(printed.contains(line), "{printed}");
    }
    let unknown = demo().args(["--explain", "backlgo"]).run().exits(2);
    assert!(
        unknown.stderr.contains("did you mean `backlog`?"),
        "{unknown:?}"
    );
}

#[test]
fn inspect_shows_what_a_pack_reads_and_changes() {
    let inspection = celpack()
        .args(["inspect", "--config", CONFIG, "-o", "json"])
        .run()
        .exits(0)
        .json();
    let pack = &inspection["packs"][0];
    assert_eq!(
        (&pack["name"], &pack["signers"]),
        (&json!("acme-queue"), &json!(["acme"]))
    );
    assert!(
        pack["reads"][0]["fields"]
            .as_array()
            .unwrap()
            .contains(&json!("status.lastError"))
    );
    assert_eq!(
        (
            &pack["actions"][0]["granted"],
            &pack["actions"][0]["changes"][0]["path"]
        ),
        (&json!(true), &json!("spec.consumers"))
    );

    let printed = celpack()
        .args(["inspect", "--config", CONFIG])
        .run()
        .exits(0)
        .stdout;
    assert!(
        printed.contains("logs (not granted)")
            && printed.contains("workloads/restart (not granted)"),
        "{printed}"
    );
}

#[test]
fn test_writes_junit_beside_its_report() {
    let directory = tempfile::tempdir().unwrap();
    let junit = directory.path().join("junit.xml");
    let outcome = celpack()
        .args(["test", "testdata/demo/acme-queue", "--junit"])
        .arg(&junit)
        .run()
        .exits(0);
    assert!(
        outcome.stdout.ends_with("acme-queue: 3 passed, 0 failed\n"),
        "{outcome:?}"
    );
    assert!(
        std::fs::read_to_string(junit)
            .unwrap()
            .contains(r#"tests="3" failures="0""#)
    );
}
