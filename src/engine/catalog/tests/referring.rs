//! `get` by a reference.

use super::compiling::refusal;
use super::*;

fn rules(kinds: &str) -> String {
    query(
        "target",
        &format!("get: {{reference: object.spec.?ref, kinds: {kinds}}}"),
    ) + &detection(
        "d",
        "Widget",
        "with: {target: target}\nwhen: 'true'\nlet: {it: target.?spec.?mark.orValue('none')}\nkey: it",
    )
}

const KINDS: &str = "[{apiVersion: apps/v1, kind: Deployment}, {apiVersion: v1, kind: Service}, {apiVersion: v1, kind: Node}]";

/// The mark of the object that `reference` leads to, or why there is none.
fn follow(catalog: &Catalog, reference: &Value) -> String {
    let marked = |kind, path, mark| object(kind, path, json!({"spec": {"mark": mark}}));
    let objects = [
        object("Widget", "a/w", json!({"spec": {"ref": reference}})),
        marked("Deployment", "a/web", "deployment"),
        marked("Service", "a/web", "service"),
        marked("Service", "b/web", "elsewhere"),
        marked("Node", "web", "node"),
    ];
    let report = to_json(&examine(catalog, &objects));
    let outcomes = [
        &report["errors"][0]["message"],
        &report["skipped"][0]["why"],
        &report["findings"][0]["key"],
    ];
    outcomes
        .into_iter()
        .find_map(Value::as_str)
        .unwrap()
        .to_owned()
}

#[test]
fn a_reference_leads_to_one_of_the_listed_kinds() {
    let catalog = catalog(&rules(KINDS));
    for (reference, outcome) in [
        (
            json!({"apiVersion": "apps/v1beta2", "kind": "Deployment", "name": "web"}),
            "deployment",
        ),
        (
            json!({"apiGroup": "apps", "kind": "Deployment", "name": "web"}),
            "deployment",
        ),
        (
            json!({"kind": "Deployment", "name": "web", "uid": "web"}),
            "deployment",
        ),
        (
            json!({"group": "", "kind": "Service", "name": "web"}),
            "service",
        ),
        (
            json!({"kind": "Service", "name": "web", "namespace": "b"}),
            "elsewhere",
        ),
        (json!({"kind": "Node", "name": "web"}), "node"),
        (json!({"kind": "Service", "name": "gone"}), "none"),
        (
            json!({"kind": "Service", "name": "web", "uid": "earlier"}),
            "none",
        ),
        (Value::Null, "none"),
        (json!({"kind": "Secret", "name": "web"}), "does not list"),
        (
            json!({"group": "knative.dev", "kind": "Service", "name": "web"}),
            "does not list",
        ),
        (json!({"name": "web"}), "has no `kind`"),
        (json!("web"), "expected a reference"),
    ] {
        let found = follow(&catalog, &reference);
        assert!(found.contains(outcome), "{reference}: {found}");
    }
    let listed: Vec<_> = catalog.queried().iter().map(|it| it.kind()).collect();
    assert_eq!(listed, ["Node", "Service", "Deployment"]);
}

#[test]
fn a_lone_kind_is_the_default_and_another_namespace_needs_the_grant() {
    let rules = rules("[{apiVersion: v1, kind: Service}]");
    let catalog = link([compile("p", &rules, &PackOptions::default())]);
    assert_eq!(follow(&catalog, &json!({"name": "web"})), "service");
    let far = follow(&catalog, &json!({"name": "web", "namespace": "b"}));
    assert!(far.contains("otherNamespaces"), "{far}");
}

#[test]
fn a_get_is_by_name_or_by_reference() {
    for (rules, words) in [
        (rules("[]"), "1 to 16 `kinds`"),
        (
            rules("[{apiVersion: '*', kind: Widget}]"),
            "must name its group",
        ),
        (
            rules(&format!("{KINDS}, name: x")),
            "or else `reference` and `kinds`",
        ),
        (
            query("q", "get: {apiVersion: v1, name: x}"),
            "needs `apiVersion`, `kind` and `name`",
        ),
    ] {
        let (message, ..) = refusal(&rules);
        assert!(message.contains(words), "{message}");
    }
}
