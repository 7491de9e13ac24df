//! Mistakes under the config's `plugins` key.

use celpack::config::Config;
use celpack::plugin::Host;
use serde_json::json;

use crate::harness::{Faulty, config, follow};
use crate::support::{Run, celpack};

#[test]
fn a_mistake_is_refused_before_any_call() {
    let refusal = |plugins| {
        Host::new(follow(config(plugins)).0)
            .plugin("a")
            .unwrap_err()
    };
    let hook = json!({"event": "scale", "phase": "before", "fail": "open"});
    for (enabled, cause) in [
        (json!([{"name": "a,b=c"}]), "DNS label"),
        (
            json!(vec![json!({"name": "a"}); 65]),
            "more than 64 plugins",
        ),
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
        let error = refusal(json!({ "enabled": enabled }));
        assert!(error.message().contains(cause), "{error}");
    }
    let error = refusal(json!({"namespaces": vec!["a"; 65]}));
    assert!(
        error.message().contains("more than 64 namespaces"),
        "{error}"
    );
}

#[test]
fn with_no_plugin_enabled_the_printed_roles_name_no_secret() {
    let config = tempfile::NamedTempFile::new().unwrap();
    let rbac = |plugins: &str| {
        let text = format!("{{apiVersion: celpack.dev/v1, kind: Config, plugins: {plugins}}}");
        std::fs::write(&config, text).unwrap();
        let mut command = celpack();
        command.args(["rbac", "--service-account=ops:host", "--config"]);
        command.arg(config.path()).run()
    };
    let roles = rbac("{namespaces: [db]}").exits(0).stdout;
    assert!(
        roles.contains("namespace: db") && !roles.contains("secrets"),
        "{roles}"
    );
    let refusal = rbac("{namespaces: [Db]}").exits(2).stderr;
    assert!(refusal.contains("DNS label"), "{refusal}");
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
        let host = Host::new(follow(config.unwrap()).0);
        let error = server.join(&host).probe().await.err();
        let blamed = error
            .as_ref()
            .map(|it| it.location().unwrap().underlined().unwrap());
        assert_eq!(blamed, culprit);
    }
}
