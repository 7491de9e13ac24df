//! The cluster's text in audit records and in the reference operator's Events.

#[expect(dead_code, reason = "the operator uses the rest")]
#[path = "../../examples/operator/events.rs"]
mod events;

use std::time::SystemTime;

use celpack::action::{Execution, Plan};
use celpack::catalog::Catalog;
use celpack::cluster::executor::{Executor, Record};
use celpack::config::Config;
use serde_json::{Value, json};
use tracing::instrument::WithSubscriber;

use crate::support::control_plane::{ControlPlane, client};
use crate::support::repo;

/// Clears a terminal, starts a line and reverses what follows.
const NOISE: &str = "\x1b[2J\nforged\u{202e}";

#[track_caller]
fn assert_inert(line: &str) {
    assert!(line.contains("forged"), "{line:?}");
    assert!(!line.contains(['\x1b', '\n', '\u{202e}']), "{line:?}");
}

/// The refusal of a stored plan with noise in each of `fields`. It makes no request.
async fn refused(client: kube::Client, fields: &[&str]) -> Record {
    let state = std::fs::read(repo("testdata/released/operator/executor-state.json")).unwrap();
    let mut plan = serde_json::from_slice::<Value>(&state).unwrap()["running"][0]["plan"].take();
    for field in fields {
        *plan.pointer_mut(field).unwrap() = NOISE.into();
    }
    let plan: Plan = serde_json::from_value(plan).unwrap();
    let mut executor = Executor::new(client, (), Execution::default());
    let empty = Catalog::builder().build().unwrap();
    executor.apply(&empty, &plan).await.unwrap()
}

#[tokio::test]
async fn an_audit_record_is_one_inert_line() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().with_writer(log.reopen().unwrap());
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let client = kube::Config::new(url.parse().unwrap()).try_into().unwrap();

    let fields = [
        "/action",
        "/packDigest",
        "/diff",
        "/target/kind",
        "/target/namespace",
        "/target/name",
        "/target/uid",
    ];
    refused(client, &fields)
        .with_subscriber(subscriber.finish())
        .await;
    let log = std::fs::read_to_string(log.path()).unwrap();
    assert_inert(log.trim_end());
    assert_eq!(log.matches("forged").count(), fields.len(), "{log}");
}

#[tokio::test]
#[ignore = "needs kube-apiserver"]
async fn an_event_is_one_inert_line() {
    let plane = ControlPlane::start();
    plane.run(&["create", "namespace", "shop"]);
    let (client, replica) = (client(&plane.kubeconfig()).await, "a".to_owned());
    let record = refused(client.clone(), &["/diff"]).await;

    let config = Config::dangerously_unsigned([repo("tests/operator/pack")]);
    let catalog = config.load().await.unwrap();
    let killed =
        json!({"name": NOISE.repeat(20), "lastState": {"terminated": {"reason": "OOMKilled"}}});
    let pod = catalog.projection().object_from_value(&json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "shop", "name": "web-1"},
        "status": {"containerStatuses": [killed]},
    }));
    let report = catalog.detect(&pod.unwrap(), SystemTime::now());

    let publisher = events::Publisher { client, replica };
    publisher.record(&record).await;
    publisher.opened(&report.findings()[0], String::new()).await;
    let told = plane.get("shop", "events.events.k8s.io");
    assert_eq!(told["items"].as_array().unwrap().len(), 2);
    for position in 0..2 {
        assert_inert(told["items"][position]["note"].as_str().unwrap());
    }
}
