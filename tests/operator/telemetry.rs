//! The spans and metrics that `docs/embedding.md` lists.

use std::time::SystemTime;

use celpack::action::Execution;
use celpack::catalog::Catalog;
use celpack::cluster::executor::{Executor, Outcome};
use celpack::config::Config;
use serde_json::json;
use tracing_subscriber::fmt::format::FmtSpan;

use crate::support::counters::Counters;
use crate::support::repo;

#[test]
fn loads_evaluations_cost_errors_and_actions_are_counted_and_traced() {
    let (counters, log) = (Counters::default(), tempfile::NamedTempFile::new().unwrap());
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .with_span_events(FmtSpan::NEW)
        .with_writer(log.reopen().unwrap());
    metrics::with_local_recorder(&counters, || {
        tracing::subscriber::with_default(subscriber.finish(), work);
    });

    let rule = "pack=memory rule=oom-killed";
    assert_eq!(counters.get("pack_loads", "pack=memory outcome=loaded"), 1);
    assert_eq!(
        counters.get("pack_loads", "pack=builtin absent outcome=invalid"),
        1
    );
    assert_eq!(counters.get("rule_evaluations", rule), 2);
    assert_eq!(counters.get("rule_errors", rule), 1);
    assert!(counters.get("rule_cost", rule) > 2);
    assert_eq!(
        counters.get("rule_evaluations", "pack=memory rule=limit-too-low"),
        0
    );
    let action = "pack=memory action=memory/set-memory-limit outcome=refused";
    assert_eq!(counters.get("actions", action), 1);

    let log = std::fs::read_to_string(log.path()).unwrap();
    for part in [
        r#"load{packs=1}:compile{pack="memory"}"#,
        "examine{objects=2}",
        r#"a rule failed rule="memory/oom-killed""#,
        r#"act{action="memory/set-memory-limit""#,
        "celpack::audit",
    ] {
        assert!(log.contains(part), "no `{part}` in:\n{log}");
    }
}

/// Everything stays on this thread, where the recorder and the subscriber are.
fn work() {
    let absent = Config::from_value(&json!({"packs": [{"builtin": "absent"}]})).unwrap();
    absent.load_blocking().unwrap_err();
    let config = Config::dangerously_unsigned([repo("tests/operator/pack")]);
    let catalog = config.load_blocking().unwrap();
    let object = |value| catalog.projection().object_from_value(&value).unwrap();
    let pods = [json!([{"name": "app"}]), json!("not a list")].map(|statuses| {
        object(
            json!({"apiVersion": "v1", "kind": "Pod", "status": {"containerStatuses": statuses}}),
        )
    });
    let container = json!({"name": "app", "resources": {"limits": {"memory": "128Mi"}}});
    let deployment = object(json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"namespace": "shop", "name": "web"},
        "spec": {"template": {"spec": {"containers": [container]}}},
    }));

    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(async {
        let now = SystemTime::now();
        catalog.examine(&pods, &(), now).await;
        let params = json!({"container": "app", "limit": "256Mi"});
        let plan = catalog.plan("memory/set-memory-limit", &deployment, &params, &(), now);
        let plan = plan.await.unwrap();

        // A plan that is no longer granted is refused before any request is made.
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", silent.local_addr().unwrap());
        let client = kube::Config::new(url.parse().unwrap()).try_into().unwrap();
        let mut executor = Executor::new(client, (), Execution::default());
        let empty = Catalog::builder().build().unwrap();
        let record = executor.apply(&empty, &plan).await.unwrap();
        assert_eq!(record.outcome(), Outcome::Refused);
    });
}
