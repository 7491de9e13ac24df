//! Queries of a real Prometheus.

use std::time::{Duration, SystemTime};

use celpack::cluster::prometheus::{Prometheus, PrometheusBuilder};
use celpack::object::Object;
use serde_json::{Value, json};

use crate::harness::{Pack, assert_no_errors, assert_one_error, detection, entries, text};
use crate::prometheus::{PASSWORD, Server};

/// The report of a rule that always fires, with the samples of `promql` as evidence. It looks at
/// one ConfigMap for each of `values`, which is at `object.data.value`.
pub(crate) async fn ask(
    server: PrometheusBuilder,
    promql: Value,
    values: &[&str],
    now: SystemTime,
) -> Value {
    let body = "with: {samples: samples}\nwhen: samples.size() >= 0\n\
                evidence: {values: 'samples.map(s, string(s.value))'}";
    let query = json!({"kind": "Query", "name": "samples", "promql": promql}).to_string();
    let catalog = Pack::new(&[&query, &detection("seen", "v1 ConfigMap", body)]).catalog();
    let objects = values.iter().enumerate().map(|(position, value)| {
        Object::from_value(&json!({
            "apiVersion": "v1", "kind": "ConfigMap",
            "metadata": {"name": format!("{position:03}")}, "data": {"value": value},
        }))
    });
    let objects = objects.collect::<Result<Vec<_>, _>>().unwrap();
    let reader = server.build().unwrap();
    serde_json::to_value(catalog.examine(&objects, &reader, now).await).unwrap()
}

/// Each finding's values, with spaces between them.
pub(crate) fn values(report: &Value) -> Vec<String> {
    let values = |finding: &Value| {
        Vec::from_iter(entries(&finding["evidence"], "values").iter().map(text)).join(" ")
    };
    entries(report, "findings").iter().map(values).collect()
}

#[tokio::test]
#[ignore = "needs prometheus"]
async fn a_label_value_cannot_change_a_query() {
    let long = "é".repeat(1000);
    let hostile = [
        "plain",
        r#"plain"} or used{claim!=""#,
        r#"plain",other=~".*"#,
        "plain\"}\n# \nor vector(99) #",
        "{a}'b'`c`",
        "back\\",
        "\\\"",
        ".*",
        "plain|back",
        "$claim",
        "a&query=vector(99)",
        "\u{0}\t\r\u{2028}😀",
        &long,
    ];
    let (server, now) = (Server::start(), SystemTime::now());
    for (position, value) in hostile.iter().enumerate() {
        server.write("used", &[("claim", value)], position as f64, now);
    }

    let own_sample_only = Vec::from_iter((0..hostile.len()).map(|n| n.to_string()));
    let claim = json!({"claim": "object.data.value"});
    for promql in [
        json!({"template": r#"used{claim="$claim"}"#, "params": claim}),
        json!({"template": r#"used{claim=~"$claim"}"#, "params": claim}),
        json!({"template": "used", "match": claim}),
    ] {
        let builder = Prometheus::builder(&server.url).with_ca_file(server.ca_file());
        let report = ask(builder, promql, &hostile, now).await;
        assert_no_errors(&report);
        assert_eq!(values(&report), own_sample_only);
    }
}

#[tokio::test]
#[ignore = "needs prometheus"]
async fn every_kind_of_answer_is_understood() {
    let (server, now) = (Server::start(), SystemTime::now());
    let earlier = now - Duration::from_mins(20);
    server.write("used", &[], 7.5, earlier);
    let trusting = |url: &str| Prometheus::builder(url).with_ca_file(server.ca_file());
    let query = |server, promql: &str, time| ask(server, json!({"template": promql}), &[""], time);

    for (promql, time, expected) in [
        ("used", earlier, "7.5"),
        ("used", now, ""),
        ("1 + 1", now, "2"),
        ("vector(0 / 0)", now, "NaN"),
        ("vector(-1 / 0)", now, "-Inf"),
    ] {
        let report = query(trusting(&format!("{}/", server.url)), promql, time).await;
        assert_eq!(values(&report), [expected], "{promql}: {report:#}");
    }

    let url = &server.url;
    for (server, promql, message) in [
        (trusting(url), r#"used{store="down"}"#, "is partial: "),
        (trusting(url), "used[1h]", "an instant vector"),
        (trusting(url), "nonsense(1)", "400 Bad Request: "),
        (trusting(&url.replace("/prefix", "/other")), "1", "404"),
        (trusting(&url.replace("me:", "you:")), "1", "401"),
        (Prometheus::builder(url), "1", "certificate"),
    ] {
        let report = query(server, promql, now).await;
        assert_one_error(&report, message);
        assert!(values(&report).is_empty() && !report.to_string().contains(PASSWORD));
    }
}
