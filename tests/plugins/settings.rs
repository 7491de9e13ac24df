//! Mistakes under the config's `plugins` key.

use celpack::config::Config;
use celpack::plugin::Host;
use celpack::redact::Redactor;
use serde_json::json;

use crate::harness::{Faulty, try_host};

#[test]
fn a_mistake_is_refused_before_any_call() {
    let hook = json!({"event": "scale", "phase": "before", "fail": "open"});
    for (enabled, cause) in [
        (json!([{"name": "a,b=c"}]), "DNS label"),
        (
            json!([{"name": "a"}, {"name": "a"}]),
            "plugin is listed twice",
        ),
        (
            json!([{"name": "a", "hooks": [hook, hook]}]),
            "event is listed twice",
        ),
        (
            json!([{"name": "a", "address": "https://a:1"}]),
            "HOST:PORT",
        ),
        (json!([{"name": "a", "timeout": "0s"}]), "above 0s"),
        (json!([{"name": "a", "timeout": "1h"}]), "at most 300s"),
        (
            json!([{"name": "a", "proposes": ["p/a"]}]),
            "`diagnoses: true`",
        ),
    ] {
        let error = try_host(json!({ "enabled": enabled })).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn a_probe_points_at_what_the_plugin_does_not_offer() {
    let server = Faulty::start("a", &[]);
    for (event, operation, culprit) in [
        ("failover", "rebalance", None),
        ("fail-over", "rebalance", Some("fail-over")),
        ("failover", "backup", Some("backup")),
    ] {
        let config = Config::from_yaml(&format!(
            "{{apiVersion: celpack.dev/v1, kind: Config, plugins: {{enabled: [{{name: a, \
             timeout: 2m, operations: [{operation}], \
             hooks: [{{event: {event}, phase: before, fail: closed}}]}}]}}}}"
        ));
        let host = Host::new(config.unwrap().plugins(), Redactor::base()).unwrap();
        let error = server.join(&host).probe().await.err();
        let blamed = error
            .as_ref()
            .map(|it| it.location().unwrap().underlined().unwrap());
        assert_eq!(blamed, culprit);
    }
}
