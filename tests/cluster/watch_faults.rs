//! What a watcher tells, and spares itself, when something is missing.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use celpack::cluster::prometheus::Prometheus;
use celpack::cluster::watch::{Event, Events, Watcher};
use celpack::config::Config;
use serde_json::json;

use crate::harness::{Pack, detection, marked, next};
use crate::mock::{Mock, Reply, Request};
use crate::prometheus::Server;
use crate::support::control_plane::{ControlPlane, client};
use crate::support::counters::Counters;

/// One marked Pod, whose watch answers with `watch`.
fn cluster(watch: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Mock {
    let pod = json!({"metadata": {"namespace": "shop", "name": "web", "labels": {"broken": ""}}});
    Mock::api(move |request| match request.path.ends_with("/pods") {
        true if request.query.contains_key("watch") => watch(request),
        true => Reply::list([pod.clone()], ""),
        false => Reply::status(404, ""),
    })
}

async fn watcher(cluster: &Mock, pack: &Pack) -> Watcher {
    let (handle, _) = pack.config().follow(Duration::from_hours(1)).await.unwrap();
    Watcher::new(client(&cluster.kubeconfig()).await, handle)
}

/// Passes over other events, up to a failure that says `part`.
async fn failure(events: &mut Events, part: &str) {
    while !matches!(next(events).await, Event::Failed(it) if it.message().contains(part)) {}
}

async fn requests(cluster: &Mock, ending: &str, count: usize, is_wanted: fn(&Request) -> bool) {
    let arrived = async {
        while cluster
            .requests(ending)
            .into_iter()
            .filter(is_wanted)
            .count()
            < count
        {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let arrived = tokio::time::timeout(Duration::from_mins(2), arrived).await;
    arrived.expect("the requests did not come");
}

#[tokio::test]
async fn an_inactive_pack_costs_one_more_catalog_and_no_more() {
    let counters = Counters::default();
    let _recording = metrics::set_default_local_recorder(&counters);
    let (cluster, active) = (
        cluster(|_| Reply::Silent),
        Pack::new(&[&marked("pod", "v1 Pod")]),
    );
    let inactive = Pack::new(&[]);
    let manifest = "{apiVersion: celpack.dev/v1, kind: Pack, name: absent, version: 1.0.0, \
                    description: Test., requires: [absent.example/v1]}";
    fs::write(inactive.path().join("pack.yaml"), manifest).unwrap();
    let config = Config::dangerously_unsigned([active.path(), inactive.path()]);
    let (handle, _) = config.follow(Duration::from_hours(1)).await.unwrap();

    let mut events = Watcher::new(client(&cluster.kubeconfig()).await, handle).start();
    assert!(matches!(next(&mut events).await, Event::Inactive(_)));
    // Building a catalog registers its rules' counters, here on the watcher's thread.
    let once = counters.registrations();
    assert_ne!(once, 0);
    requests(&cluster, "/apis", 3, |_| true).await;
    assert_eq!(counters.registrations(), once);
}

#[tokio::test]
#[ignore = "needs prometheus"]
async fn each_outage_of_prometheus_is_told_once() {
    let (cluster, mut server) = (cluster(|_| Reply::Silent), Server::start());
    let pack = Pack::new(&[
        "kind: Query\nname: one\npromql: {template: 'vector(time())'}",
        &detection(
            "seen",
            "v1 Pod",
            "with: {one: one}\nwhen: one.size() == 1\nevidence: {time: 'one[0].value'}",
        ),
    ]);
    let prometheus = Prometheus::builder(&server.url).with_ca_file(server.ca_file());
    let watcher = watcher(&cluster, &pack).await.with_resync(Duration::ZERO);
    let mut events = watcher.with_reader(prometheus.build().unwrap()).start();
    assert!(matches!(next(&mut events).await, Event::Opened(_)));

    for _ in 0..2 {
        server.stop();
        failure(&mut events, "Connection refused").await;
        // Long enough for two more looks, of which each meets the same failure.
        tokio::time::sleep(Duration::from_secs(4)).await;
        server.start_again();
        loop {
            match next(&mut events).await {
                Event::Changed(_) => break,
                other => assert!(!format!("{other:?}").contains("refused"), "{other:?}"),
            }
        }
    }
}

#[tokio::test]
async fn an_outage_that_changes_its_message_is_told_again() {
    let cluster = cluster(|request| match request.earlier {
        1 | 4.. => Reply::status(502, ""),
        2 => Reply::status(500, ""),
        _ => Reply::ok(""),
    });
    let pack = Pack::new(&[&marked("pod", "v1 Pod")]);
    let mut events = watcher(&cluster, &pack).await.start();
    for status in ["502", "500", "502"] {
        failure(&mut events, status).await;
    }
}

#[tokio::test]
async fn a_change_of_endless_size_is_made_up_for_by_a_list() {
    let (cluster, pack) = (
        cluster(|_| Reply::Endless),
        Pack::new(&[&marked("pod", "v1 Pod")]),
    );
    let _events = watcher(&cluster, &pack).await.start();
    requests(&cluster, "/pods", 2, |it| it.query.contains_key("limit")).await;
}

#[tokio::test]
async fn a_wrong_namespace_does_not_look_healthy() {
    let (cluster, pack) = (
        cluster(|_| Reply::Silent),
        Pack::new(&[&marked("pod", "v1 Pod")]),
    );
    for (name, message) in [
        ("..", "cannot be the name"),
        ("shpo", "no namespace `shpo`"),
    ] {
        assert!(cluster.requests("/pods").is_empty());
        let watcher = watcher(&cluster, &pack).await.with_namespace(name);
        failure(&mut watcher.start(), message).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd, kube-apiserver and kubectl"]
async fn a_restore_of_etcd_is_noticed() {
    let (plane, pack) = (
        ControlPlane::start(),
        Pack::new(&[&marked("map", "v1 ConfigMap")]),
    );
    let apply = |name: &str, label: &str| {
        let metadata = json!({"name": name, "labels": {label: ""}});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}).to_string()
    };
    plane.back_up_etcd();
    // Far more writes than the restored server makes as it starts.
    plane.apply(&String::from_iter(
        (0..300).map(|n| apply(&format!("m{n}"), "sound")),
    ));
    plane.apply(&apply("undone", "broken"));
    let (handle, _) = pack.config().follow(Duration::from_hours(1)).await.unwrap();
    let mut events = Watcher::new(client(&plane.kubeconfig()).await, handle).start();
    while !matches!(next(&mut events).await, Event::Synced) {}

    plane.restore_etcd();
    plane.apply(&apply("new", "broken"));
    let mut told = BTreeSet::new();
    while told.len() < 2 {
        match next(&mut events).await {
            Event::Opened(it) => told.insert(format!("opened {}", it.object().name())),
            Event::Resolved(it) => told.insert(format!("resolved {}", it.object().name())),
            _ => continue,
        };
    }
    assert_eq!(Vec::from_iter(told), ["opened new", "resolved undone"]);
}

#[tokio::test]
async fn a_watch_goes_on_unless_the_server_has_gone_back() {
    for (version_now, lists) in [("100", 1), ("99", 2)] {
        let cluster = Mock::api(move |request| {
            let version = if request.earlier == 0 {
                "100"
            } else {
                version_now
            };
            if request.query.contains_key("watch") {
                Reply::ok("")
            } else {
                Reply::ok(json!({"metadata": {"resourceVersion": version}, "items": []}))
            }
        });
        let pack = Pack::new(&[&marked("pod", "v1 Pod")]);
        let _events = watcher(&cluster, &pack).await.start();
        requests(&cluster, "/pods", 4, |it| it.query.contains_key("watch")).await;
        let mut listed = cluster.requests("/pods");
        listed.retain(|it| it.query.get("limit").is_some_and(|limit| limit != "1"));
        assert_eq!(listed.len(), lists);
    }
}
