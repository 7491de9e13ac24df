//! What the API server cannot answer for: our helpers, and the libraries that it lacks.

use serde_json::{Value, json};

use crate::evaluate;

fn widget(generation: Value, status: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"generation": generation}, "status": status})
}

#[test]
fn fresh_is_false_only_while_the_status_is_behind() {
    for (observed, is_fresh) in [
        (json!(9), false),
        (json!("9"), false),
        (json!(9.0), false),
        (json!(10), true),
        (json!("10"), true),
        (json!(11), true),
        (json!("5f6d7c8b9"), true),
        (json!(null), true),
        (json!([9]), true),
    ] {
        let object = widget(json!(10), json!({"observedGeneration": observed}));
        for source in ["object.fresh()", "optional.of(object).fresh()"] {
            assert_eq!(evaluate(source, &object), Ok(is_fresh.into()), "{observed}");
        }
    }
    let unversioned = widget(json!(null), json!({"observedGeneration": 1}));
    assert_eq!(evaluate("object.fresh()", &unversioned), Ok(true.into()));
}

#[test]
fn a_condition_is_empty_if_stale_at_either_level() {
    let reason = |outer: Value, inner: Value| {
        let ready = json!({"type": "Ready", "reason": "Up", "observedGeneration": inner});
        let conditions = json!([7, {"type": "Other", "observedGeneration": 1}, ready]);
        let status = json!({"observedGeneration": outer, "conditions": conditions});
        evaluate(
            "object.condition('Ready').?reason",
            &widget(json!(2), status),
        )
        .unwrap()
    };
    assert_eq!(reason(json!(2), json!(2)), "Up");
    assert_eq!(reason(json!(null), json!(null)), "Up");
    assert_eq!(reason(json!(1), json!(2)), Value::Null);
    assert_eq!(reason(json!(2), json!("1")), Value::Null);
}

#[test]
fn a_condition_has_its_status_as_a_string() {
    for (status, text) in [
        (json!(true), "True"),
        (json!(false), "False"),
        (json!("Unknown"), "Unknown"),
        (json!(1), "1"),
        (json!({}), "Unknown"),
    ] {
        let conditions = json!([{"type": "Ready", "status": status, "message": "m"}]);
        let object = widget(json!(1), json!({"conditions": conditions}));
        let expected = json!({"type": "Ready", "status": text, "message": "m"});
        assert_eq!(evaluate("object.condition('Ready')", &object), Ok(expected));
        assert_eq!(
            evaluate("object.condition('Ready').value().status", &object),
            Ok(text.into())
        );
    }
}

#[test]
fn pod_spec_knows_the_built_in_workloads_only() {
    let at = |name: &str| json!({"nodeName": name});
    let spec = json!({
        "nodeName": "pod",
        "template": {"spec": at("template")},
        "jobTemplate": {"spec": {"template": {"spec": at("job")}}},
    });
    for (api_version, kind, found) in [
        ("v1", "Pod", "pod"),
        ("v1", "PodTemplate", "root"),
        ("v1", "ReplicationController", "template"),
        ("apps/v1", "Deployment", "template"),
        ("apps/v1", "ReplicaSet", "template"),
        ("apps/v1", "StatefulSet", "template"),
        ("apps/v1", "DaemonSet", "template"),
        ("batch/v1", "Job", "template"),
        ("batch/v1", "CronJob", "job"),
        ("v1", "Service", "none"),
        ("batch.volcano.sh/v1alpha1", "Job", "none"),
        ("apps.kruise.io/v1beta1", "StatefulSet", "none"),
    ] {
        let template = json!({"spec": at("root")});
        let object =
            json!({"apiVersion": api_version, "kind": kind, "spec": spec, "template": template});
        let name = evaluate("object.podSpec().?nodeName.orValue('none')", &object);
        assert_eq!(name, Ok(found.into()), "{kind}");
    }
}

#[test]
fn the_helpers_never_fail() {
    for odd in [
        json!(null),
        json!(1),
        json!("x"),
        json!([]),
        json!([[null]]),
        json!({}),
    ] {
        for status in [
            odd.clone(),
            json!({"conditions": odd}),
            json!({"conditions": [{"type": odd}]}),
        ] {
            let spec = json!({"template": {"spec": 1}});
            let object = json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec, "status": status});
            for o in ["object", "object.?status", "optional.none()", "dyn(1)"] {
                let source = format!("[{o}.fresh(), {o}.condition('Ready'), {o}.podSpec()]");
                assert_eq!(
                    evaluate(&source, &object),
                    Ok(json!([true, null, null])),
                    "{object}"
                );
            }
        }
    }
}

#[test]
fn the_libraries_that_the_server_lacks() {
    let object = widget(json!(1), json!({"l": [{"a": 1, "b": 2}, {"a": 3}]}));
    let fails = Value::Null;
    for (source, expected) in [
        ("[3, 1, 2].sort()", json!([1, 2, 3])),
        ("['b', 'B', 'a'].sort()", json!(["B", "a", "b"])),
        ("[1, 2.0].sort()", fails.clone()),
        ("[[1]].sort()", fails.clone()),
        ("[1.0, double('NaN')].sort()", fails.clone()),
        (
            "[1, 'a', 1.0, [2], [2], 'a'].distinct()",
            json!([1, "a", [2]]),
        ),
        ("[[1], 2, [[3]], []].flatten()", json!([1, 2, [3]])),
        ("[[1], [[[3]]]].flatten(2)", json!([1, [3]])),
        ("[[1]].flatten(0)", json!([[1]])),
        ("[[1]].flatten(-1)", fails.clone()),
        ("[1, 2, 3].slice(1, 3) + [1].slice(1, 1)", json!([2, 3])),
        ("[1, 2].slice(1, 3)", fails.clone()),
        ("[1, 2].slice(2, 1)", fails.clone()),
        ("[1, 2].slice(-1, 1)", fails.clone()),
        ("lists.range(3) + lists.range(-1)", json!([0, 1, 2])),
        (
            "object.status.l.reverse().slice(0, 2).map(e, e.a)",
            json!([3, 1]),
        ),
        (
            "[object.status.l.first().?b, object.status.l.last().?a].unwrapOpt()",
            json!([2, 3]),
        ),
        (
            "[math.sqrt(9), math.sqrt(2.25), math.sqrt(-1)]",
            json!([3.0, 1.5, "NaN"]),
        ),
        ("math.greatest(1, double('NaN'))", fails.clone()),
        ("string(base64.decode('YW\\nJj'))", json!("abc")),
        ("base64.decode('a-_b')", fails.clone()),
        (
            "[quantity('1.5Gi')].map(q, [q.add(q), q])[0]",
            json!(["3Gi", "1536Mi"]),
        ),
    ] {
        assert_eq!(
            evaluate(source, &object).unwrap_or_default(),
            expected,
            "{source}"
        );
    }
}
