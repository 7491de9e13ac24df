//! Verdicts, failure policies and isolation.

use std::time::Duration;

use celpack::ErrorKind;
use celpack::config::Phase;
use celpack::object::Object;
use celpack::plugin::{Endpoint, Hook, Host, Verdict};
use serde_json::{Value, json};

use crate::harness::{Faulty, config, database, follow, host};

const WAIT: Verdict = Verdict::RetryAfter(Duration::from_secs(15));

fn enabled(name: &str, fail: &str, timeout: &str) -> Value {
    let hooks = json!([{"event": "failover", "phase": "before", "fail": fail}]);
    json!({"name": name, "timeout": timeout, "hooks": hooks})
}

fn failover() -> Hook {
    Hook::new(Phase::Before, "failover", database("shop"))
}

#[tokio::test]
async fn an_undiscovered_plugin_fails_as_the_admin_chose() {
    for (fail, verdict) in [("open", Verdict::Continue), ("closed", WAIT)] {
        let decision = host(json!([enabled("a", fail, "1s")]))
            .hook(&failover())
            .await;
        assert_eq!(decision.verdict(), verdict);
        assert_eq!(
            decision.failures()[0].message(),
            "plugin `a`: not discovered yet"
        );
    }
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn no_valid_answer_is_never_consent() {
    for (fault, timeout, cause) in [
        ("hang", "500ms", "no answer within 500ms"),
        ("crash", "2m", "Internal: login with password="),
        ("no-verdict", "2m", "no known verdict"),
        ("huge", "2m", "the limit is: 1048576 bytes"),
        ("retries-late", "2m", "is not from 1 to 3600"),
        ("no-Hooks", "2m", "Unimplemented"),
    ] {
        let server = Faulty::start("a", &[fault]);
        let host = host(json!([enabled("a", "closed", timeout)]));
        server.join(&host);
        let decision = host.hook(&failover()).await;
        let reason = decision.reason().unwrap();
        assert_eq!(decision.verdict(), WAIT, "{fault}");
        assert!(
            reason.contains(cause) && !reason.contains("hunter2"),
            "{reason}"
        );
    }
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn the_strictest_verdict_wins_and_a_hung_plugin_holds_up_no_other() {
    let names = ["fine", "busy", "hang", "veto"];
    let servers = names.map(|name| Faulty::start(name, &[name]));
    let ask = async |count| {
        let plugins = names[..count]
            .iter()
            .map(|name| enabled(name, "closed", "5m"));
        let host = host(plugins.collect());
        for server in &servers[..count] {
            server.join(&host);
        }
        host.hook(&failover()).await
    };

    assert_eq!(ask(1).await.verdict(), Verdict::Continue);
    assert_eq!(
        ask(2).await.verdict(),
        Verdict::RetryAfter(Duration::from_secs(90))
    );
    let vetoed = ask(4).await;
    assert_eq!(vetoed.verdict(), Verdict::Veto);
    assert!(
        vetoed.failures().is_empty(),
        "it waited for the hung plugin's deadline"
    );

    let reason = vetoed.reason().unwrap();
    assert!(
        reason.starts_with(r"plugin `veto`: \u{1b}[2Jpassword="),
        "{reason}"
    );
    assert!(
        !reason.contains("hunter2") && reason.len() < 1100,
        "{reason}"
    );
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn a_plugin_is_sent_only_enabled_hooks_and_no_secret() {
    let server = Faulty::start("a", &[]);
    let host = host(json!([enabled("a", "closed", "2m")]));
    server.join(&host);

    let not_enabled = Hook::new(Phase::After, "failover", database("shop"));
    assert_eq!(host.hook(&not_enabled).await.verdict(), Verdict::Continue);
    assert!(server.requests().is_empty());

    let env =
        json!([{"name": "DB_PASSWORD", "value": "hunter2"}, {"name": "MODE", "value": "fast"}]);
    let applied = json!({"kubectl.kubernetes.io/last-applied-configuration": "hunter2"});
    for object in [
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"k": "hunter2"}}),
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "annotations": applied},
               "spec": {"containers": [{"name": "app", "env": env}]}}),
    ] {
        let hook = Hook::new(
            Phase::Before,
            "failover",
            Object::from_value(&object).unwrap(),
        )
        .with_details(json!({"to": "postgres://app:hunter2@replica/shop"}));
        assert_eq!(host.hook(&hook).await.verdict(), Verdict::Continue);
    }
    let sent = Value::from(server.requests()).to_string();
    assert!(
        sent.contains("fast") && sent.contains("@replica/shop"),
        "{sent}"
    );
    assert!(!sent.contains("hunter2"), "{sent}");

    let huge = failover().with_details(json!({"note": "a ".repeat(3 << 20)}));
    assert!(
        host.hook(&huge)
            .await
            .reason()
            .unwrap()
            .contains("larger than")
    );
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn a_server_with_another_name_is_sent_nothing() {
    let impostor = Faulty::start("b", &[]);
    let host = host(json!([enabled("a", "closed", "2m")]));
    host.connect("a", Endpoint::local(&impostor.address).unwrap())
        .unwrap();

    let decision = host.hook(&failover()).await;
    assert_eq!(decision.failures()[0].kind(), ErrorKind::Untrusted);
    assert!(impostor.requests().is_empty());
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools"]
async fn each_call_goes_by_the_config_that_is_in_force() {
    let server = Faulty::start("a", &["busy"]);
    let (handle, reloader) = follow(config(json!({})));
    let host = Host::new(handle);
    let endpoint = Endpoint::local(&server.address).unwrap();
    host.connect("a", endpoint).unwrap();
    let under = async |enabled: Value| {
        let replaced = reloader.replace(config(json!({ "enabled": enabled })));
        replaced.await.unwrap();
        let decision = host.hook(&failover()).await;
        (decision.verdict(), server.requests().len())
    };
    let (a, busy) = (enabled("a", "closed", "2m"), Duration::from_secs(90));

    assert_eq!(under(json!([])).await, (Verdict::Continue, 0));
    assert_eq!(under(json!([a])).await, (Verdict::RetryAfter(busy), 1));
    let kept = host.plugin("a").unwrap();
    assert_eq!(under(json!([{"name": "a"}])).await, (Verdict::Continue, 1));
    assert_eq!(under(json!([])).await, (Verdict::Continue, 1));
    for error in [kept.describe().await.err(), host.plugin("a").err()] {
        assert_eq!(error.unwrap().message(), "plugin `a`: not enabled");
    }

    assert_eq!(under(json!([a, {"name": "B"}])).await, (WAIT, 1));
    let error = kept.probe().await.unwrap_err();
    assert!(error.message().contains("DNS label"), "{error}");
    assert_eq!(under(json!([a])).await, (Verdict::RetryAfter(busy), 2));
}
