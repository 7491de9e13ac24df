//! `celpack plugin check` finds each fault, and blames nothing else.

use std::process::Command;

use crate::harness::{Authority, Faulty, Server, free_address, python};
use crate::support::{Run, celpack};

fn check(address: &str) -> Command {
    let mut command = celpack();
    command.args([
        "plugin",
        "check",
        address,
        "--operation",
        "rebalance",
        "-o",
        "json",
    ]);
    command
}

#[track_caller]
fn failures(command: &mut Command) -> Vec<String> {
    let outcome = command.run();
    let report = outcome.json();
    let checks = report["checks"].as_array().unwrap().iter();
    let failed = checks.filter(|check| check["outcome"] == "failed");
    let names = Vec::from_iter(failed.map(|check| check["name"].as_str().unwrap().to_owned()));
    outcome.exits(i32::from(!names.is_empty()));
    names
}

#[test]
#[ignore = "needs Python with grpcio-tools"]
fn each_fault_fails_its_own_check() {
    const BEFORE: &str = "hooks: before failover gets a valid verdict";
    const AFTER: &str = "hooks: after failover gets a valid verdict";
    const PROGRESS: &str = "operations: it makes progress and succeeds";
    const SCHEMA: &[&str] = &[
        "operations: rebalance has a valid schema",
        "operations: it starts",
    ];
    let cases: &[(&str, &[&str])] = &[
        ("none", &[]),
        ("no-Identity", &["identity: the description is valid"]),
        ("bad-name", &["identity: the description is valid"]),
        ("many-hooks", &["identity: the description is valid"]),
        ("many-operations", &["identity: the description is valid"]),
        ("remote-schema", SCHEMA),
        ("exponential-schema", SCHEMA),
        ("not-ready", &["identity: the plugin is ready"]),
        ("no-verdict", &[BEFORE, AFTER]),
        ("huge", &[BEFORE, AFTER]),
        ("veto", &[AFTER]),
        ("any-hook", &["hooks: an undeclared hook is refused"]),
        (
            "wrong-code",
            &[
                "operations: Get refuses an unknown key",
                "operations: Cancel refuses an unknown key",
            ],
        ),
        ("any-type", &["operations: an undeclared type is refused"]),
        (
            "any-params",
            &["operations: rebalance refuses malformed parameters"],
        ),
        ("any-key", &["operations: a malformed key is refused"]),
        ("duplicates", &["operations: a repeated key starts nothing"]),
        (
            "no-conflict",
            &["operations: the key is refused for another request"],
        ),
        ("forgets", &[PROGRESS]),
        ("regresses", &[PROGRESS]),
        ("cancels-late", &["operations: its end is final"]),
        (
            "bad-cause",
            &["diagnoses: an unknown finding gets a valid answer"],
        ),
        (
            "ungranted",
            &["diagnoses: an unknown finding gets a valid answer"],
        ),
        (
            "no-Notifications",
            &[
                "notifications: a finding is accepted",
                "notifications: a repeated key is accepted",
            ],
        ),
    ];
    for (fault, expected) in cases {
        let plugin = Faulty::start("faulty", &[fault]);
        assert_eq!(failures(&mut check(&plugin.address)), *expected, "{fault}");
    }
}

#[test]
#[ignore = "needs Python with grpcio-tools"]
fn an_ignored_cancellation_is_found() {
    let [sound, deaf] = ["none", "ignores-cancel"].map(|fault| Faulty::start("faulty", &[fault]));
    assert!(failures(check(&sound.address).arg("--cancel")).is_empty());
    let failed = failures(check(&deaf.address).arg("--cancel"));
    assert_eq!(failed, ["operations: it stops when it is cancelled"]);
}

#[test]
#[ignore = "needs Python with grpcio-tools, and openssl"]
fn a_server_that_lets_anyone_in_is_found() {
    let authority = Authority::new();
    for (fault, why) in [
        ("none", Some("Describe was not refused, and gave an answer")),
        (
            "trips-on-strangers",
            Some("Describe was not refused, and gave Internal"),
        ),
        ("guards-identity", Some("Hooks/Call was not refused")),
        ("dies-on-strangers", Some("no longer answers")),
        ("guards-all", None),
    ] {
        let (mut server, address) = (python("tests/plugins/faulty.py"), free_address());
        server.current_dir(authority.path(""));
        server.args(["faulty", &address, "log", "any-client", fault]);
        let _server = Server::start(&mut server, &address);

        let mut command = check(&address);
        command.args(["--server-name", Authority::SERVER_NAME, "--tls"]);
        let outcome = command.arg(authority.path("client")).run();
        let check = &outcome.exits(why.is_some().into()).json()["checks"][2];
        assert_eq!(
            check["name"],
            "identity: a client with no certificate is refused"
        );
        assert_eq!(check["outcome"], why.map_or("passed", |_| "failed"));
        assert!(
            why.is_none_or(|why| check.to_string().contains(why)),
            "{check}"
        );
    }
}

#[test]
fn an_absent_server_is_incomplete_and_a_malformed_address_is_bad_usage() {
    let dir = tempfile::tempdir().unwrap();
    let absent = check(&format!("unix:{}/absent", dir.path().display()))
        .run()
        .exits(4);
    assert!(absent.stderr.contains("cannot reach unix:"), "{absent:?}");
    assert!(check("no-port").run().exits(2).stderr.contains("HOST:PORT"));
}
