use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::*;
use crate::base::yaml;

const DEPLOYMENT: &str = "{apiVersion: apps/v1, kind: Deployment}";
const WIDGET: &str = "{apiVersion: example.test/v1, kind: Widget}";
const MEMORY: &str = "setQuantity: {value: $v, min: 64Mi, max: 1Gi, maxFactor: 1.5, \
    direction: increase, path: 'spec.template.spec.containers[name=$c].resources.limits.memory'}";
const REPLICAS: &str = "setInteger: {path: spec.replicas, value: $v, min: 1, max: 10, maxStep: 3}";

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Error> {
    yaml::documents("test.yaml", text.as_bytes())?[0].deserialize()
}

fn compile(resource: &str, steps: &str) -> Result<Action, Error> {
    let document = parse(&format!(
        "kind: Action\nname: act\nresource: {resource}\npatch: [{steps}]\n\
         params: {{type: object, properties: {{v: {{}}, c: {{type: string}}}}}}"
    ))?;
    Action::compile("pack", "sha256:0", &document, &Schemas::new())
}

fn plan(action: &Action, object: &Value, params: Value) -> Result<Plan, Refusal> {
    let now = SystemTime::UNIX_EPOCH + Duration::from_millis(1_767_225_600_900);
    action.plan(object, &params, now, |text| text.replace("hunter2", "***"))
}

fn deployment(replicas: i64) -> Value {
    let containers = json!([
        {"name": "proxy"},
        {"name": "app", "resources": {"limits": {"memory": "512Mi"}}},
    ]);
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"namespace": "shop", "name": "web"},
        "spec": {"replicas": replicas, "template": {"spec": {"containers": containers}}},
    })
}

fn widget(spec: Value) -> Value {
    json!({"apiVersion": "example.test/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": spec})
}

#[test]
fn a_plan_holds_the_minimal_patch_and_its_undo() {
    let action = compile(DEPLOYMENT, MEMORY).unwrap();
    let plan = plan(&action, &deployment(3), json!({"c": "app", "v": "768Mi"})).unwrap();
    let path = "/spec/template/spec/containers/1/resources/limits/memory";
    assert_eq!(
        plan.patch(),
        json!([{"op": "replace", "path": path, "value": "768Mi"}])
    );
    assert_eq!(
        plan.undo(),
        Some(json!([{"op": "replace", "path": path, "value": "512Mi"}]))
    );
    let field = "spec.template.spec.containers[name=app].resources.limits.memory";
    assert_eq!(plan.diff(), format!("- {field}: 512Mi\n+ {field}: 768Mi\n"));
    assert!(!plan.needs_approval());
    assert_eq!(serde_json::from_value::<Plan>(json!(plan)).unwrap(), plan);
}

#[test]
fn an_old_value_cannot_add_a_line_to_the_diff() {
    let action = compile(
        WIDGET,
        "setEnum: {path: spec.mode, value: $v, values: [a, b]}",
    )
    .unwrap();
    for old in ["a\n+ spec.safe: true", "a\u{2028}+ spec.safe: true"] {
        let planned = plan(&action, &widget(json!({"mode": old})), json!({"v": "b"}));
        assert_eq!(planned.unwrap_err().reason(), Reason::Schema);
    }
}

#[test]
fn a_refusal_names_the_broken_rule() {
    let action = compile(DEPLOYMENT, MEMORY).unwrap();
    for (params, reason) in [
        (json!({"c": 1, "v": "600Mi"}), "schema"),
        (json!({"c": "app", "v": "lots"}), "schema"),
        (json!({"c": "app", "v": "Mi"}), "schema"),
        (json!({"c": "app", "v": "600000000.0001"}), "schema"),
        (json!({"c": "app", "vv": "600Mi"}), "schema"),
        (json!({"c": "app", "v": "2Gi"}), "bound"),
        (json!({"c": "app", "v": "805306369"}), "step"),
        (json!({"c": "app", "v": "500Mi"}), "direction"),
        (json!({"c": "db", "v": "600Mi"}), "noSuchElement"),
        (json!({"c": "proxy", "v": "600Mi"}), "noSuchElement"),
        (json!({"c": "app", "v": "0.5Gi"}), "noChange"),
        (json!({"c": "app"}), "noChange"),
    ] {
        let refusal = plan(&action, &deployment(3), params.clone()).unwrap_err();
        assert_eq!(refusal.reason().to_string(), reason, "{params}: {refusal}");
    }
}

