//! The scheduling helpers, and the real scheduler and API server on the same cases.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::evaluate;
use crate::helpers::{NOT_SCHEDULES, SCHEDULES};
use crate::support::Run;
use crate::support::control_plane::ControlPlane;

/// Each has one letter for a name. `a` to `c` differ in their labels, and the rest in their taints.
fn nodes() -> Vec<Value> {
    let taint = |key, value, effect| json!({"key": key, "value": value, "effect": effect});
    let node = |name: &str, mut labels: Value, spec: Value| {
        labels["id"] = name.into();
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": spec})
    };
    vec![
        node(
            "a",
            json!({"zone": "x", "cores": "8", "gpu": ""}),
            json!({}),
        ),
        node("b", json!({"zone": "y", "cores": "016"}), json!({})),
        node(
            "c",
            json!({"cores": "many"}),
            json!({"taints": [taint("k", "v", "PreferNoSchedule")]}),
        ),
        node(
            "d",
            json!({}),
            json!({"taints": [taint("k", "v", "NoSchedule")]}),
        ),
        node(
            "e",
            json!({}),
            json!({"taints": [taint("k", "", "NoExecute")]}),
        ),
        node(
            "f",
            json!({}),
            json!({"taints": [taint("k", "v", "NoSchedule"), taint("j", "v", "NoSchedule")]}),
        ),
        node("g", json!({}), json!({"unschedulable": true})),
    ]
}

fn is(key: &str, operator: &str, values: &[&str]) -> Value {
    json!({"key": key, "operator": operator, "values": values})
}

