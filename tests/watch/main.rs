//! The watcher, on a real kube-apiserver.
#![cfg(feature = "cli")]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "tests"
)]

mod harness;
mod links;
mod stalls;
#[path = "../support/mod.rs"]
mod support;

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use celpack::cluster::watch::{Event, Memory};
use serde_json::{Value, json};

use harness::{Observer, Site, config_map};
use support::control_plane::client;
use support::{Run, celpack, repo};

const RULES: &str = "
kind: Detection
name: bad
resource: {apiVersion: v1, kind: ConfigMap}
when: object.?data.?bad.hasValue()
severity: warning
reason: Bad
summary: It says so.
evidence: {bad: object.data.bad}
---
kind: Detection
name: slow
resource: {apiVersion: v1, kind: ConfigMap}
when: object.?data.?slow.hasValue()
for: 2s
severity: warning
reason: Slow
summary: It has said so for a while.
---
kind: Detection
name: expired
resource: {apiVersion: v1, kind: ConfigMap}
when: object.?data.?until.optMap(t, timestamp(t) < now).orValue(false)
severity: warning
reason: Expired
summary: Its time has passed.
---
kind: Query
name: accounts
list: {apiVersion: v1, kind: ServiceAccount, labels: \"{'team': object.data.team}\"}
---
kind: Detection
name: lonely
resource: {apiVersion: v1, kind: ConfigMap}
with: {accounts: accounts}
when: object.?data.?team.hasValue() && accounts.size() == 0
severity: warning
reason: Lonely
summary: Its team has no account.
---
kind: Detection
name: custom
resource: {apiVersion: acme.example/*, kind: '*'}
when: 'true'
severity: info
reason: Custom
summary: It exists.
";

const DEFINITION: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.acme.example}
spec:
  group: acme.example
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
";

fn add_widget(site: &Site) {
    site.plane.apply(DEFINITION);
    site.plane.run(&[
        "wait",
        "--for=condition=Established",
        "crd/widgets.acme.example",
        "--timeout=2m",
    ]);
    site.plane
        .apply("{apiVersion: acme.example/v1, kind: Widget, metadata: {name: w}}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd and kube-apiserver"]
async fn findings_follow_objects_relations_time_catalogs_and_kinds() {
    let site = Site::start(RULES).await;
    let plane = &site.plane;
    plane.apply(&config_map("old", json!({"bad": "1"})));
    let mut observer = Observer::from(site.watcher().await.start());
    observer.expect(&["opened bad old", "synced"]).await;

    plane.apply(&config_map(
        "old",
        json!({"bad": "1", "extra": "no rule reads this yet"}),
    ));
    plane.apply(&config_map(
        "old",
        json!({"bad": "2", "extra": "no rule reads this yet"}),
    ));
    let changed = observer.expect(&["changed bad old"]).await;
    plane.apply(&config_map(
        "old",
        json!({"extra": "no rule reads this yet"}),
    ));
    assert_eq!(observer.expect(&["resolved bad old"]).await, changed);

    plane.apply(&config_map("team", json!({"team": "blue"})));
    observer.expect(&["opened lonely team"]).await;
    plane
        .apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, labels: {team: blue}}}");
    observer.expect(&["resolved lonely team"]).await;
    plane.run(&["label", "serviceaccount", "a", "team=red", "--overwrite"]);
    observer.expect(&["opened lonely team"]).await;
    plane.run(&["delete", "configmap", "team"]);
    observer.expect(&["resolved lonely team"]).await;

    let begun = jiff::Timestamp::now();
    plane.apply(&config_map("wait", json!({"slow": ""})));
    observer.expect(&["opened slow wait"]).await;
    assert!(jiff::Timestamp::now().duration_since(begun).as_secs() >= 2);
    let until = jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() + 3).unwrap();
    plane.apply(&config_map("lease", json!({ "until": until })));
    observer.expect(&["opened expired lease"]).await;

    add_widget(&site);
    observer.expect(&["opened custom w"]).await;
    plane.run(&["delete", "crd", "widgets.acme.example"]);
    observer.expect(&["resolved custom w"]).await;

    // The new rule reads a field that the watcher had dropped, and the others are gone.
    let only_extra = RULES.split("---").next().unwrap().replace("bad", "extra");
    site.replace_rules(&only_extra).await;
    observer
        .expect(&[
            "opened extra old",
            "resolved expired lease",
            "resolved slow wait",
        ])
        .await;
    observer.expect_nothing_more(plane, "extra").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd and kube-apiserver"]
async fn nothing_is_lost_or_repeated_across_restarts_and_a_slow_consumer() {
    let site = Site::start(RULES).await;
    let plane = &site.plane;
    let bad = |name: &str| config_map(name, json!({"bad": "1"}));
    plane.apply(&["stays", "mended", "later"].map(bad).concat());
    add_widget(&site);
    let mut observer = Observer::from(site.watcher().await.start());
    observer
        .expect(&[
            "opened bad stays",
            "opened bad mended",
            "opened bad later",
            "opened custom w",
            "synced",
        ])
        .await;

    // Another kind's write moves the server on, so that it cannot go on from the old position.
    plane.run(&["create", "namespace", "elsewhere"]);
    plane.restart_api_server();
    plane.run(&["delete", "configmap", "mended"]);
    plane.apply(&bad("new"));
    observer
        .ignore_failures()
        .expect(&["resolved bad mended", "opened bad new"])
        .await;
    observer.expect_nothing_more(plane, "bad").await;

    let stored = serde_json::to_string(observer.memory()).unwrap();
    drop(observer);
    plane.run(&["delete", "configmap", "later"]);
    plane.apply(&bad("meanwhile"));
    let resumed = site
        .watcher()
        .await
        .with_memory(serde_json::from_str(&stored).unwrap());
    let mut observer = Observer::from(resumed.start());
    observer
        .expect(&["resolved bad later", "opened bad meanwhile", "synced"])
        .await;

    // More than the watcher will queue, while nobody listens.
    let names: Vec<_> = (0..400).map(|n| format!("many-{n}")).collect();
    let manifests: String = names.iter().map(|name| bad(name)).collect();
    plane
        .kubectl()
        .args(["create", "--validate=false", "-f", "-"])
        .feed(manifests)
        .exits(0);
    let opened: Vec<_> = names
        .iter()
        .map(|name| format!("opened bad {name}"))
        .collect();
    observer
        .expect(&opened.iter().map(String::as_str).collect::<Vec<_>>())
        .await;
    observer.expect_nothing_more(plane, "bad").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd and kube-apiserver"]
async fn a_forbidden_kind_is_a_failure_until_it_is_allowed() {
    let site = Site::start(RULES).await;
    let plane = &site.plane;
    let allow = |kind: &str| {
        plane.run(&[
            "create",
            "clusterrole",
            kind,
            "--verb=list,watch",
            "--resource",
            kind,
        ]);
        plane.run(&[
            "create",
            "clusterrolebinding",
            kind,
            "--clusterrole",
            kind,
            "--serviceaccount=default:reader",
        ]);
    };
    allow("configmaps");
    plane.run(&["create", "serviceaccount", "reader"]);
    plane.apply(
        &(config_map("team", json!({"team": "blue"})) + &config_map("other", json!({"bad": "1"}))),
    );
    let kubeconfig = plane.kubeconfig_of("default", "reader");

    let watcher =
        celpack::cluster::watch::Watcher::new(client(&kubeconfig).await, site.handle.clone());
    let mut observer = Observer::from(watcher.start());
    let Event::Failed(failure) = observer.next().await else {
        panic!("no failure")
    };
    assert!(
        failure.message().contains("serviceaccounts") && failure.message().contains("forbidden"),
        "{failure}"
    );
    observer.expect(&["opened bad other", "synced"]).await;
    allow("serviceaccounts");
    observer.expect(&["opened lonely team"]).await;

    let mut command = celpack();
    command
        .args(["scan", "--cluster", "--watch", "-o", "json", "--pack"])
        .arg(site.pack());
    let mut child = command
        .env("KUBECONFIG", kubeconfig)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut next = || {
        let line: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        json!([line["event"], line["rule"], line["object"]["name"]])
    };
    assert_eq!(
        [next(), next()],
        [
            json!(["opened", "p/bad", "other"]),
            json!(["opened", "p/lonely", "team"])
        ]
    );
    plane.run(&["delete", "configmap", "other"]);
    assert_eq!(next(), json!(["resolved", "p/bad", "other"]));

    drop(lines);
    plane.run(&["delete", "configmap", "team"]);
    assert!(
        child.wait().unwrap().success(),
        "a closed pipe ends the watch quietly"
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd and kube-apiserver"]
async fn a_silence_ends_a_finding_until_it_is_lifted_or_runs_out() {
    let site = Site::start(RULES).await;
    let plane = &site.plane;
    plane.apply(&config_map("noisy", json!({"bad": "1"})));
    let mut observer = Observer::from(site.watcher().await.start());
    observer.expect(&["opened bad noisy", "synced"]).await;
    plane.run(&["annotate", "configmap", "noisy", "celpack.dev/ignore=p/bad"]);
    let Event::Resolved(finding) = observer.next().await else {
        panic!("it was not resolved")
    };
    assert_eq!(finding.ended(), Some(celpack::report::Ending::Silenced));
    plane.run(&["annotate", "configmap", "noisy", "celpack.dev/ignore-"]);
    observer.expect(&["opened bad noisy"]).await;

    // Nothing but the silence's own end makes this watcher look again.
    let until = jiff::Timestamp::now() + std::time::Duration::from_secs(10);
    let silence = json!({"rule": "workloads/evicted", "until": until});
    let config = json!({"packs": [{"builtin": "workloads"}], "silence": [silence]});
    plane.run(&["create", "serviceaccount", "default"]);
    plane.run(&["run", "evicted", "--image=a"]);
    let status = r#"{"status": {"phase": "Failed", "reason": "Evicted"}}"#;
    plane.run(&[
        "patch",
        "pod",
        "evicted",
        "--subresource=status",
        "--type=merge",
        "-p",
        status,
    ]);
    let hour = std::time::Duration::from_secs(3600);
    let config = celpack::Config::from_value(&config).unwrap();
    let (handle, _reloader) = config.follow(hour).await.unwrap();
    let watcher = celpack::cluster::watch::Watcher::new(client(&plane.kubeconfig()).await, handle);
    let mut observer = Observer::from(watcher.with_resync(hour).start());
    while !matches!(observer.next().await, Event::Opened(it) if it.reason() == "Evicted") {}
    assert!(jiff::Timestamp::now() >= until);
}

#[test]
fn a_memory_from_the_first_release_opens_whole() {
    let stored: Value = serde_json::from_slice(
        &std::fs::read(repo("testdata/released/watcher-memory.json")).unwrap(),
    )
    .unwrap();
    let memory: Memory = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!((memory.open_count(), json!(memory)), (1, stored));
}
