//! Services in a dump that has no EndpointSlices, under the built-in packs.

use serde_json::{Value, json};

use crate::support::{Run, celpack};

fn object(kind: &str, name: &str, mut rest: Value) -> Value {
    rest["apiVersion"] = "v1".into();
    rest["kind"] = kind.into();
    rest["metadata"] = json!({
        "name": name, "namespace": "shop", "labels": {"app": name, "tier": "web"},
        "creationTimestamp": "2020-01-01T00:00:00Z",
    });
    rest
}

fn service(name: &str, target: Value) -> Value {
    let ports = json!([{"port": 443, "targetPort": target}]);
    let spec = json!({"selector": {"app": name, "tier": "web"}, "ports": ports});
    object("Service", name, json!({"spec": spec}))
}

fn pod(name: &str, ready: &str) -> Value {
    let ports = json!([{"name": "https", "containerPort": 8443}]);
    let conditions = json!([{"type": "Ready", "status": ready}]);
    let rest = json!({
        "spec": {"containers": [{"name": "app", "image": "app:1", "ports": ports}]},
        "status": {"phase": "Running", "podIP": "10.0.0.1", "conditions": conditions},
    });
    object("Pod", name, rest)
}

fn endpoints(name: &str, key: &str) -> Value {
    let subset = json!({key: [{"ip": "10.0.0.1"}], "ports": [{"port": 8443}]});
    object("Endpoints", name, json!({"subsets": [subset]}))
}

/// The objects other than Pods that have a finding, open or pending.
fn alarms(objects: &[Value], flags: &[&str]) -> Vec<String> {
    let mut scan = celpack();
    let report = scan
        .args(["scan", "-o", "json"])
        .args(flags)
        .feed(json!(objects).to_string())
        .json();
    assert_eq!(report["errors"], json!([]));
    let findings = ["findings", "pending"].map(|key| report[key].as_array().unwrap().iter());
    let objects = findings
        .into_iter()
        .flatten()
        .map(|finding| &finding["object"]);
    let others = objects.filter(|object| object["kind"] != "Pod");
    let mut names = Vec::from_iter(others.map(|it| it["name"].as_str().unwrap().to_owned()));
    names.sort();
    names.dedup();
    names
}

#[test]
fn services_are_judged_by_their_pods() {
    let hook = |name| {
        let service = json!({"namespace": "shop", "name": name, "port": 443});
        json!({"name": name, "failurePolicy": "Fail", "clientConfig": {"service": service}})
    };
    let objects = [
        service("up", json!("https")),
        pod("up", "True"),
        service("down", json!(8443)),
        pod("down", "False"),
        service("misnamed", json!("http")),
        pod("misnamed", "True"),
        service("unmatched", json!(8443)),
        object(
            "Service",
            "manual",
            json!({"spec": {"ports": [{"port": 443}]}}),
        ),
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": "hooks"}, "webhooks": [hook("up"), hook("manual")],
        }),
    ];
    assert_eq!(
        alarms(&objects, &["--complete"]),
        ["down", "misnamed", "unmatched"]
    );
}

#[test]
fn endpoints_count_before_pods_and_slices_before_both() {
    let mut objects = vec![
        service("up", json!(8443)),
        endpoints("up", "addresses"),
        service("down", json!(8443)),
        endpoints("down", "notReadyAddresses"),
        pod("down", "True"),
    ];
    assert_eq!(alarms(&objects, &["--complete"]), ["down"]);
    objects.push(
        json!({"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSliceList", "items": []}),
    );
    assert_eq!(alarms(&objects, &["--complete"]), ["down", "up"]);
}

#[test]
fn the_services_of_a_chart_are_not_judged() {
    let none = |kind| json!({"apiVersion": "apps/v1", "kind": kind, "items": []});
    let mut objects = vec![
        none("DeploymentList"),
        none("StatefulSetList"),
        service("web", json!(8443)),
        endpoints("other", "addresses"),
        object("Pod", "test", json!({"spec": {"containers": []}})),
    ];
    assert!(alarms(&objects, &[]).is_empty());
    objects.push(pod("live", "True"));
    assert_eq!(alarms(&objects, &[]), ["web"]);
}