/// Pod specs, each with the nodes that it may be placed on.
fn specs() -> Vec<(Value, &'static str)> {
    let terms = |terms: Value| {
        let required = json!({"nodeSelectorTerms": terms});
        json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}})
    };
    let term = |all: &[Value]| terms(json!([{"matchExpressions": all}]));
    let named = |operator, name| json!([is("metadata.name", operator, &[name])]);
    let tolerating = |tolerations: Value| json!({"tolerations": tolerations});
    let mut both = term(&[is("cores", "Gt", &["1"])]);
    both["nodeSelector"] = json!({"zone": "y"});
    let preferred =
        json!([{"weight": 1, "preference": {"matchExpressions": [is("zone", "In", &["z"])]}}]);
    vec![
        (json!({}), "abc"),
        (json!({"nodeSelector": {"zone": "x"}}), "a"),
        (json!({"nodeSelector": {"gpu": ""}}), "a"),
        (json!({"nodeSelector": {"zone": "y", "cores": "16"}}), ""),
        (term(&[is("zone", "In", &["x", "y"])]), "ab"),
        (term(&[is("zone", "NotIn", &["x"])]), "bc"),
        (term(&[is("gpu", "Exists", &[])]), "a"),
        (term(&[is("zone", "DoesNotExist", &[])]), "c"),
        (term(&[is("cores", "Gt", &["8"])]), "b"),
        (term(&[is("cores", "Lt", &["16"])]), "a"),
        (term(&[is("cores", "Gt", &["few"])]), ""),
        (
            term(&[is("zone", "Exists", &[]), is("gpu", "DoesNotExist", &[])]),
            "b",
        ),
        (terms(json!([{}])), ""),
        (
            terms(
                json!([{}, {"matchExpressions": [is("zone", "In", &["x"])]}, {"matchFields": named("In", "c")}]),
            ),
            "ac",
        ),
        (
            terms(
                json!([{"matchExpressions": [is("zone", "Exists", &[])], "matchFields": named("NotIn", "a")}]),
            ),
            "b",
        ),
        (both, "b"),
        (
            json!({"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}}}),
            "abc",
        ),
        (tolerating(json!([{"operator": "Exists"}])), "abcdefg"),
        (
            tolerating(json!([{"operator": "Exists", "effect": "NoSchedule"}])),
            "abcdfg",
        ),
        (
            tolerating(json!([{"key": "k", "operator": "Exists"}])),
            "abcde",
        ),
        (tolerating(json!([{"key": "k"}])), "abce"),
        (tolerating(json!([{"key": "k", "value": "v"}])), "abcd"),
        (
            tolerating(json!([{"key": "k", "value": "v", "effect": "NoExecute"}])),
            "abc",
        ),
        (
            tolerating(json!([{"key": "k", "effect": "NoExecute", "tolerationSeconds": 1}])),
            "abce",
        ),
        (
            tolerating(
                json!([{"key": "j", "operator": "Equal", "value": "v"}, {"key": "k", "value": "v"}]),
            ),
            "abcdf",
        ),
        (
            tolerating(json!([{"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}])),
            "abcg",
        ),
    ]
}

/// Label selectors, each with the nodes whose labels it selects.
fn selectors() -> Vec<(Value, &'static str)> {
    let all = |all: &[Value]| json!({"matchExpressions": all});
    vec![
        (json!({}), "abcdefg"),
        (Value::Null, ""),
        (json!({"matchLabels": {"zone": "x", "gpu": ""}}), "a"),
        (all(&[is("zone", "In", &["y", "z"])]), "b"),
        (
            all(&[is("zone", "NotIn", &["y"]), is("cores", "Exists", &[])]),
            "ac",
        ),
        (
            json!({"matchLabels": {"cores": "8"}, "matchExpressions": [is("gpu", "DoesNotExist", &[])]}),
            "",
        ),
    ]
}

/// The names of the nodes `n` for which `condition` holds, where `object.given` is `given`.
fn names_where(condition: &str, given: &Value) -> Result<Value, String> {
    let object = json!({"apiVersion": "v1", "kind": "X", "nodes": nodes(), "given": given});
    let source = format!("object.nodes.filter(n, {condition}).map(n, n.metadata.name).join()");
    evaluate(&source, &object)
}

#[test]
fn the_helpers_place_pods() {
    for (spec, nodes) in specs() {
        let fits = "object.given.selectsNode(n) && object.?given.toleratesNode(optional.of(n))";
        assert_eq!(names_where(fits, &spec), Ok(nodes.into()), "{spec}");
    }
    for (selector, nodes) in selectors() {
        let selected = names_where("n.matchesSelector(object.?given)", &selector);
        assert_eq!(selected, Ok(nodes.into()), "{selector}");
    }
    for (condition, given, nodes) in [
        ("n.matchesLabels(object.given)", json!({"zone": "y"}), "b"),
        ("n.matchesLabels(object.given)", json!({}), ""),
        (
            "n.matchesNodeSelector(object.given)",
            json!({"nodeSelectorTerms": [{"matchExpressions": [is("gpu", "Exists", &[])]}]}),
            "a",
        ),
        (
            "n.matchesNodeSelector(object.given)",
            json!({"nodeSelectorTerms": []}),
            "",
        ),
        (
            "n.spec.?taints.orValue([]).exists(t, object.given.tolerates(t))",
            json!({"tolerations": [{"key": "k", "value": "v"}]}),
            "cdf",
        ),
        ("object.podSpec().selectsNode(n)", json!({}), ""),
    ] {
        assert_eq!(
            names_where(condition, &given),
            Ok(nodes.into()),
            "{condition}"
        );
    }
}

#[test]
fn an_operand_of_the_wrong_shape_is_an_error() {
    for (condition, words) in [
        ("object.selectsNode(n)", "call `podSpec()`"),
        ("object.toleratesNode(n)", "call `podSpec()`"),
        ("object.given.tolerates(n)", "use `toleratesNode`"),
        ("n.matchesSelector(object.given)", "`matchesLabels`"),
        ("n.matchesNodeSelector(object.given)", "nodeSelectorTerms"),
        ("n.matchesLabels(object.kind)", "no such overload"),
    ] {
        let error = names_where(condition, &json!({"zone": "x"})).unwrap_err();
        assert!(error.contains(words), "{condition}: {error}");
    }
}

fn pod(namespace: &str, name: &str, mut spec: Value) -> Value {
    spec["containers"] = json!([{"name": "c", "image": "none"}]);
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": namespace, "name": name}, "spec": spec})
}

/// Each case becomes a Pod for each node, which may go to that node or nowhere. A selector becomes
/// an affinity for the Pods in `kube-public`, of which each node has one with its own labels.
#[test]
#[ignore = "needs etcd, kube-apiserver and kube-scheduler"]
fn the_scheduler_places_them_alike() {
    let plane = ControlPlane::start_with("--disable-admission-plugins TaintNodesByCondition");
    let near = |(selector, nodes)| {
        let term =
            json!({"labelSelector": selector, "namespaces": ["kube-public"], "topologyKey": "id"});
        let affinity =
            json!({"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
        (
            json!({"affinity": affinity, "tolerations": [{"operator": "Exists"}]}),
            nodes,
        )
    };
    let cases = [specs(), selectors().into_iter().map(near).collect()].concat();

    let (mut objects, mut expected) = (Vec::new(), BTreeSet::new());
    for mut node in nodes() {
        let id = node["metadata"]["name"].as_str().unwrap().to_owned();
        let mut anchor = pod("kube-public", &id, json!({"nodeName": id}));
        anchor["metadata"]["labels"] = node["metadata"]["labels"].clone();
        node["status"] = json!({"allocatable": {"pods": "100"}});
        objects.extend([node, anchor]);
        for (number, (spec, nodes)) in cases.iter().enumerate() {
            let name = format!("case-{number}-{id}");
            let mut pod = pod("default", &name, spec.clone());
            pod["spec"]["nodeSelector"]["id"] = id.as_str().into();
            objects.push(pod);
            if nodes.contains(&id) {
                expected.insert(name);
            }
        }
    }
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    plane
        .kubectl()
        .args(["create", "-f", "-"])
        .feed(list.to_string())
        .exits(0);
    plane.start_scheduler();

    let deadline = Instant::now() + Duration::from_secs(240);
    let pods = loop {
        let pods = plane.get("default", "pods")["items"]
            .as_array()
            .unwrap()
            .clone();
        if pods
            .iter()
            .all(|pod| pod["status"]["conditions"][0]["type"] == "PodScheduled")
        {
            break pods;
        }
        assert!(Instant::now() < deadline, "some Pods were never tried");
        sleep(Duration::from_secs(1));
    };
    assert_eq!(pods.len(), cases.len() * nodes().len());
    let placed = pods
        .iter()
        .filter(|pod| pod["spec"]["nodeName"].is_string());
    let placed = placed.map(|pod| pod["metadata"]["name"].as_str().unwrap().to_owned());
    assert_eq!(BTreeSet::from_iter(placed), expected);
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn the_api_server_takes_the_same_schedules() {
    let plane = ControlPlane::start();
    let create = |schedule: &str| {
        let args = [
            "create",
            "cronjob",
            "c",
            "--image=none",
            "--dry-run=server",
            "--schedule",
            schedule,
        ];
        plane.kubectl().args(args).run()
    };
    for (schedule, _) in SCHEDULES {
        create(schedule).exits(0);
    }
    for schedule in NOT_SCHEDULES {
        let refusal = create(schedule).exits(1).stderr;
        assert!(refusal.contains("spec.schedule"), "{schedule}: {refusal}");
    }
}
