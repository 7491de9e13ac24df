//! Queries of a real Prometheus.

use std::time::{Duration, SystemTime};

use celpack::catalog::{self, PackOptions};
use celpack::cluster::prometheus::{Prometheus, PrometheusBuilder};
use celpack::config::Config;
use celpack::object::Object;
use celpack::trust::Verified;
use serde_json::{Value, json};

use crate::harness::{Pack, assert_no_errors, assert_one_error, config, detection, entries, text};
use crate::mock::{Mock, Reply};
use crate::prometheus::{PASSWORD, Server};

/// A rule that always fires, with the samples of `promql` as evidence.
fn samples_of(promql: Value) -> Pack {
    let body = "with: {samples: samples}\nwhen: samples.size() >= 0\n\
                evidence: {values: 'samples.map(s, string(s.value))'}";
    let query = json!({"kind": "Query", "name": "samples", "promql": promql}).to_string();
    Pack::new(&[&query, &detection("seen", "v1 ConfigMap", body)])
}

/// The report of that rule on one ConfigMap for each of `values`, at `object.data.value`.
pub(crate) async fn ask(
    server: PrometheusBuilder,
    promql: Value,
    values: &[&str],
    now: SystemTime,
) -> Value {
    let catalog = samples_of(promql).catalog();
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

#[tokio::test]
#[ignore = "needs prometheus"]
async fn a_hole_can_be_a_duration() {
    let (server, now) = (Server::start(), SystemTime::now());
    server.write("used", &[], 1.0, now - Duration::from_secs(10));
    for (template, window, expected) in [
        ("count_over_time(used[$w])", "duration('5m')", "5"),
        ("count_over_time(used[$w])", "object.data.value", "10"),
        (
            "count_over_time(used[1h] offset $w)",
            "duration('20m30s')",
            "10",
        ),
        ("vector($w)", "duration('1500ms')", "1.5"),
    ] {
        let builder = Prometheus::builder(&server.url).with_ca_file(server.ca_file());
        let promql = json!({"template": template, "params": {"w": window}});
        let report = ask(builder, promql, &["10m"], now).await;
        assert_eq!(values(&report), [expected], "{template}: {report:#}");
    }
}

#[tokio::test]
#[ignore = "needs prometheus"]
async fn a_query_sees_neither_another_cluster_nor_an_excluded_namespace() {
    let (server, now) = (Server::start(), SystemTime::now());
    for (labels, value) in [
        (&[("cluster", "ours"), ("namespace", "shop")][..], 10.0),
        (&[("cluster", "theirs"), ("namespace", "shop")], 95.0),
        (&[("cluster", "ours"), ("namespace", "hidden")], 200.0),
        (
            &[("cluster", "ours"), ("exported_namespace", "hidden")],
            400.0,
        ),
    ] {
        server.write("used", labels, value, now);
    }
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}});
    let objects = [Object::from_value(&object).unwrap()];
    let ask = async |promql: &str, matchers: Value, excluded: &[&str]| {
        let pack = samples_of(json!({"template": promql}));
        let keys = json!({"url": server.url, "caFile": server.ca_file(), "matchers": matchers});
        let exclude = json!({"namespaces": excluded});
        let keys = format!("packs: []\nprometheus: {keys}\nexclude: {exclude}");
        let dir = tempfile::TempDir::new().unwrap();
        let config = Config::from_path(config(dir.path(), &keys)).unwrap();
        let reader = PrometheusBuilder::from(config.prometheus().unwrap())
            .build()
            .unwrap();
        let files = celpack::source::read_directory(pack.path()).unwrap();
        let verified = Verified::dangerously_unsigned(files).unwrap();
        let pack = catalog::Pack::compile(&verified, &PackOptions::unrestricted()).unwrap();
        let catalog = config.with_pack(pack).load().await.unwrap();
        let report = json!(catalog.examine(&objects, &reader, now).await);
        assert_no_errors(&report);
        values(&report).concat()
    };

    assert_eq!(ask("sum(used)", json!([]), &[]).await, "705");
    assert_eq!(ask("sum(used)", json!([]), &["hidden"]).await, "105");
    assert_eq!(
        ask("sum(used)", json!([r#"cluster=~"o.*""#]), &[]).await,
        "610"
    );
    for (promql, expected) in [
        ("max(used)", "10"),
        (r#"used{cluster="theirs"} or used{namespace="hidden"}"#, ""),
        (
            r#"sum(label_replace(used, "namespace", "shop", "namespace", ".*"))"#,
            "10",
        ),
        (
            r#"label_replace(used{cluster="theirs"}, "cluster", "ours", "", "")"#,
            "",
        ),
        (r#"sum({__name__=~"us.+"})"#, "10"),
        ("sum(max_over_time(used[5m] offset 1m))", "10"),
        ("sum(max_over_time((-used)[5m:1m]))", "-10"),
        ("quantile(scalar(count(used)), vector(7))", "7"),
        ("used * ignoring() group_left used", "100"),
    ] {
        let seen = ask(promql, json!({"cluster": "ours"}), &["hidden"]).await;
        assert_eq!(seen, expected, "{promql}");
    }
}

#[tokio::test]
async fn a_query_is_parsed_only_if_there_is_a_matcher_to_add() {
    let empty = json!({"status": "success", "data": {"resultType": "vector", "result": []}});
    let server = Mock::start(move |_| Reply::ok(&empty));
    let (promql, now) = ("WITH (f = used) f", SystemTime::now());
    let ask = |builder| ask(builder, json!({"template": promql}), &[""], now);

    let plain = Prometheus::builder(&server.url);
    assert_no_errors(&ask(plain.clone()).await);
    let report = ask(plain.clone().with_matcher(r#"cluster="ours""#)).await;
    assert_one_error(&report, "cannot add matchers");
    let sent = server.requests("/query");
    assert_eq!(
        Vec::from_iter(sent.iter().map(|it| &it.query["query"])),
        [promql]
    );

    let error = plain.with_matcher("cluster=ours").build().unwrap_err();
    assert!(error.message().contains("not a PromQL matcher"), "{error}");
}
