//! An API server that misbehaves.

use std::sync::{Condvar, Mutex};
use std::time::{Instant, SystemTime};

use celpack::ErrorKind;
use celpack::catalog::Catalog;
use celpack::cluster::api::Cluster;
use celpack::cluster::delivery::{Mode, Puller};
use serde_json::{Value, json};

use crate::harness::{
    Pack, assert_hidden, assert_no_errors, assert_one_error, detection, entries, found, marked,
    pods_and_services,
};
use crate::mock::{Fault, Mock, Reply, Request, TOKEN};
use crate::support::Run;
use crate::support::control_plane::client;

fn pod(name: &str, label: &str) -> Value {
    json!({"metadata": {"namespace": "shop", "name": name, "labels": {label: "web"}}})
}

/// A cluster with one marked Service, which selects `app=web`, and whose Pods are listed by `pods`.
fn cluster(pods: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Mock {
    let mut service = pod("web", "broken");
    service["spec"] = json!({"selector": {"app": "web"}});
    Mock::api(move |request| match request.path.as_str() {
        "/api/v1/services" => Reply::list([service.clone()], ""),
        _ => pods(request),
    })
}

fn scan(cluster: &Mock) -> Value {
    let pack = pods_and_services();
    let outcome = pack.scan(&cluster.kubeconfig()).arg("-A").run();
    assert_hidden(&outcome, TOKEN);
    outcome.exits(1).json()
}

#[test]
fn a_kind_is_listed_once_for_its_rules_and_its_queries() {
    let cluster = cluster(|_| Reply::ok(r#"{"metadata": {}, "items": null}"#));
    let report = scan(&cluster);
    assert_eq!(found(&report), ["t/no-pods web", "t/service web"]);
    assert_no_errors(&report);
    assert_eq!(cluster.requests("/pods").len(), 1);
    assert_eq!(cluster.requests("/secrets").len(), 0);
}

#[test]
fn a_list_that_fails_is_named_once_and_is_never_empty() {
    let faults: [Fault; _] = [
        (|_| Reply::status(403, "no"), "(v1 Pod): forbidden"),
        (|_| Reply::status(404, "gone"), "404 Not Found"),
        (|_| Reply::status(410, "expired"), "410 Gone"),
        (|_| Reply::status(429, "later"), "429 Too Many Requests"),
        (
            |it| Reply::status(500, &format!("bad {}", it.headers["authorization"])),
            "500 Internal Server Error: bad Bearer [REDACTED]",
        ),
        (|_| Reply::ok("<html>Sign in</html>"), "not what the"),
        (|_| Reply::status(200, "not a list"), "not what the"),
        (|_| Reply::ok(r#"{"items": [{"#), "cut short"),
        (|_| Reply::Cut, "unreachable"),
        (|_| Reply::Endless, "larger than 64 MiB"),
        (|_| Reply::list([], "again"), "the same page twice"),
        (
            |_| Reply::status(400, &"long ".repeat(1 << 14)),
            "400 Bad Request",
        ),
    ];
    std::thread::scope(|scope| {
        for (fault, message) in faults {
            scope.spawn(move || {
                let report = scan(&cluster(fault));
                assert_eq!(found(&report), ["t/service web"], "{message}");
                assert_one_error(&report, message);
                assert_eq!(report["errors"][0]["otherRules"], json!(["t/no-pods"]));
            });
        }
    });
}

#[test]
#[ignore = "makes 10,000 requests"]
fn a_list_that_never_ends_is_given_up_on() {
    let report = scan(&cluster(|it| Reply::list([], &it.earlier.to_string())));
    assert_one_error(&report, "more than 10000 pages");
}

#[test]
fn a_list_whose_second_page_fails_is_not_a_short_list() {
    let report = scan(&cluster(|request| match request.query.get("continue") {
        None => Reply::list([pod("other", "tier")], "2"),
        Some(_) => Reply::status(400, "bad token"),
    }));
    assert_eq!(found(&report), ["t/service web"]);
    assert_one_error(&report, "400 Bad Request: bad token");
}

#[test]
fn a_passing_fault_is_retried_after_the_wait_that_the_server_asks_for() {
    let start = Instant::now();
    let report = scan(&cluster(|request| match request.earlier {
        0 => Reply::Whole(429, "retry-after: 2\r\n".into(), String::new()),
        1 => Reply::status(503, "etcd has no leader"),
        2 => Reply::Cut,
        _ => Reply::list([pod("web-1", "app")], ""),
    }));
    assert!(start.elapsed().as_secs() >= 2);
    assert_eq!(found(&report), ["t/service web"]);
    assert_no_errors(&report);
}

#[test]
fn a_page_that_is_too_large_is_asked_for_in_smaller_ones() {
    let report = scan(&cluster(|request| match &*request.query["limit"] {
        "500" => Reply::Endless,
        _ => Reply::list([pod("web-1", "app")], ""),
    }));
    assert_no_errors(&report);
    assert_eq!(report["objects"], 2);
}

#[test]
fn a_continue_token_reaches_the_server_as_it_came() {
    let token = "a+b/c=&limit=1#";
    let report = scan(&cluster(move |request| {
        match request.query.get("continue") {
            None => Reply::list([], token),
            Some(given) if given == token => Reply::list([pod("web-1", "app")], ""),
            Some(_) => Reply::status(400, "bad token"),
        }
    }));
    assert_no_errors(&report);
    assert_eq!(report["objects"], 2);
}

#[test]
fn a_malformed_item_is_named_and_its_neighbours_are_examined() {
    let mut secret = pod("imposter", "tier");
    secret["kind"] = "Secret".into();
    for item in [json!(7), json!({}), json!({"metadata": []}), secret] {
        let items = [item, pod("crashed", "broken")];
        let report = scan(&cluster(move |_| Reply::list(items.clone(), "")));
        // The unreadable Pod may be the one that the Service selects.
        assert_eq!(found(&report), ["t/pod crashed", "t/service web"]);
        assert_one_error(&report, "an item is unreadable");
    }
}

#[test]
fn a_server_that_hangs_is_given_up_on() {
    let cluster = Mock::start(|_| Reply::Silent);
    let pack = pods_and_services();
    let mut scan = pack.scan(&cluster.kubeconfig());
    let outcome = scan.arg("--request-timeout=200ms").run().exits(4);
    assert!(outcome.stderr.contains("timed out"), "{outcome:?}");
}

#[test]
fn a_server_that_is_not_a_cluster_is_not_a_healthy_one() {
    for body in ["{}", r#"{"items": []}"#, "Welcome"] {
        let server = Mock::start(move |_| Reply::ok(body));
        let pack = pods_and_services();
        pack.scan(&server.kubeconfig()).run().exits(4);
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Mock::start(|_| Reply::list([], ""));
    let location = format!("location: {}/\r\n", elsewhere.url);
    let report = scan(&cluster(move |_| {
        Reply::Whole(307, location.clone(), String::new())
    }));
    assert_one_error(&report, "307 Temporary Redirect");
    assert!(elsewhere.requests("").is_empty());
}

#[test]
fn of_secrets_only_the_metadata_is_asked_for() {
    let cluster = Mock::api(|_| Reply::list([pod("tls", "broken")], ""));
    let pack = Pack::new(&[&marked("secret", "v1 Secret")]);
    let report = pack.scan(&cluster.kubeconfig()).arg("-A").run().json();
    assert_eq!(found(&report), ["t/secret tls"]);
    let accept = &cluster.requests("/secrets")[0].headers["accept"];
    assert!(accept.contains("as=PartialObjectMetadataList"), "{accept}");
}

#[test]
fn logs_are_fetched_under_a_budget_and_their_faults_are_named_once() {
    let pack = Pack::new(&[
        "kind: Query\nname: log\nlogs: {}",
        &detection("quiet", "v1 Pod", "with: {log: log}\nwhen: log == []"),
    ]);
    let scan = |pods: usize, log: fn(&Request) -> Reply| {
        let cluster = Mock::api(move |request| {
            if request.path.ends_with("/log") {
                log(request)
            } else {
                Reply::list((0..pods).map(|n| pod(&format!("p{n}"), "app")), "")
            }
        });
        let report = pack.scan(&cluster.kubeconfig()).arg("-A").run().json();
        (report, cluster.requests("/log").len())
    };

    let (report, requests) = scan(250, |_| Reply::ok(""));
    assert_eq!((entries(&report, "findings").len(), requests), (200, 200));
    assert_one_error(&report, "at most 200 container logs");

    let faults: [Fault; _] = [
        (|it| Reply::status(500, &it.path), "500"),
        (|_| Reply::status(400, "a name must be specified"), "400"),
        (|_| Reply::Endless, "larger than 1 MiB"),
    ];
    for (fault, message) in faults {
        let (report, requests) = scan(3, fault);
        assert_eq!((found(&report).len(), requests), (0, 3));
        assert_one_error(&report, message);
    }
}

#[tokio::test]
async fn a_write_is_sent_once_by_a_client_that_retries() {
    for status in [429, 503, 504] {
        let server = Mock::start(move |_| Reply::status(status, "later"));
        let client = client(&server.kubeconfig()).await;
        let chosen = Mode::choose(&client, "shop", Puller::new("celpack")).await;
        assert_eq!(chosen.unwrap_err().kind(), ErrorKind::Retry);
        let requests = server.requests("/pods");
        assert_eq!(requests.len(), 1, "{status}");
        assert!(requests[0].headers.contains_key("content-length"));
    }
}

#[tokio::test]
async fn a_refusal_carries_its_status_and_only_a_passing_one_is_worth_a_retry() {
    let catalog = Catalog::builder().build().unwrap();
    let statuses = [400, 401, 403, 405, 422].map(|status| (status, ErrorKind::Invalid));
    let passing = [404, 409, 503].map(|status| (status, ErrorKind::Retry));
    for (status, kind) in statuses.into_iter().chain(passing) {
        let server = Mock::start(move |_| Reply::status(status, "no"));
        let cluster = Cluster::new(client(&server.kubeconfig()).await);
        let scan = cluster.scan(&catalog, SystemTime::now());
        let error = scan.run(&cluster).await.unwrap_err();
        assert_eq!((error.http_status(), error.kind()), (Some(status), kind));
    }
}

#[test]
fn logs_that_hang_hold_up_no_others() {
    // A tenth of the logs come only once every log has been asked for.
    let asked = (Mutex::new(0), Condvar::new());
    let cluster = Mock::api(move |request| {
        if !request.path.ends_with("/log") {
            return Reply::list((0..200).map(|n| pod(&format!("p{n}"), "app")), "");
        }
        let mut count = asked.0.lock().unwrap();
        *count += 1;
        asked.1.notify_all();
        if request.path.ends_with("0/log") {
            drop(asked.1.wait_while(count, |count| *count < 200));
        }
        Reply::ok("")
    });
    let pack = Pack::new(&[
        "kind: Query\nname: log\nlogs: {}",
        &detection("quiet", "v1 Pod", "with: {log: log}\nwhen: log == []"),
    ]);
    let report = pack.scan(&cluster.kubeconfig()).arg("-A").run().json();
    assert_no_errors(&report);
    assert_eq!(entries(&report, "findings").len(), 200);
}
