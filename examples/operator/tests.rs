//! The operator's unit tests, which need no cluster.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]

use celpack::config::Config;
use celpack::supervisor::Rehearsal;
use serde_json::{Value, json};

use crate::cache::{Cache, Status};
use crate::controller;
use crate::extensions::Modes;

fn cache(name: &str) -> Cache {
    let metadata = json!({"namespace": "shop", "name": name, "uid": name, "generation": 1});
    let spec = json!({"image": "valkey", "memory": "128Mi"});
    serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap()
}

fn owned(api_version: &str, kind: &str, uid: &str, owner: &Value) -> Value {
    let reference = json!({
        "apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": true,
        "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"],
    });
    let metadata =
        json!({"namespace": "shop", "name": uid, "uid": uid, "ownerReferences": [reference]});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}

/// Two caches. The pod of `sessions` has run out of memory.
async fn incident() -> Rehearsal {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/examples/operator/celpack.yaml"
    );
    let config = controller::config(path.as_ref()).unwrap();
    let mut rehearsal = Rehearsal::new(&config).await.unwrap();

    let modes = Modes::assuming_image_volumes("operator");
    let mut deployment = cache("sessions").deployment(&modes).unwrap();
    deployment["metadata"]["uid"] = "deployment".into();
    let replica_set = owned("apps/v1", "ReplicaSet", "replica-set", &deployment);
    let mut pod = owned("v1", "Pod", "pod", &replica_set);
    pod["spec"] = deployment["spec"]["template"]["spec"].clone();
    let killed = json!({"name": "server", "lastState": {"terminated": {"reason": "OOMKilled"}}});
    pod["status"] = json!({"containerStatuses": [killed]});
    let caches = ["sessions", "pages"].map(|name| json!(cache(name)));
    for object in caches.iter().chain([&deployment, &replica_set, &pod]) {
        rehearsal.put(object).unwrap();
    }
    rehearsal
}

fn status(rehearsal: &Rehearsal, name: &str) -> Status {
    cache(name).next_status(&rehearsal.findings())
}

fn health(rehearsal: &Rehearsal, name: &str) -> String {
    let condition = &status(rehearsal, name).conditions[0];
    format!("{} {}", condition.status, condition.reason)
}

#[tokio::test]
async fn a_fault_in_a_pod_shows_on_its_own_cache_only() {
    let mut rehearsal = incident().await;
    assert_eq!(health(&rehearsal, "sessions"), "Unknown NotSynced");
    rehearsal.step().await.unwrap();
    assert_eq!(health(&rehearsal, "sessions"), "False MemoryTooLow");
    assert_eq!(health(&rehearsal, "pages"), "True NoFindings");
}

#[tokio::test]
async fn a_status_that_is_still_true_is_not_written_again() {
    let (mut rehearsal, mut cache) = (incident().await, cache("sessions"));
    rehearsal.step().await.unwrap();
    let mut stored = json!(status(&rehearsal, "sessions"));
    stored["conditions"][0]["lastTransitionTime"] = "2026-01-01T00:00:00Z".into();
    cache.status = serde_json::from_value(stored).unwrap();
    rehearsal.step().await.unwrap();
    assert_eq!(Some(cache.next_status(&rehearsal.findings())), cache.status);
}

#[tokio::test]
async fn a_fix_waits_in_the_status_until_it_is_approved() {
    let mut rehearsal = incident().await;
    let memory =
        |rehearsal: &Rehearsal| rehearsal.get("sessions").unwrap()["spec"]["memory"].clone();
    rehearsal.step().await.unwrap();
    rehearsal.step().await.unwrap();
    let waiting = status(&rehearsal, "sessions").waiting.remove(0);
    let diff = "- spec.memory: 128Mi\n+ spec.memory: 256Mi\n";
    assert_eq!(waiting.plan().diff(), diff);
    assert_eq!(memory(&rehearsal), "128Mi");

    rehearsal.approve(waiting.id(), "ann").unwrap();
    rehearsal.step().await.unwrap();
    assert_eq!(memory(&rehearsal), "256Mi");
    assert_eq!(status(&rehearsal, "sessions").waiting, []);
}

#[tokio::test]
async fn an_approval_does_not_outlast_its_plan() {
    let mut rehearsal = incident().await;
    rehearsal.step().await.unwrap();
    let id = rehearsal.waiting()[0].id().to_owned();
    rehearsal.approve(&id, "ann").unwrap();
    rehearsal.skip(std::time::Duration::from_hours(25));
    assert_eq!(rehearsal.step().await.unwrap(), []);
    assert_eq!(rehearsal.waiting()[0].approver(), None);
}

#[tokio::test]
async fn a_fix_that_is_no_longer_needed_cannot_be_approved() {
    let mut rehearsal = incident().await;
    rehearsal.step().await.unwrap();
    let id = rehearsal.waiting()[0].id().to_owned();
    rehearsal.remove("pod");
    rehearsal.step().await.unwrap();
    assert!(rehearsal.approve(&id, "ann").is_err());
    assert_eq!(health(&rehearsal, "sessions"), "True NoFindings");
}

#[tokio::test]
async fn a_cache_that_cannot_be_seen_is_not_called_healthy() {
    let excluded =
        json!({"packs": [{"builtin": "workloads"}], "exclude": {"namespaces": ["shop"]}});
    let unloaded = json!({"packs": [{"builtin": "workloads"}, {"builtin": "absent"}]});
    for (config, expected) in [
        (excluded, "Unknown NamespaceExcluded"),
        (unloaded, "Unknown PackNotLoaded"),
    ] {
        let config = Config::from_value(&config).unwrap();
        let mut rehearsal = Rehearsal::new(&config).await.unwrap();
        rehearsal.step().await.unwrap();
        assert_eq!(health(&rehearsal, "pages"), expected);
    }
}
