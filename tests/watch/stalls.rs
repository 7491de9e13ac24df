//! Nothing that is slow or greedy holds up the rest.

use std::sync::Arc;
use std::time::Duration;

use celpack::cluster::api::Cluster;
use celpack::cluster::watch::{Event, Watcher};
use celpack::query::{Answer, MetricsRequest, Reader, Sample};
use serde_json::json;
use tokio::sync::Semaphore;

use crate::harness::{Observer, Site, config_map};
use crate::support::control_plane::client;

const BAD: &str = "
kind: Detection
name: bad
resource: {apiVersion: v1, kind: ConfigMap}
when: object.?data.?bad.hasValue()
severity: warning
reason: Bad
summary: It says so.
";

const MEASURED: &str = "---
kind: Query
name: load
promql: {template: load}
---
kind: Diagnosis
name: loaded
explains: [bad]
with: {load: load}
when: has(object.data.measured) && load.size() > 0
cause: Loaded
summary: It is under load.
";

/// A source that answers one query for each permit, and otherwise hangs.
struct Gated(Arc<Semaphore>);

impl Reader for Gated {
    async fn metrics(&self, _: &MetricsRequest) -> Answer<Vec<Sample>> {
        self.0.acquire().await.unwrap().forget();
        Answer::Found(vec![Sample::new([("job".to_owned(), "a".to_owned())], 1.0)])
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd and kube-apiserver"]
async fn a_finding_opens_without_an_answer_that_hangs_and_changes_later() {
    let site = Site::start(&format!("{BAD}{MEASURED}")).await;
    let gate = Arc::new(Semaphore::new(0));
    let watcher = site.watcher().await.with_reader(Gated(Arc::clone(&gate)));
    site.plane
        .apply(&config_map("web", json!({"bad": "", "measured": ""})));
    let mut observer = Observer::from(watcher.with_resync(Duration::from_hours(1)).start());
    observer.expect(&["opened bad web", "synced"]).await;
    observer.expect_nothing_more(&site.plane, "bad").await;

    gate.add_permits(1);
    let Event::Changed(finding) = observer.next().await else {
        panic!("it did not change");
    };
    assert_eq!(finding.diagnoses()[0].cause(), "Loaded");

    // A new catalog asks again, and the last answer serves while that hangs.
    site.replace_rules(&format!("{BAD}{MEASURED}# The same rules."))
        .await;
    let Event::Changed(finding) = observer.next().await else {
        panic!("its pack's digest did not change");
    };
    assert_eq!(finding.diagnoses()[0].cause(), "Loaded");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd and kube-apiserver"]
async fn a_frozen_api_server_is_reported_and_does_not_hold_up_an_edit() {
    let site = Site::start(BAD).await;
    site.plane.apply(&config_map("web", json!({"bad": ""})));
    let cluster =
        Cluster::new(client(&site.plane.kubeconfig()).await).with_timeout(Duration::from_secs(8));
    let mut observer = Observer::from(Watcher::new(cluster, site.handle.clone()).start());
    observer.expect(&["opened bad web", "synced"]).await;

    site.plane.signal_api_server("STOP");
    let told = observer.next().await;
    // The new rule reads a field that has to be listed, which the server will not do.
    site.replace_rules(&BAD.replace("bad", "other")).await;
    let edited = observer.next().await;
    site.plane.signal_api_server("CONT");
    assert!(matches!(told, Event::Failed(_)), "{told:?}");
    assert!(matches!(edited, Event::Resolved(_)), "{edited:?}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd and kube-apiserver"]
async fn a_greedy_pack_is_named_once_and_its_findings_stay_open() {
    let costly = "object.?data.?bad.hasValue() || has(object.data.spin) && lists.range(1000).map(n, 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa').join().matches('a[ab]{900}c')";
    let site = Site::start(&BAD.replace("object.?data.?bad.hasValue()", costly)).await;
    let plane = &site.plane;
    plane.apply(&config_map("web", json!({"bad": ""})));
    let mut observer = Observer::from(site.watcher().await.start());
    observer.expect(&["opened bad web", "synced"]).await;

    let spinning = (0..30).map(|n| config_map(&format!("spin-{n}"), json!({"spin": ""})));
    plane.apply(&spinning.collect::<String>());
    while !matches!(observer.next().await, Event::Failed(it) if it.message().contains("was cut off"))
    {
    }
    plane.apply(&config_map("web", json!({"mended": ""})));
    plane.apply(&config_map("marker", json!({"bad": ""})));
    assert_eq!(observer.memory().open_count(), 1);

    site.replace_rules(BAD).await;
    observer
        .expect(&["resolved bad web", "opened bad marker"])
        .await;
}
