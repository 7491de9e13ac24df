//! What the second release added to the stored formats.

use std::fs;
use std::time::{Duration, SystemTime};

use celpack::Config;
use celpack::query::Snapshot;
use celpack::report::{Memory, Report};
use serde_json::{Value, json};

use crate::support::repo;
use crate::{Released, each};

const LINKED: &str = "sha256:5a20808b64982babbc2850903134e63b1b70856b355bf2cf400f85e428a1356c";
const SCAN: &str = "scan --config second/celpack.yaml second/linked/fixtures --rule linked/* \
                    --no-wait --now 2026-01-01T00:00:00Z -o json";

fn text(name: &str) -> String {
    fs::read_to_string(repo("testdata/released/second").join(name)).unwrap()
}

fn stored(name: &str) -> Value {
    text(name).parse().unwrap()
}

/// Takes out of `new` the keys that `old` lacks, since JSON may gain fields.
fn cut_to(old: &Value, new: &mut Value) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            new.retain(|key, _| old.contains_key(key));
            new.iter_mut().for_each(|(key, new)| cut_to(&old[key], new));
        }
        (Value::Array(old), Value::Array(new)) => {
            old.iter().zip(new).for_each(|(old, new)| cut_to(old, new));
        }
        _ => {}
    }
}

#[test]
fn the_config_and_the_pack_give_the_report_that_they_did() {
    let (old, mut new) = (
        stored("report.json"),
        Released::new().run(SCAN).exits(1).json(),
    );
    cut_to(&old, &mut new);
    assert_eq!(new, old);
}

#[test]
fn the_pack_passes_its_own_tests_and_builds_to_the_same_digest() {
    let released = Released::new();
    let tested = released.run("test second/linked").exits(0).stdout;
    assert!(tested.contains("a-queue-follows-its-broker"), "{tested}");
    assert_eq!(
        released.run("build second/linked").exits(0).stdout.trim(),
        LINKED
    );
}

#[test]
fn the_report_serves_as_a_baseline() {
    let scan = format!("{SCAN} --baseline second/report.json");
    let report = Released::new().run(&scan).exits(0).json();
    assert_eq!(
        each(&report["problems"], |it| it["baseline"].clone()),
        ["unchanged"; 2]
    );
}

#[test]
fn the_policy_still_names_the_grants_as_the_canary_expects() {
    let denial = |policy: &str| {
        let line = policy
            .lines()
            .find(|it| it.contains("the canary is always denied"));
        line.unwrap().split_once('[').unwrap().1.to_owned()
    };
    let print = "policy --config second/celpack.yaml --service-account celpack:actor";
    let printed = Released::new().run(print).exits(0).stdout;
    assert_eq!(denial(&printed), denial(&text("policy.yaml")));
}

/// Looks at the broker `main` and its queue, some minutes into 2026.
async fn look(memory: &mut Memory, minutes: u64, [broker, queue]: [&str; 2]) -> Report {
    let config = Config::dangerously_unsigned([repo("testdata/released/second/linked")]);
    let catalog = config.load().await.unwrap();
    let object = |kind, name, uid, state| {
        let object = json!({
            "apiVersion": "acme.example/v1", "kind": kind,
            "metadata": {"namespace": "shop", "name": name, "uid": uid},
            "spec": {"broker": {"name": "main"}}, "status": {"state": state},
        });
        catalog.projection().object_from_serialize(&object).unwrap()
    };
    let objects = [
        object("Broker", "main", "b1", broker),
        object("Queue", "orders", "q1", queue),
    ];
    let cluster = Snapshot::from_iter(objects.clone()).complete();
    let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1_767_225_600 + minutes * 60);
    catalog
        .examine_with_memory(&objects, &cluster, now, memory)
        .await
}

/// At minute 11, the broker's finding had opened early and the queue's had just stopped holding.
#[tokio::test]
async fn a_memory_keeps_open_what_opened_early_and_what_keeps_firing() {
    let stored = stored("watcher-memory.json");
    let mut memory: Memory = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(json!(memory), stored);
    for (minutes, open) in [(15, &["BrokerDown", "Stalled"][..]), (17, &["BrokerDown"])] {
        let report = look(&mut memory, minutes, ["down", "flowing"]).await;
        assert_eq!(
            Vec::from_iter(report.findings().iter().map(|it| it.reason())),
            open
        );
    }
}

#[test]
fn a_stranded_change_keeps_its_approver() {
    let stored = stored("executor-state.json");
    let state: celpack::cluster::executor::State = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(
        Vec::from_iter(state.running().map(|it| it.action())),
        ["linked/rebalance"]
    );
    assert_eq!(json!(state), stored);
}