#[test]
fn a_change_from_outside_the_bounds_is_irreversible() {
    let action = compile(DEPLOYMENT, REPLICAS).unwrap();
    let plan = plan(&action, &deployment(12), json!({"v": 10.0})).unwrap();
    assert_eq!(plan.changes()[0].new_value(), &json!(10));
    assert!(plan.is_irreversible() && plan.needs_approval());
    assert_eq!(plan.undo(), None);
}

#[test]
fn a_default_stands_for_an_absent_field() {
    let step =
        "setInteger: {path: spec.max, value: $v, min: 1, max: 200, maxStep: 10, default: 100}";
    let (action, object) = (compile(WIDGET, step).unwrap(), widget(json!({"max": null})));
    let reason = |v| {
        plan(&action, &object, json!({"v": v}))
            .unwrap_err()
            .reason()
    };
    assert_eq!((reason(100), reason(111)), (Reason::NoChange, Reason::Step));

    let plan = plan(&action, &object, json!({"v": 110})).unwrap();
    assert_eq!(
        plan.patch(),
        json!([{"op": "add", "path": "/spec/max", "value": 110}])
    );
    assert_eq!(plan.undo().unwrap()[0]["value"], 100);
}

#[test]
fn two_steps_create_their_parent_once_and_only_a_revert_removes_it() {
    let steps = r#"setBoolean: {path: spec.a.on, value: true}, setBoolean: {path: 'spec.a["x/~"]', value: $v}"#;
    let action = compile(WIDGET, steps).unwrap();
    let plan = plan(&action, &widget(json!({})), json!({"v": false})).unwrap();
    let patch = json!([
        {"op": "add", "path": "/spec/a", "value": {"on": true}},
        {"op": "add", "path": "/spec/a/x~1~0", "value": false},
    ]);
    let removing =
        |last| json!([{"op": "remove", "path": "/spec/a/x~1~0"}, {"op": "remove", "path": last}]);
    assert_eq!(plan.patch(), patch);
    assert_eq!(plan.undo(), Some(removing("/spec/a/on")));

    #[cfg(feature = "kube")]
    for (map, last) in [
        (json!({"on": true, "x/~": false}), "/spec/a"),
        (json!({"on": true, "x/~": false, "theirs": 1}), "/spec/a/on"),
    ] {
        let revert = action.undo(&plan, &widget(json!({"a": map}))).unwrap();
        assert_eq!(json!(revert), removing(last));
    }
}

#[test]
fn a_plan_never_shows_a_secret() {
    let action = compile(WIDGET, "setEnum: {path: spec.mode, value: a, values: [a]}").unwrap();
    assert!(plan(&action, &widget(json!({"mode": "b"})), json!({})).is_ok());
    let refusal = plan(&action, &widget(json!({"mode": "hunter2"})), json!({})).unwrap_err();
    assert_eq!(refusal.reason(), Reason::Schema);
}

#[test]
fn an_ambiguous_element_is_refused() {
    let action = compile(WIDGET, "setBoolean: {path: 'spec.l[k=$c].on', value: true}").unwrap();
    let object = widget(json!({"l": [{"k": "a"}, {"k": "a"}]}));
    let refusal = plan(&action, &object, json!({"c": "a"})).unwrap_err();
    assert_eq!(refusal.reason(), Reason::NoSuchElement);
}

#[test]
fn a_stamp_overwrites_only_a_time() {
    let action = compile(WIDGET, "stampAnnotation: {path: metadata.annotations.at}").unwrap();
    let stamp = |old: &str| {
        let mut object = widget(json!({}));
        object["metadata"]["annotations"] = json!({"at": old});
        plan(&action, &object, json!({}))
    };
    let plan = stamp("2025-06-01T12:00:00+02:00").unwrap();
    assert_eq!(plan.changes()[0].new_value(), "2026-01-01T00:00:00Z");
    assert_eq!(stamp("enabled").unwrap_err().reason(), Reason::Schema);
}

