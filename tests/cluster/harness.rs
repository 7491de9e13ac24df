//! Packs, scans and the reading of their reports.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use celpack::catalog::Catalog;
use celpack::cluster::watch::{Event, Events};
use celpack::config::Config;
use futures_util::StreamExt;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Outcome, celpack};

/// `celpack`, with no way to find a cluster or a proxy but those that the test gives it.
pub(crate) fn isolated() -> Command {
    let mut command = celpack();
    command.env_clear().env("HOME", "/nonexistent");
    command
}

/// `celpack scan --cluster`, with a JSON report.
pub(crate) fn scan(kubeconfig: &Path) -> Command {
    let mut command = isolated();
    command.env("KUBECONFIG", kubeconfig);
    command.args(["scan", "--cluster", "-o", "json"]);
    command
}

/// A pack named `t`.
pub(crate) struct Pack(TempDir);

impl Pack {
    pub(crate) fn new(documents: &[&str]) -> Self {
        let pack = Self(TempDir::new().unwrap());
        let manifest =
            "{apiVersion: celpack.dev/v1, kind: Pack, name: t, version: 1.0.0, description: Test.}";
        fs::write(pack.path().join("pack.yaml"), manifest).unwrap();
        fs::write(pack.path().join("rules.yaml"), documents.join("\n---\n")).unwrap();
        pack
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn config(&self) -> Config {
        Config::dangerously_unsigned([self.path()])
    }

    pub(crate) fn catalog(&self) -> Catalog {
        self.config().load_blocking().unwrap()
    }

    /// A scan with this pack alone.
    pub(crate) fn scan(&self, kubeconfig: &Path) -> Command {
        let mut command = scan(kubeconfig);
        command.arg("--pack").arg(self.path());
        command
    }
}

/// A detection on `resource`, such as `v1 Pod`, with further keys in `body`.
pub(crate) fn detection(name: &str, resource: &str, body: &str) -> String {
    let (api_version, kind) = resource.split_once(' ').unwrap();
    format!(
        "kind: Detection\nname: {name}\nresource: {{apiVersion: '{api_version}', kind: '{kind}'}}\n\
         severity: warning\nreason: Test\nsummary: A test.\n{body}"
    )
}

/// A detection of the objects that have the label `broken`.
pub(crate) fn marked(name: &str, resource: &str) -> String {
    let when = "when: object.metadata.?labels.?broken.hasValue()";
    detection(name, resource, when)
}

/// Finds marked Pods, and Services with no Pods. The second would take blindness for absence.
pub(crate) fn pods_and_services() -> Pack {
    Pack::new(&[
        "kind: Query\nname: pods\nlist: {apiVersion: v1, kind: Pod, labels: object.spec.selector, \
         where: '!candidate.?status.?reason.hasValue()'}",
        &marked("pod", "v1 Pod"),
        &marked("service", "v1 Service"),
        &detection(
            "no-pods",
            "v1 Service",
            "with: {pods: pods}\nwhen: has(object.spec.selector) && pods.size() == 0",
        ),
    ])
}

pub(crate) fn entries<'r>(report: &'r Value, section: &str) -> &'r [Value] {
    report[section].as_array().map_or(&[], Vec::as_slice)
}

/// Each finding as `rule name`, sorted.
pub(crate) fn found(report: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {}", text(&it["rule"]), text(&it["object"]["name"]));
    let mut lines = Vec::from_iter(entries(report, "findings").iter().map(line));
    lines.sort();
    lines
}

#[track_caller]
pub(crate) fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("not text: {value}"))
}

#[track_caller]
pub(crate) fn assert_no_errors(report: &Value) {
    assert!(entries(report, "errors").is_empty(), "{report:#}");
}

/// Asserts that there is exactly one error, and that it says `part`.
#[track_caller]
pub(crate) fn assert_one_error(report: &Value, part: &str) {
    let errors = entries(report, "errors");
    let is_it = |error: &Value| text(&error["message"]).contains(part);
    assert!(matches!(errors, [it] if is_it(it)), "{part}: {errors:#?}");
}

#[track_caller]
pub(crate) fn assert_hidden(outcome: &Outcome, secret: &str) {
    let is_shown = outcome.stdout.contains(secret) || outcome.stderr.contains(secret);
    assert!(!is_shown, "{outcome:?}");
}

pub(crate) async fn next(events: &mut Events) -> Event {
    let next = tokio::time::timeout(Duration::from_mins(2), events.next());
    next.await.expect("no event came").unwrap()
}

/// Writes a config with these keys.
pub(crate) fn config(dir: &Path, keys: &str) -> PathBuf {
    let path = dir.join("celpack.yaml");
    let text = format!("apiVersion: celpack.dev/v1\nkind: Config\n{keys}");
    fs::write(&path, text).unwrap();
    path
}

/// A server process, stopped when dropped.
pub(crate) struct Daemon(Child);

impl Daemon {
    pub(crate) fn start(command: &mut Command) -> Self {
        command.stdin(Stdio::null());
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Self(
            command
                .spawn()
                .unwrap_or_else(|e| panic!("{command:?}: {e}")),
        )
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

/// curl, failing on an error status, with no proxy.
pub(crate) fn curl(url: &str) -> Command {
    let mut command = Command::new("curl");
    command.args(["--silent", "--show-error", "--fail", "--noproxy", "*", url]);
    command
}
