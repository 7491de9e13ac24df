//! What `scan` reads, and what it hides, through the binary.
#![cfg(feature = "cli")]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "tests"
)]

mod bundles;
mod files;
mod helm;
mod kubectl;
mod logs;
mod redaction;
mod services;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const MANIFEST: &str = "\
apiVersion: celpack.dev/v1
kind: Pack
name: probe
version: 1.0.0
description: Reports what it is given.
";

const FAILED_POD: &str = "\
kind: Detection
name: failed
resource: {apiVersion: v1, kind: Pod}
when: object.?status.?phase.orValue('') == 'Failed'
severity: warning
reason: Failed
summary: The pod has failed.
evidence:
  message: object.status.message
";

/// Reports each Pod with the last line of its previous log and of its current one.
const LAST_WORDS: &str = "\
kind: Query
name: previous
logs: {previous: true, tailLines: 1}
---
kind: Query
name: current
logs: {tailLines: 1}
---
kind: Detection
name: last-words
resource: {apiVersion: v1, kind: Pod}
with: {previous: previous, current: current}
when: size(current) > 0
severity: warning
reason: Spoke
summary: The pod wrote a log.
evidence:
  message: previous.join() + '/' + current.join()
";

/// A pack in a temporary directory.
struct Probe(TempDir);

impl Probe {
    fn new(rules: impl AsRef<[u8]>) -> Self {
        let directory = TempDir::new().unwrap();
        fs::write(directory.path().join("pack.yaml"), MANIFEST).unwrap();
        fs::write(directory.path().join("rules.yml"), rules).unwrap();
        Self(directory)
    }

    fn scan(&self) -> Command {
        let mut command = support::celpack();
        command
            .args(["scan", "-o", "json", "--pack"])
            .arg(self.0.path());
        command
    }
}

/// A temporary directory with these files.
fn tree<'p>(files: impl IntoIterator<Item = (&'p str, impl AsRef<[u8]>)>) -> TempDir {
    let root = TempDir::new().unwrap();
    for (path, bytes) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    root
}

fn failed_pod(name: &str, message: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "default"},
        "status": {"phase": "Failed", "message": message},
    })
}

/// The name and the message of each finding.
fn found(report: &Value) -> Vec<(&str, &str)> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .map(|finding| (&finding["object"]["name"], &finding["evidence"]["message"]))
        .map(|(name, message)| (name.as_str().unwrap(), message.as_str().unwrap()))
        .collect()
}
