//! What the host refuses to start, and to believe.

use celpack::ErrorKind;
use celpack::plugin::{Host, Operation, OperationRequest, OperationState};
use serde_json::{Value, json};

use crate::harness::{Faulty, database, host};
use crate::support::repo;

fn rebalancer() -> Host {
    host(json!([{"name": "a", "timeout": "2m", "operations": ["rebalance", "reshard"]}]))
}

fn request(key: &str, operation: &str, params: Value) -> OperationRequest {
    OperationRequest::new(key, operation, database("shop"), params)
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn a_bad_request_never_leaves_the_host() {
    let (server, host) = (Faulty::start("a", &[]), rebalancer());
    let plugin = server.join(&host);
    for (request, cause) in [
        (request("k", "backup", json!({})), "`backup` is not enabled"),
        (
            request("k", "reshard", json!({})),
            "offers no operation `reshard`",
        ),
        (request("../k", "rebalance", json!({})), "the key"),
        (request("k", "rebalance", json!({"to": 3})), "/to"),
        (
            request("k", "rebalance", json!({"to": "s3://me:hunter2@host/"})),
            "a secret",
        ),
    ] {
        let error = plugin.start(&request).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Invalid);
        assert!(error.message().contains(cause), "{error}");
    }
    assert!(server.requests().is_empty());
    assert_eq!(plugin.operation("k").await, Ok(None));
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn a_forgotten_operation_is_not_started_again() {
    let (server, host) = (Faulty::start("a", &["forgets"]), rebalancer());
    let request = request("k", "rebalance", json!({}));
    let error = server.join(&host).run(&request, |_| ()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid);
    assert!(error.message().contains("forgotten"), "{error}");
    assert_eq!(server.requests().len(), 1);
}

/// kube-rs reconcilers must be `Send`.
#[tokio::test]
async fn calls_can_be_spawned() {
    let task = tokio::spawn(async {
        let request = request("k", "rebalance", json!({}));
        rebalancer().plugins()[0].run(&request, |_| ()).await
    });
    assert_eq!(task.await.unwrap().unwrap_err().kind(), ErrorKind::Retry);
}

#[test]
fn an_operation_that_the_first_release_stored_opens_and_a_later_one_does_not() {
    let stored = std::fs::read(repo("testdata/released/plugin-operation.json")).unwrap();
    let mut stored: Value = serde_json::from_slice(&stored).unwrap();
    let operation: Operation = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(
        (operation.key(), operation.state()),
        ("b1", OperationState::Succeeded)
    );
    assert_eq!((operation.done(), operation.total()), (4, Some(4)));
    assert_eq!(operation.outputs()["location"], "data/backups/nightly");

    // A CRD prunes the fields that its schema lacks.
    let schema = json!(schemars::schema_for!(Operation));
    let names = |map: &Value| Vec::from_iter(map.as_object().unwrap().keys().cloned());
    assert_eq!(names(&schema["properties"]), names(&json!(operation)));

    stored["version"] = "v2".into();
    let error = serde_json::from_value::<Operation>(stored).unwrap_err();
    assert!(error.to_string().contains(r#"version "v2""#), "{error}");
}
