//! What the host refuses to start, and to believe.

use celpack::ErrorKind;
use celpack::plugin::{Host, OperationRequest};
use serde_json::{Value, json};

use crate::harness::{Faulty, database, host};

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
