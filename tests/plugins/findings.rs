//! Diagnoses and notifications. A plugin can propose only what the admin granted, within bounds.

use std::fs;
use std::time::SystemTime;

use celpack::action::Reason;
use celpack::catalog::Catalog;
use celpack::config::{Config, Phase};
use celpack::object::Object;
use celpack::plugin::{Change, Diagnosis, Hook, OperationRequest};
use celpack::query::Snapshot;
use celpack::report::Finding;
use serde_json::{Value, json};

use crate::harness::{Faulty, database, host};

const ACTION: &str = "workloads/set-memory-limit";
const PACK: &str = "
{apiVersion: celpack.dev/v1, kind: Pack, name: sample, version: 1.0.0, description: A sample.}";
const RULE: &str = "
kind: Detection
name: failed
resource: {apiVersion: v1, kind: Pod}
forEach: object.spec.containers
key: item.name
when: object.status.phase == 'Failed'
severity: warning
reason: Failed
summary: The pod failed.
evidence: {message: object.status.message}";

/// A Pod, and its Deployment.
fn objects() -> [Object; 2] {
    let metadata = json!({"namespace": "shop", "name": "web"});
    let containers = json!([{"name": "app", "resources": {"limits": {"memory": "256Mi"}}}]);
    let spec = json!({ "containers": containers });
    let status = json!({"phase": "Failed", "message": "bad login password=hunter2"});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": spec, "status": status});
    let spec = json!({"template": {"spec": spec}});
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec});
    [pod, deployment].map(|mut object| {
        object["metadata"] = metadata.clone();
        Object::from_value(&object).unwrap()
    })
}

fn finding() -> Finding {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("pack.yaml"), PACK).unwrap();
    fs::write(dir.path().join("rule.yaml"), RULE).unwrap();
    let catalog = Config::dangerously_unsigned([dir.path()])
        .load_blocking()
        .unwrap();
    catalog.detect(&objects()[0], SystemTime::now()).findings()[0].clone()
}

fn granting(actions: Value) -> Catalog {
    let config = json!({"packs": [{"builtin": "workloads", "actions": actions}]});
    Config::from_value(&config)
        .unwrap()
        .load_blocking()
        .unwrap()
}

async fn diagnose(server: &Faulty, catalog: &Catalog) -> Diagnosis {
    let enabled = json!({"name": "a", "timeout": "2m", "diagnoses": true, "proposes": [ACTION]});
    let host = host(json!([enabled]));
    let (finding, objects, reader) = (finding(), objects(), Snapshot::default());
    let plugin = server.join(&host);
    let diagnoses = plugin.diagnose(&finding, &objects, catalog, &reader, SystemTime::now());
    assert_send(diagnoses).await.unwrap().remove(0)
}