#[test]
fn a_bad_step_is_refused_at_load() {
    let integer = |rest| format!("setInteger: {{path: spec.replicas, {rest}}}");
    let at = |path| format!("setBoolean: {{path: '{path}', value: true}}");
    for (step, message) in [
        (integer("value: $v, min: 1"), "max"),
        (integer("value: $v, min: 5, max: 1"), "is above `max`"),
        (integer("value: $x, min: 1, max: 5"), "not declared"),
        (integer("value: $c, min: 1, max: 5"), "has type string"),
        (integer("value: 6, min: 1, max: 5"), "above the maximum"),
        (
            integer("value: 1, min: 1, max: 5, maxStep: 0"),
            "at least 1",
        ),
        (
            integer("value: 1, min: 1, max: 5, default: x"),
            "`default` must",
        ),
        (integer("value: 1, min: 1, max: 5000000000"), "32 bits"),
        (MEMORY.replace("1.5", "1"), "above 1"),
        (MEMORY.replace("$c", "$d"), "not declared"),
        (MEMORY.replace("name=", "nmae="), "did you mean `name`"),
        (
            MEMORY.replace("resources.limits.memory", "workingDir"),
            "not a quantity",
        ),
        (at("spec.pasued"), "did you mean `paused`"),
        (at("spec.replicas"), "is an integer"),
        (at("spec.template.spec.containers.tty"), "pick an element"),
        (
            at("spec.template.spec.containers[name=$c].name"),
            "picks its element",
        ),
        (
            "setEnum: {path: spec.strategy.type, value: $v, values: []}".into(),
            "1 to 64",
        ),
        (
            "stampAnnotation: {path: metadata.labels.at}".into(),
            "must end in",
        ),
        (format!("{REPLICAS}, {REPLICAS}"), "two steps"),
        (String::new(), "1 to 12 steps"),
    ] {
        let error = compile(DEPLOYMENT, &step).unwrap_err();
        assert!(error.to_string().contains(message), "{step}: {error}");
        assert!(error.location().is_some(), "{error}");
    }
}

