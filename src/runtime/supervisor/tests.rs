//! What needs no cluster. `tests/operator` runs the whole on a real API server.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use futures_util::future::{BoxFuture, ready};
use futures_util::{FutureExt, Stream, StreamExt};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Node;
use kube::Resource;
use kube::runtime::reflector;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::archive::Archive;
use super::events::Notice;
use super::observer::{Open, Sight};
use super::queue::Queue;
use super::view::View;
use super::{Findings, Storage};
use crate::Error;
use crate::engine::action::{Plan, Reason, Refusal};
use crate::engine::report::{Finding, Memory, ObjectRef};
use crate::runtime::cluster::executor::{Record, State};

fn released(path: &str) -> Vec<u8> {
    std::fs::read(format!(
        "{}/testdata/released/{path}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn parse<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn plan() -> Value {
    let mut state: Value =
        serde_json::from_slice(&released("operator/executor-state.json")).unwrap();
    state["running"][0]["plan"].take()
}

fn object(kind: &str, name: &str) -> Value {
    let api_version = if kind == "Deployment" {
        "apps/v1"
    } else {
        "v1"
    };
    json!({"apiVersion": api_version, "kind": kind, "namespace": "shop", "name": name, "uid": name})
}

pub(super) fn finding(pod: &str, severity: &str) -> Finding {
    let diagnosis =
        json!({"rule": "a/c", "cause": "Cause", "summary": "Why.", "evidence": {}, "plan": plan()});
    parse(json!({
        "id": pod, "rule": "a/b", "reason": "Broken", "severity": severity, "summary": "What.",
        "object": object("Pod", pod), "evidence": {}, "packDigest": "", "diagnoses": [diagnosis],
    }))
}

fn sight(findings: impl IntoIterator<Item = Finding>) -> Sight {
    Sight {
        open: Vec::from_iter(findings.into_iter().map(|it| Arc::new(Open::new(it)))),
        is_synced: true,
        ..Sight::default()
    }
}

/// The Pod `p` has two owners, and the Deployments `a` and `b` own each other.
fn view(sight: &Sight) -> Arc<View> {
    let owners = BTreeMap::<_, Vec<ObjectRef>>::from([
        (
            "p",
            parse(json!([object("Deployment", "a"), object("Node", "n")])),
        ),
        ("a", parse(json!([object("Deployment", "b")]))),
        ("b", parse(json!([object("Deployment", "a")]))),
    ]);
    Arc::new(View::new(sight, &Queue::default(), |it| match it.name() {
        "orphan" => Err("forbidden".to_owned()),
        name => Ok(owners.get(name).map_or(&[], Vec::as_slice)),
    }))
}

fn health(findings: &Findings, namespace: &str, name: &str) -> String {
    let deployment: Deployment =
        parse(json!({"metadata": {"namespace": namespace, "name": name, "uid": name}}));
    let condition = findings.under(&deployment).condition("Healthy", None);
    assert!(condition.message.starts_with("celpack: "));
    format!("{} {}", condition.status, condition.reason)
}

fn woken<K: Resource<DynamicType = ()>>(
    changes: &mut (impl Stream<Item = reflector::ObjectRef<K>> + Unpin),
) -> Vec<String> {
    let due = std::iter::from_fn(|| changes.next().now_or_never().flatten());
    Vec::from_iter(due.map(|it| format!("{}/{}", it.namespace.unwrap_or_default(), it.name)))
}

#[test]
fn every_owner_is_woken_once_and_nobody_else() {
    let findings = Findings::new();
    let (presenter, mut deployments) =
        (findings.presenter(), pin!(findings.changes::<Deployment>()));
    assert_eq!(health(&findings, "shop", "idle"), "Unknown NotSynced");
    presenter.present(view(&sight([])));
    assert_eq!(woken(&mut deployments), ["shop/idle"]);
    assert_eq!(health(&findings, "shop", "idle"), "True NoFindings");

    let broken = sight([finding("p", "warning")]);
    presenter.present(view(&broken));
    assert_eq!(woken(&mut deployments), ["shop/a", "shop/b"]);
    assert_eq!(woken(&mut pin!(findings.changes::<Node>())), ["/n"]);
    assert_eq!(health(&findings, "shop", "b"), "False Cause");
    presenter.present(view(&broken));
    assert!(woken(&mut deployments).is_empty());
    presenter.present(view(&sight([])));
    assert_eq!(woken(&mut deployments), ["shop/a", "shop/b"]);

    drop(presenter);
    assert_eq!(woken(&mut deployments), ["shop/b", "shop/idle"]);
    assert_eq!(health(&findings, "shop", "idle"), "Unknown Stopped");
}

#[test]
fn a_blind_spot_hides_health_but_not_a_fault() {
    let findings = Findings::new();
    let presenter = findings.presenter();
    let judge = |sight: Sight| {
        presenter.present(view(&sight));
        [("shop", "a"), ("shop", "idle"), ("lab", "idle")].map(|it| health(&findings, it.0, it.1))
    };
    let (fault, healthy) = (|| finding("p", "critical"), "True NoFindings");
    assert_eq!(judge(sight([finding("p", "info")])), [healthy; 3]);

    let outages = vec!["cannot list".to_owned()];
    let failed = "Unknown WatchFailed";
    assert_eq!(
        judge(Sight {
            outages,
            ..sight([fault()])
        }),
        ["False Cause", failed, failed]
    );

    let untraced = sight([fault(), finding("orphan", "warning")]);
    assert_eq!(
        judge(untraced),
        ["False Cause", "Unknown OwnersUnknown", healthy]
    );

    let mut remembered = fault();
    remembered.leads.is_recalled = true;
    assert_eq!(
        judge(sight([remembered])),
        ["Unknown Unconfirmed", healthy, healthy]
    );
}

#[test]
fn a_plan_waits_until_it_expires_or_nothing_proposes_it() {
    let (fault, plan): (_, Plan) = (finding("p", "warning"), parse(plan()));
    let (why, hour) = (
        Refusal::new("a", Reason::Approval, ""),
        Duration::from_hours(1),
    );
    let (mut queue, now) = (Queue::default(), SystemTime::now());
    assert!(queue.add(&fault, &plan, &why, now, hour).is_some());
    assert!(queue.add(&fault, &plan, &why, now, hour).is_none());
    let stays = |sight: Sight, at| {
        let mut queue = queue.clone();
        queue.prune(&sight, at);
        queue.get(&plan.id()).is_some()
    };
    let mut remembered = fault.clone();
    (remembered.diagnoses, remembered.leads.is_recalled) = (Vec::new(), true);

    assert!(stays(sight([finding("sibling", "warning")]), now));
    assert!(stays(sight([remembered]), now) && stays(Sight::default(), now));
    assert!(!stays(sight([]), now));
    assert!(!stays(sight([fault]), now + hour));
    assert!(queue.find(&plan.id(), now + hour).is_err());
}

#[test]
fn the_queue_stays_within_a_config_map() {
    for (padding, expected) in [(0, 256..257), (8000, 50..100)] {
        let (mut queue, why) = (Queue::default(), Refusal::new("a", Reason::Approval, ""));
        let (fault, mut plan) = (finding("p", "warning"), plan());
        plan["diff"] = "x".repeat(padding).into();
        for number in 0..=expected.end {
            plan["target"]["uid"] = number.to_string().into();
            queue.add(
                &fault,
                &parse(plan.clone()),
                &why,
                SystemTime::now(),
                Duration::MAX,
            );
        }
        assert!(
            expected.contains(&queue.plans().len()),
            "{}",
            queue.plans().len()
        );
    }
}

#[test]
fn an_event_is_one_inert_line_that_the_server_has_room_for() {
    // Clears a terminal, starts a line and reverses what follows.
    let noise = "\x1b[2J\nforged\u{202e}".repeat(200);
    let mut keyed = finding("p", "warning");
    keyed.key = Some(noise.clone());
    let mut record = plan();
    record["diff"] = noise.into();
    (record["time"], record["outcome"]) = (json!("2026-01-01T00:00:00Z"), json!("applied"));
    for notice in [
        Notice::opened(&keyed),
        Notice::recorded(&parse::<Record>(record)),
    ] {
        let event = notice.event("", "a");
        let note = event["note"].as_str().unwrap();
        assert!(note.contains("forged") && note.len() <= 1024, "{note:?}");
        assert!(!note.contains(['\x1b', '\n', '\u{202e}']), "{note:?}");
    }
}

#[derive(Default)]
struct Shelf(Mutex<BTreeMap<String, Vec<u8>>>);

impl Storage for Shelf {
    fn load<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Option<Vec<u8>>, Error>> {
        Box::pin(ready(Ok(self.0.lock().unwrap().get(name).cloned())))
    }

    fn save<'a>(&'a self, name: &'a str, value: Vec<u8>) -> BoxFuture<'a, Result<(), Error>> {
        self.0.lock().unwrap().insert(name.to_owned(), value);
        Box::pin(ready(Ok(())))
    }
}

#[tokio::test]
#[ignore = "takes half a minute without optimisation"]
async fn fifty_thousand_findings_fit_and_one_more_costs_one_write() {
    let mut random = fastrand::Rng::with_seed(16);
    let mut hex = |digits| String::from_iter((0..digits).map(|_| random.digit(16)));
    // Nothing that could be random repeats, so it compresses worse than a real cluster.
    let mut any = |kind| json!({"apiVersion": "v1", "kind": kind, "namespace": hex(20), "name": hex(40), "uid": hex(32)});
    let (mut memory, none) = (Memory::default(), Memory::default());
    let mut fault = finding("p", "warning");
    fault.diagnoses.clear();
    let mut open = |memory: &mut Memory| {
        (fault.object, fault.owner) = (parse(any("Pod")), parse(any("Deployment")));
        fault.id = parse(any("Id")["uid"].take());
        memory.remember(&none, &fault, SystemTime::now());
    };
    (0..50_000).for_each(|_| open(&mut memory));

    let shelf = Shelf::default();
    Archive::open(&shelf)
        .await
        .unwrap()
        .save(&memory)
        .await
        .unwrap();
    let largest = shelf
        .0
        .lock()
        .unwrap()
        .values()
        .map(Vec::len)
        .max()
        .unwrap();
    println!("the largest part has {largest} bytes");
    assert!(largest < 1 << 20);

    let mut archive = Archive::open(&shelf).await.unwrap();
    assert_eq!(archive.memory().open_count(), 50_000);
    shelf.0.lock().unwrap().clear();
    open(&mut memory);
    archive.save(&memory).await.unwrap();
    assert_eq!(shelf.0.lock().unwrap().len(), 1);
}

#[tokio::test]
async fn what_a_released_supervisor_stored_opens() {
    let shelf = Shelf::default();
    for file in std::fs::read_dir(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/testdata/released/supervisor"
    ))
    .unwrap()
    {
        let file = file.unwrap().file_name().into_string().unwrap();
        let (name, _) = file.split_once('.').unwrap();
        shelf
            .save(name, released(&format!("supervisor/{file}")))
            .await
            .unwrap();
    }
    let storage: &dyn Storage = &shelf;
    let memory = Archive::open(storage).await.unwrap().memory();
    let objects = Vec::from_iter(memory.recall().map(|it| it.object().to_string()));
    assert_eq!(objects, ["Widget shop/futile"]);

    let mut queue = Queue::load(storage).await.unwrap();
    queue.set_approvers(&storage.load_json("celpack-approvals").await.unwrap());
    let waiting = &queue.plans()[0];
    assert_eq!(
        (waiting.reason(), waiting.approver()),
        (Reason::MaxReverts, Some("admin"))
    );
    assert_eq!(waiting.plan().id(), waiting.id());

    let state: State = storage.load_json("celpack-actions").await.unwrap();
    let stored: Value = storage.load_json("celpack-actions").await.unwrap();
    assert_eq!((state.running().count(), json!(state)), (1, stored));
}
