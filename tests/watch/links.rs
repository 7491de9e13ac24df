//! Links between findings, as objects come and go.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use celpack::cluster::api::Cluster;
use celpack::cluster::watch::{Event, Events};
use celpack::report::{Ending, Finding};
use futures_util::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, Patch, PatchParams};
use serde_json::{Value, json};

use crate::harness::{Observer, Site, config_map};
use crate::support::control_plane::client;

/// A ConfigMap that is `bad` follows from those that it `needs`, which are `namespace/name`.
const RULES: &str = "
kind: Function
name: named
params: [path]
returns: \"{'apiVersion': 'v1', 'kind': 'ConfigMap', 'namespace': path.split('/')[0], 'name': path.split('/')[1]}\"
---
kind: Detection
name: bad
resource: {apiVersion: v1, kind: ConfigMap}
when: object.?data.?bad.hasValue()
severity: warning
reason: Bad
summary: It says so.
---
kind: Detection
name: flapping
resource: {apiVersion: v1, kind: ConfigMap}
when: object.?data.?flapping.hasValue()
keepFiringFor: 4s
severity: warning
reason: Flapping
summary: It has said so lately.
---
kind: Detection
name: slow
resource: {apiVersion: v1, kind: ConfigMap}
when: object.?data.?slow.hasValue()
for: 1h
severity: warning
reason: Slow
summary: It has said so for a while.
---
kind: Diagnosis
name: follows
explains: [bad]
when: has(object.data.needs)
cause: DependencyFailed
summary: What it needs has failed.
symptomOf: {objects: \"object.data.needs.split(' ').map(it, named(it))\"}
---
kind: Diagnosis
name: blames
explains: [bad]
unless: [follows]
when: has(object.data.blames)
cause: Blamed
summary: Another is to blame.
culprit: named(object.data.blames)
";

/// The open findings that a watcher has told of, by id.
struct Told(Events, BTreeMap<String, Value>);

impl Told {
    /// Reads events until they add up to `expected`.
    async fn become_equal_to(&mut self, expected: &[Finding]) {
        let expected: BTreeMap<_, _> = expected
            .iter()
            .map(|it| (it.id().to_owned(), json!(it)))
            .collect();
        while self.1 != expected {
            let Ok(event) = tokio::time::timeout(Duration::from_secs(30), self.0.next()).await
            else {
                return assert_eq!(self.1, expected);
            };
            match event.unwrap() {
                Event::Opened(it) => {
                    assert!(self.1.insert(it.id().to_owned(), json!(it)).is_none())
                }
                Event::Changed(it) => {
                    assert!(self.1.insert(it.id().to_owned(), json!(it)).is_some())
                }
                Event::Resolved(it) => assert!(self.1.remove(it.id()).is_some()),
                Event::Synced => {}
                other => panic!("{other:?}"),
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd and kube-apiserver"]
async fn a_watchers_links_equal_a_fresh_scans_after_churn() {
    const NAMESPACES: [&str; 2] = ["default", "kube-public"];

    let site = Site::start(RULES).await;
    let client = client(&site.plane.kubeconfig()).await;
    let (cluster, catalog) = (Cluster::new(client.clone()), site.handle.catalog());
    let mut everywhere = Told(site.watcher().await.start(), BTreeMap::new());
    let mut scoped = Told(
        site.watcher().await.with_namespace("default").start(),
        BTreeMap::new(),
    );

    let mut random = fastrand::Rng::with_seed(14);
    let (mut links, mut outside_roots) = (0, 0);
    for _ in 0..10 {
        for _ in 0..20 {
            let [own, one, another] =
                [(); 3].map(|()| format!("{}/c{}", NAMESPACES[random.usize(..2)], random.u8(..6)));
            let (namespace, name) = own.split_once('/').unwrap();
            let api = Api::<ConfigMap>::namespaced(client.clone(), namespace);
            let data = match random.u8(..8) {
                0 => {
                    // It may not be there.
                    let _ = api.delete(name, &Default::default()).await;
                    continue;
                }
                1 | 2 => json!({"needs": one}),
                3 => json!({"bad": ""}),
                4 => json!({"bad": "", "blames": one}),
                5 => json!({"bad": "", "needs": one, "blames": another}),
                _ => json!({"bad": "", "needs": format!("{one} {another}")}),
            };
            let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data});
            api.patch(name, &PatchParams::apply("test"), &Patch::Apply(object))
                .await
                .unwrap();
        }

        let scan = || cluster.scan(&catalog, SystemTime::now());
        let report = scan().run(&()).await.unwrap();
        everywhere.become_equal_to(report.findings()).await;
        links += report
            .findings()
            .iter()
            .flat_map(Finding::symptom_of)
            .count();
        let report = scan().with_namespace("default").run(&()).await.unwrap();
        scoped.become_equal_to(report.findings()).await;
        outside_roots += report
            .findings()
            .iter()
            .filter(|it| it.object().namespace() != Some("default"))
            .count();
    }
    assert!(
        links > 20 && outside_roots > 5,
        "{links} and {outside_roots}"
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd and kube-apiserver"]
async fn a_finding_opens_early_lingers_and_says_why_it_ended() {
    let site = Site::start(RULES).await;
    let plane = &site.plane;
    plane.apply(&config_map("db", json!({"slow": ""})));
    let mut observer = Observer::from(site.watcher().await.start());
    observer.expect(&["synced"]).await;

    plane.apply(&config_map(
        "app",
        json!({"bad": "", "needs": "default/db"}),
    ));
    observer.expect(&["opened slow db", "opened bad app"]).await;
    plane.run(&["delete", "configmap", "app"]);
    assert_eq!(
        ending(&mut observer).await,
        ("app".to_owned(), Ending::ObjectGone)
    );

    plane.apply(&config_map("flap", json!({"flapping": ""})));
    observer.expect(&["opened flapping flap"]).await;
    let cleared = SystemTime::now();
    plane.apply(&config_map("flap", json!({"calm": ""})));
    assert_eq!(
        ending(&mut observer).await,
        ("flap".to_owned(), Ending::Cleared)
    );
    assert!(cleared.elapsed().unwrap() >= Duration::from_secs(4));

    // The root has stayed open all along, and now its pack cannot be loaded at the start.
    let memory = observer.memory().clone();
    drop(observer);
    let config = celpack::Config::dangerously_unsigned([plane.path("unmounted")]);
    let (handle, _reloader) = config.follow(Duration::from_hours(1)).await.unwrap();
    let blind = celpack::cluster::watch::Watcher::new(client(&plane.kubeconfig()).await, handle);
    let mut observer = Observer::from(blind.with_memory(memory.clone()).start());
    observer.expect(&["synced"]).await;
    assert_eq!(observer.memory(), &memory);

    site.replace_rules(&RULES.replace("name: slow", "name: other"))
        .await;
    let mut observer = Observer::from(site.watcher().await.with_memory(memory).start());
    assert_eq!(
        ending(&mut observer).await,
        ("db".to_owned(), Ending::RuleGone)
    );
}

async fn ending(observer: &mut Observer) -> (String, Ending) {
    match observer.next().await {
        Event::Resolved(it) => (it.object().name().to_owned(), it.ended().unwrap()),
        other => panic!("{other:?}"),
    }
}