#[test]
fn security_kinds_and_paths_are_refused() {
    let set = |path: &str| format!("setEnum: {{path: '{path}', value: a, values: [a]}}");
    let stamp = |path: &str| format!("stampAnnotation: {{path: '{path}'}}");
    let kinds = [
        "{apiVersion: v1, kind: Secret}",
        "{apiVersion: v1, kind: Harmless, plural: secrets}",
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}",
        "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy}",
        "{apiVersion: cilium.io/v2, kind: Harmless, plural: ciliumnetworkpolicies}",
        "{apiVersion: constraints.gatekeeper.sh/v1, kind: Anything}",
    ];
    let steps = [
        set("metadata.labels.a"),
        set(r#"["metadata"].name"#),
        set("spec.containers[name=a].image"),
        set("spec.sidecarImage"),
        set("spec.extra_env[name=a].value"),
        set("spec.podSecurityContext.mode"),
        set("spec.volumes[name=a].emptyDir.medium"),
        set("spec.hostPID"),
        stamp(r#"metadata.annotations["sidecar.istio.io/inject"]"#),
        stamp("spec.volumes[name=a].metadata.annotations.at"),
    ];
    let by_kind = kinds.map(|kind| compile(kind, &set("spec.mode")));
    for result in by_kind
        .into_iter()
        .chain(steps.map(|step| compile(WIDGET, &step)))
    {
        let error = result.unwrap_err();
        assert!(error.message().contains("security"), "{error}");
    }
}

#[test]
fn a_name_cannot_widen_a_role() {
    for resource in [
        "{apiVersion: example.test/*, kind: Widget}",
        "{apiVersion: example.test/v1, kind: Widget, plural: '*'}",
        "{apiVersion: example.test/v1, kind: Widget, plural: widgets/status}",
        "{apiVersion: apps/v1, kind: Widget, plural: deployments}",
        "{apiVersion: apps/v1, kind: Deployment, plural: daemonsets}",
    ] {
        assert!(compile(resource, REPLICAS).is_err(), "{resource}");
    }
}

fn granted(terms: &str) -> Result<Action, Error> {
    parse::<Grant>(&format!("{{name: act, {terms}}}"))?.narrow(compile(DEPLOYMENT, REPLICAS)?)
}

#[test]
fn a_grant_narrows() {
    let outcome = |terms, v| plan(&granted(terms).unwrap(), &deployment(3), json!({"v": v}));
    let reason = |terms, v| outcome(terms, v).unwrap_err().reason();
    assert_eq!(reason("bounds: {max: 4}", 5), Reason::Bound);
    assert_eq!(
        reason("bounds: [{path: spec.replicas, maxStep: 1}]", 5),
        Reason::Step
    );
    assert_eq!(
        reason("bounds: {direction: increase}", 2),
        Reason::Direction
    );
    assert_eq!(reason("namespaces: [lab]", 4), Reason::NotGranted);
    assert!(
        outcome("namespaces: [shop], approval: required", 4)
            .unwrap()
            .needs_approval()
    );
}

#[test]
fn a_grant_that_widens_or_does_nothing_is_an_error() {
    for terms in [
        "bounds: {max: 11}",
        "bounds: {min: 0}",
        "bounds: {maxStep: 4}",
        "bounds: {min: 5, max: 4}",
        "bounds: {maxFactor: 2}",
        "bounds: {maximum: 4}",
        "bounds: {path: spec.paused, max: 4}",
        "namespaces: []",
        "namespaces: null",
        "namespaces: ['*']",
    ] {
        assert!(granted(terms).is_err(), "{terms}");
    }
}

#[test]
fn an_annotation_takes_a_listed_value_and_the_undo_removes_it() {
    let step = "setAnnotation: {path: 'metadata.annotations[\"a.example/pause\"]', value: $v, \
        values: [true, false]}";
    let set = |action: &Action, old: Value, new: &str| {
        let mut object = widget(json!({}));
        object["metadata"]["annotations"] = json!({"a.example/pause": old, "b": "c"});
        plan(action, &object, json!({"v": new}))
    };
    let action = compile(WIDGET, step).unwrap();
    let path = "/metadata/annotations/a.example~1pause";
    let first = set(&action, Value::Null, "true").unwrap();
    assert_eq!(
        first.patch(),
        json!([{"op": "add", "path": path, "value": "true"}])
    );
    assert_eq!(first.undo(), Some(json!([{"op": "remove", "path": path}])));
    assert!(
        !set(&action, json!("false"), "true")
            .unwrap()
            .needs_approval()
    );
    assert!(
        set(&action, json!("other"), "true")
            .unwrap()
            .needs_approval()
    );
    assert_eq!(
        set(&action, Value::Null, "yes").unwrap_err().reason(),
        Reason::Bound
    );

    let grant: Grant = parse("{name: act, bounds: {values: ['false']}}").unwrap();
    let narrowed = grant.narrow(action).unwrap();
    assert_eq!(
        set(&narrowed, Value::Null, "true").unwrap_err().reason(),
        Reason::Bound
    );
}

#[test]
fn only_a_harmless_annotation_of_the_object_itself_can_be_set() {
    let set = |path: &str| {
        let step = format!("setAnnotation: {{path: '{path}', value: true, values: [true]}}");
        compile(DEPLOYMENT, &step)
    };
    let own = |key: &str| set(&format!("metadata.annotations[\"{key}\"]"));
    for key in [
        "strimzi.io/manual-rolling-update",
        "strimzi.io/rebalance",
        "cnpg.io/hibernation",
    ] {
        own(key).unwrap();
    }
    for key in [
        "kubectl.kubernetes.io/restartedAt",
        "celpack.dev/ignore",
        "argocd.argoproj.io/sync-options",
        "nginx.org/server-snippets",
        "a.example/proxy-image",
    ] {
        assert!(
            own(key).unwrap_err().message().contains("security"),
            "{key}"
        );
    }
    for path in [
        "spec.template.metadata.annotations.a",
        "metadata.labels.a",
        "metadata.annotations[name=$c].a",
    ] {
        assert!(
            set(path).unwrap_err().message().contains("must be"),
            "{path}"
        );
    }
}

#[test]
fn the_size_of_a_custom_resources_own_volume_is_no_security_path() {
    let grow = |resource, path: &str| {
        let step = format!("setQuantity: {{path: '{path}', value: $v, min: 1Gi, max: 9Gi}}");
        compile(resource, &step)
    };
    let action = grow(WIDGET, "spec.storage.volumes[id=$c].size").unwrap();
    let object = widget(json!({"storage": {"volumes": [{"id": 0, "size": "1Gi"}]}}));
    let plan = plan(&action, &object, json!({"c": "0", "v": "2Gi"})).unwrap();
    assert_eq!(plan.patch()[0]["path"], "/spec/storage/volumes/0/size");

    for (resource, path) in [
        (
            DEPLOYMENT,
            "spec.template.spec.volumes[name=a].emptyDir.sizeLimit",
        ),
        (WIDGET, "spec.volumes[name=a].emptyDir.sizeLimit"),
        (WIDGET, "spec.podSpec.volumes[name=a].size"),
        (WIDGET, "spec.storage.volumes[id=$c].claimName"),
        (WIDGET, "spec.volumes[name=a].volumes[id=$c].size"),
        (WIDGET, "spec.secret.volumes[id=$c].size"),
    ] {
        let error = grow(resource, path).unwrap_err();
        assert!(error.message().contains("security path"), "{path}: {error}");
    }
}