fn assert_send<T: Send>(future: T) -> T {
    future
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn a_proposal_becomes_the_catalog_s_own_plan() {
    let server = Faulty::start("a", &[]);
    let diagnosis = diagnose(
        &server,
        &granting(json!(["set-memory-limit", "set-replicas"])),
    )
    .await;
    assert_eq!(diagnosis.cause(), "CacheTooLarge");
    assert!(!diagnosis.evidence()["dsn"].contains("hunter2"));

    let plan = diagnosis.plan().unwrap();
    assert_eq!(
        (plan.action(), plan.target().kind()),
        (ACTION, "Deployment")
    );
    assert_eq!(plan.changes()[0].new_value(), "384Mi");

    let sent = &server.requests()[0];
    assert_eq!(sent["actions"], json!([ACTION]));
    assert_eq!(sent["finding"]["rule"], "sample/failed");
    assert_eq!(sent["finding"]["severity"], "warning");
    assert!(!sent.to_string().contains("hunter2"), "{sent}");

    diagnose(&server, &granting(json!([]))).await;
    assert_eq!(server.requests()[1].get("actions"), None);
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn a_proposal_beyond_the_grant_has_no_plan() {
    let both = json!(["set-memory-limit", "set-replicas"]);
    let elsewhere = json!([{"name": "set-memory-limit", "namespaces": ["other"]}]);
    for (fault, grants, reason) in [
        ("greedy", &both, Reason::Bound),
        ("ungranted", &both, Reason::NotGranted),
        ("stray-target", &both, Reason::NoTarget),
        ("none", &elsewhere, Reason::NotGranted),
    ] {
        let diagnosis = diagnose(&Faulty::start("a", &[fault]), &granting(grants.clone())).await;
        assert_eq!(diagnosis.plan(), None);
        assert_eq!(diagnosis.refused().unwrap().reason(), reason, "{fault}");
    }
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn a_plugin_sees_findings_only_if_the_admin_said_so() {
    let (server, finding, catalog) = (Faulty::start("a", &[]), finding(), granting(json!([])));
    for notifications in [false, true] {
        let host = host(json!([{"name": "a", "timeout": "2m", "notifications": notifications}]));
        let (plugin, reader) = (server.join(&host), Snapshot::default());
        let diagnoses = plugin.diagnose(&finding, &[], &catalog, &reader, SystemTime::now());
        assert_eq!(diagnoses.await, Ok(Vec::new()));
        plugin
            .notify("n1", Change::Resolved, &finding)
            .await
            .unwrap();
        assert_eq!(server.requests().len(), usize::from(notifications));
    }
    let sent = &server.requests()[0];
    assert_eq!([&sent["key"], &sent["change"]], ["n1", "CHANGE_RESOLVED"]);
    assert_eq!(sent["finding"]["resource"]["name"], "web");
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn no_text_from_a_plugin_can_act_on_a_terminal_or_a_log() {
    let server = Faulty::start("a", &["noisy", "not-ready", "crash"]);
    let hooks = json!([{"event": "failover", "phase": "before", "fail": "closed"}]);
    let host =
        host(json!([{"name": "a", "timeout": "2m", "hooks": hooks, "operations": ["rebalance"]}]));
    let plugin = server.join(&host);

    let (description, unready) = (plugin.describe().await.unwrap(), plugin.probe().await);
    let hook = Hook::new(Phase::Before, "failover", database("shop"));
    let decision = host.hook(&hook).await;
    let request = OperationRequest::new("k", "rebalance", database("shop"), json!({}));
    let operation = plugin.start(&request).await.unwrap();
    let diagnosis = diagnose(&server, &granting(json!(["set-memory-limit"]))).await;
    for text in [
        description.version(),
        description.operations()[0].description(),
        unready.unwrap_err().message(),
        decision.failures()[0].message(),
        operation.message(),
        &operation.outputs()["n0"],
        diagnosis.summary(),
        diagnosis.advice().unwrap(),
        &diagnosis.evidence()["dsn"],
        diagnosis.refused().unwrap().action(),
    ] {
        assert!(text.ends_with(r"\u{1b}[2J\n\u{202e}"), "{text:?}");
    }
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn an_answer_with_too_many_entries_is_refused() {
    let server = Faulty::start("a", &["wordy", "many-outputs"]);
    let host = host(
        json!([{"name": "a", "timeout": "2m", "diagnoses": true, "operations": ["rebalance"]}]),
    );
    let (plugin, finding, catalog) = (server.join(&host), finding(), granting(json!([])));

    let diagnoses = plugin.diagnose(&finding, &[], &catalog, &(), SystemTime::now());
    let error = diagnoses.await.unwrap_err();
    assert!(
        error
            .message()
            .ends_with("`diagnoses` has more than 16 entries"),
        "{error}"
    );
    let request = OperationRequest::new("k", "rebalance", database("shop"), json!({}));
    let error = plugin.start(&request).await.unwrap_err();
    assert!(
        error
            .message()
            .ends_with("`outputs` has more than 32 entries"),
        "{error}"
    );
}
