//! Opens what released versions wrote, and refuses what only a later one could.
#![cfg(all(feature = "cli", unix))]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "tests"
)]

#[path = "../support/mod.rs"]
mod support;

mod second;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use support::{Outcome, Run};

const FROZEN: &str = "sha256:5b0ef9f2e82ededff0f5c928b1dd6016c0988354068f41a457f68344bd02b574";
const CACHED: &str = "sha256:5b3678a8f0cdadba27eaf2959db8724a828057aa782d139bb31d87437ca65aca";
const EXPORTED: &str = "sha256:536c7901c67ead2c92dd7fed1e0de727ae2eb8f78b00cefd129a350ef2d7e38f";

/// A copy of the files, so that nothing can rewrite them.
struct Released(tempfile::TempDir);

impl Released {
    fn new() -> Self {
        let copy = tempfile::tempdir().unwrap();
        let mut cp = Command::new("cp");
        cp.arg("-R").arg(support::repo("testdata/released/."));
        cp.arg(copy.path()).run().exits(0);
        Self(copy)
    }

    fn edited(path: &str, edit: impl Fn(&str) -> String) -> Self {
        let released = Self::new();
        let path = released.0.path().join(path);
        fs::write(&path, edit(&fs::read_to_string(&path).unwrap())).unwrap();
        released
    }

    fn run(&self, arguments: &str) -> Outcome {
        let mut celpack = support::celpack();
        celpack.current_dir(self.0.path());
        celpack.args(arguments.split(' ')).run()
    }
}

fn each(list: &Value, describe: impl Fn(&Value) -> Value) -> Vec<Value> {
    list.as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn the_volume_the_cache_and_the_layout_verify_with_no_registry() {
    let report = Released::new()
        .run("verify --config celpack.yaml -o json")
        .exits(0)
        .json();
    let packs = each(&report["packs"], |it| {
        json!([it["name"], it["contentDigest"], it["signers"]])
    });
    let expected = [
        ("frozen", FROZEN),
        ("cached", CACHED),
        ("exported", EXPORTED),
    ];
    assert_eq!(
        packs[..3],
        expected.map(|(name, digest)| json!([name, digest, ["first", "second"]]))
    );
    assert_eq!(packs[3][0], "workloads");
}

#[test]
fn the_packs_mean_what_they_did() {
    let released = Released::edited("celpack.yaml", |config| {
        let (before, rest) = config.split_once("prometheus:\n").unwrap();
        format!(
            "{before}execution:{}",
            rest.split_once("execution:").unwrap().1
        )
    });
    let scan =
        "scan --config celpack.yaml frozen/fixtures --complete --now 2026-01-01T00:00:00Z -o json";
    let report = released.run(scan).exits(1).json();
    let mut found = each(&report["findings"], |it| {
        json!([it["rule"], it["object"]["name"], it["evidence"]])
    });
    // Built-in packs may change.
    found.retain(|it| !it[0].as_str().unwrap().starts_with("workloads/"));
    assert_eq!(
        found,
        [
            json!(["frozen/failed", "worker", {"events": 0, "hasAccount": false, "queue": "busy"}]),
            json!(["frozen/backlog", "busy", {"note": "licence [REDACTED]", "waiting": 5000, "workers": 1}]),
            json!(["cached/running", "other", {}]),
            json!(["exported/running", "other", {}]),
        ]
    );

    let mut findings = report["findings"].as_array().unwrap().iter();
    let backlog = findings.find(|it| it["rule"] == "frozen/backlog").unwrap();
    // A watcher's memory, and whoever stores findings, knows them by this.
    assert_eq!(backlog["id"], "e230341bf0affa6f64a2761f89d083ca");
    let plan = &backlog["diagnoses"][0]["plan"];
    let changes = each(&plan["changes"], |it| it["new"].clone());
    assert_eq!(
        json!(changes),
        json!([4, "256Mi", false, "eager", "2026-01-01T00:00:00Z"])
    );
    assert_eq!(plan["needsApproval"], true);
}

#[test]
fn the_pack_passes_its_own_tests_and_builds_to_the_same_digest() {
    let released = Released::new();
    let tested = released.run("test frozen").exits(0).stdout;
    assert!(tested.contains("a-small-queue-grows"), "{tested}");
    assert!(
        released
            .run("build frozen")
            .exits(0)
            .stdout
            .contains(FROZEN)
    );
}

#[test]
fn a_later_format_is_refused_as_such() {
    let later = |text: &str| format!("novelty: 1\n{}", text.replace("dev/v1", "dev/v2"));
    let marker = |text: &str| text.replace("1.0.0", "2.0.0");
    let verify = "verify --config celpack.yaml";
    for (released, arguments, message) in [
        (
            Released::edited("celpack.yaml", later),
            verify,
            "reads format v1, not v2",
        ),
        (
            Released::edited("frozen/pack.yaml", later),
            "verify --pack frozen",
            "reads format v1, not v2",
        ),
        (
            Released::edited("layout/oci-layout", marker),
            verify,
            "of version 1, not 2.0.0",
        ),
    ] {
        let said = released.run(arguments).exits(2).stderr;
        assert!(
            said.contains(message) && said.contains("upgrade celpack"),
            "{said}"
        );
    }
}
