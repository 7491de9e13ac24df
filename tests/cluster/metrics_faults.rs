//! A Prometheus, or a gateway before it, that misbehaves.

use std::fs;
use std::time::{Duration, SystemTime};

use celpack::cluster::prometheus::{Prometheus, PrometheusBuilder};
use celpack::config::Config;
use serde_json::{Value, json};

use crate::harness::{assert_one_error, config};
use crate::metrics::{ask, values};
use crate::mock::{Fault, Mock, Reply, Request, TOKEN};
use crate::support::free_ports;

/// One sample, with `more` at the top level.
fn vector(more: Value) -> Reply {
    let result = json!([{"metric": {}, "value": [0, "1"]}]);
    let mut body = json!({"status": "success", "data": {"resultType": "vector", "result": result}});
    (body.as_object_mut().unwrap()).extend(more.as_object().cloned().unwrap());
    Reply::ok(body)
}

/// Asks a different query for each of `objects`.
async fn report(server: PrometheusBuilder, objects: usize) -> Value {
    let promql = json!({"template": r#"up{a="$a"}"#, "params": {"a": "object.metadata.name"}});
    ask(server, promql, &vec![""; objects], SystemTime::now()).await
}

#[tokio::test]
async fn an_answer_that_is_not_whole_is_named_once_and_is_never_empty() {
    let echo = |request: &Request| {
        let token = request.headers["authorization"].replace("Bearer", "unknown");
        Reply::Whole(422, String::new(), json!({"error": token}).to_string())
    };
    let faults: [Fault; _] = [
        (|_| vector(json!({"isPartial": true})), "partial"),
        (|_| vector(json!({"status": "error", "error": "oh"})), "oh"),
        (|_| vector(json!({"data": null})), "not a vector"),
        (|_| Reply::ok("<html>Sign in</html>"), "not a vector"),
        (|_| Reply::Cut, "unreachable"),
        (|_| Reply::Endless, "larger than 64 MiB"),
        (echo, "unknown [REDACTED]"),
    ];
    for (fault, message) in faults {
        let server = Mock::start(fault);
        let report = report(Prometheus::builder(&server.url).with_bearer_token(TOKEN), 2).await;
        assert_one_error(&report, message);
        assert!(values(&report).is_empty());
    }
}

#[tokio::test]
async fn a_passing_fault_is_retried_and_a_remark_is_no_fault() {
    let server = Mock::start(|request| match request.earlier {
        0 => Reply::status(429, ""),
        1 => Reply::status(503, ""),
        _ => vector(json!({"warnings": ["PromQL info: metric might not be a counter"]})),
    });
    let report = report(Prometheus::builder(&server.url), 1).await;
    assert_eq!(values(&report), ["1"]);
}

#[tokio::test]
async fn a_server_that_is_down_is_named_once_for_all_its_queries() {
    let server = Mock::start(|_| Reply::Silent);
    let slow = Prometheus::builder(&server.url).with_timeout(Duration::from_millis(200));
    assert_one_error(&report(slow, 100).await, "Prometheus timed out");

    let closed = Prometheus::builder(format!("http://127.0.0.1:{}", free_ports()));
    assert_one_error(&report(closed, 8).await, "Prometheus is unreachable");
}

#[tokio::test]
async fn the_configs_credentials_go_to_its_own_server_only() {
    let elsewhere = Mock::start(|_| vector(json!({})));
    let location = format!("location: {}/api/v1/query\r\n", elsewhere.url);
    let home = Mock::start(move |_| Reply::Whole(307, location.clone(), String::new()));
    fs::write(home.dir.path().join("token"), format!("{TOKEN}\n")).unwrap();
    let keys = format!(
        "packs: [{{builtin: storage}}]\n\
         prometheus: {{url: '{}/mimir', bearerTokenFile: token, headers: {{X-Scope-OrgID: shop}}}}",
        home.url
    );
    let config = Config::from_path(config(home.dir.path(), &keys)).unwrap();
    let configured = PrometheusBuilder::from(config.prometheus().unwrap());
    assert!(!format!("{:?}", configured.clone().build()).contains("shop"));

    assert_one_error(&report(configured.clone(), 1).await, "307");
    let headers = &home.requests("/mimir/api/v1/query")[0].headers;
    assert_eq!(headers["authorization"], format!("Bearer {TOKEN}"));
    assert_eq!(headers["x-scope-orgid"], "shop");
    assert!(elsewhere.requests("").is_empty());

    report(configured.with_url(&elsewhere.url), 1).await;
    let headers = &elsewhere.requests("/api/v1/query")[0].headers;
    assert!(!headers.contains_key("authorization") && !headers.contains_key("x-scope-orgid"));
}

#[test]
fn bad_settings_are_refused_without_being_quoted() {
    let valid = || Prometheus::builder("http://127.0.0.1:9090");
    for builder in [
        Prometheus::builder(format!("me:{TOKEN}@127.0.0.1")),
        Prometheus::builder("file:///etc"),
        valid().with_header("X-Key", format!("{TOKEN}\nHost: a")),
        valid().with_header(format!("X-Key: {TOKEN}"), ""),
        valid().with_bearer_token(" "),
        valid().with_bearer_token_file("/nonexistent"),
        valid().with_ca_file(crate::support::repo("Cargo.toml")),
    ] {
        assert!(!builder.build().unwrap_err().to_string().contains(TOKEN));
    }
}

#[test]
fn a_token_or_an_authority_past_its_size_is_refused() {
    let (file, valid) = (
        tempfile::NamedTempFile::new().unwrap(),
        Prometheus::builder("http://127.0.0.1:9090"),
    );
    for (builder, most) in [
        (valid.clone().with_bearer_token_file(file.path()), 64 << 10),
        (valid.with_ca_file(file.path()), 4 << 20),
    ] {
        fs::write(&file, "a".repeat(most + 1)).unwrap();
        let error = builder.build().unwrap_err();
        assert!(error.message().contains("exceeds the limit"), "{error}");
    }
}
