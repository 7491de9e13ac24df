//! The cluster's text in audit records.

use celpack::action::{Execution, Plan};
use celpack::catalog::Catalog;
use celpack::cluster::executor::{Executor, Record};
use serde_json::Value;
use tracing::instrument::WithSubscriber;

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
