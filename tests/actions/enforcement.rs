//! What the acting account can do with kubectl, around the library.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Outcome, Run};
use crate::world::{Packs, World, memory};

const LIMIT: &str = "/spec/template/spec/containers/1/resources/limits/memory";
const RELEASED_POLICY: &str = include_str!("../../testdata/released/policy.yaml");

fn kubectl(world: &World, kubeconfig: &Path, args: &str, patch: Option<Value>) -> Outcome {
    let mut command = world.plane.kubectl();
    command.env("KUBECONFIG", kubeconfig).args(args.split(' '));
    command
        .args(patch.map(|patch| format!("--patch={patch}")))
        .run()
}

#[track_caller]
fn assert_denied(outcome: Outcome, message: &str) {
    let stderr = outcome.exits(1).stderr;
    assert!(
        stderr.contains("ValidatingAdmissionPolicy") && stderr.contains(message),
        "{stderr}"
    );
}

fn add(path: &str, value: Value) -> Value {
    json!({"op": "add", "path": path, "value": value})
}

/// Roles far beyond the printed ones, so that only the policy stands in the way.
fn make_admin(world: &World, actor: &Path, namespace: &str) {
    let account = format!("--serviceaccount={namespace}:actor");
    let name = format!("{namespace}-admin");
    world.plane.run(&[
        "create",
        "clusterrolebinding",
        &name,
        "--clusterrole=cluster-admin",
        &account,
    ]);
    crate::support::eventually("the binding", || {
        (kubectl(world, actor, "auth can-i delete secrets", None).code == 0).then_some(())
    });
}

pub(crate) fn kubectl_cannot_leave_the_bounds(world: &World) {
    let replicas = json!({"name": "set-replicas", "namespaces": ["bounds"], "bounds": {"max": 4}});
    let more = json!({"exclude": {"namespaces": ["excluded"]}});
    let packs = Packs::builtin(
        "workloads",
        json!(["set-memory-limit", "restart", replicas]),
        more,
    );
    for name in ["bounds", "elsewhere", "excluded"] {
        world.namespace(name);
    }
    let actor = world.install("bounds", &packs, &[]);
    let run = |args: &str| kubectl(world, &actor, args, None);
    let patch_in = |namespace: &str, operations: Value| {
        kubectl(
            world,
            &actor,
            &format!("-n {namespace} patch deployment/web --type=json"),
            Some(operations),
        )
    };
    let patch = |operations| patch_in("bounds", operations);
    let raise = add(LIMIT, json!("300Mi"));

    assert_denied(
        patch(json!([add(LIMIT, json!("513Mi"))])),
        "a factor of at most 2",
    );
    assert_denied(
        patch(json!([add("/spec/replicas", json!(5))])),
        "allows 1 to 4",
    );
    assert_denied(patch(json!([{"op": "remove", "path": LIMIT}])), "limits");
    assert_denied(
        patch_in("elsewhere", json!([add("/spec/replicas", json!(3))])),
        "in bounds",
    );
    assert_denied(patch_in("excluded", json!([raise])), "excluded");
    for (extra, place) in [
        (
            add("/spec/template/spec/containers/1/image", json!("other")),
            "containers[*]: only",
        ),
        (add("/metadata/labels", json!({"a": "b"})), "metadata: only"),
        (
            add("/metadata/finalizers", json!(["example.test/hold"])),
            "metadata: only",
        ),
        (add("/metadata/managedFields", json!([{}])), "managedFields"),
    ] {
        assert_denied(patch(json!([raise, extra])), place);
    }
    let scale = "-n bounds scale deployment/web --replicas=3";
    assert!(run(scale).exits(1).stderr.contains("cannot patch resource"));

    make_admin(world, &actor, "bounds");
    let status = "-n bounds patch deployment/web --subresource=status";
    let finalizer = json!({"metadata": {"finalizers": ["example.test/hold"]}});
    assert_denied(
        kubectl(world, &actor, status, Some(finalizer)),
        "main resource",
    );
    for args in [
        scale,
        "-n bounds delete deployment/web",
        "-n bounds create deployment new --image=a",
    ] {
        assert_denied(run(args), "main resource");
    }
    assert_eq!(world.web("bounds")["metadata"]["generation"], 1);

    patch(json!([raise])).exits(0);
    run("-n bounds rollout restart deployment/web").exits(0);
    assert_eq!(memory(&world.web("bounds")), "300Mi");

    // Other users are not affected.
    world
        .plane
        .run(&["-n", "bounds", "scale", "deployment/web", "--replicas=99"]);
    world.plane.run(&[
        "-n",
        "bounds",
        "set",
        "image",
        "deployment/web",
        "app=other",
    ]);
}

pub(crate) fn the_catch_all_covers_other_kinds(world: &World) {
    let action = "{kind: Action, name: on, resource: {apiVersion: example.test/v1, kind: Widget}, \
        patch: [setBoolean: {path: spec.enabled, value: true}]}";
    let packs = Packs::signed(action, json!(["on"]));
    world.namespace("rest");
    world
        .plane
        .apply("apiVersion: example.test/v1\nkind: Widget\nmetadata: {namespace: rest, name: w}\n");
    let actor = world.install("rest", &packs, &["--catch-all"]);
    make_admin(world, &actor, "rest");

    for args in [
        "-n rest create configmap a",
        "-n rest scale deployment/web --replicas=3",
    ] {
        assert_denied(
            kubectl(world, &actor, args, None),
            "no granted action changes this kind",
        );
    }
    let enable = |version: &str| {
        let args = format!("-n rest patch widgets.{version}.example.test/w --type=merge");
        kubectl(
            world,
            &actor,
            &args,
            Some(json!({"spec": {"enabled": true}})),
        )
    };
    assert_denied(enable("v3"), "this API version");
    enable("v1").exits(0);
}

pub(crate) fn an_exempt_path_may_change(world: &World) {
    let exempt = json!([{"kind": "Deployment", "path": "spec.template.spec.containers[name=proxy].workingDir"}]);
    let packs = Packs::builtin(
        "workloads",
        json!(["set-memory-limit"]),
        json!({"execution": {"exemptPaths": exempt}}),
    );
    world.namespace("exempt");
    let actor = world.install("exempt", &packs, &[]);
    let set = |index: usize| {
        let operation = add(
            &format!("/spec/template/spec/containers/{index}/workingDir"),
            json!("/tmp"),
        );
        kubectl(
            world,
            &actor,
            "-n exempt patch deployment/web --type=json",
            Some(json!([operation])),
        )
    };
    set(0).exits(0);
    assert_denied(set(1), "workingDir");
}

/// Installs one action on Widgets, and creates the Widget `w`. Gives the actor's kubeconfig.
pub(crate) fn install_on_widget(
    world: &World,
    namespace: &str,
    step: &str,
    spec: Value,
) -> (Packs, PathBuf) {
    let action = format!(
        "{{kind: Action, name: act, resource: {{apiVersion: example.test/v1, kind: Widget}}, \
         patch: [{step}]}}"
    );
    let packs = Packs::signed(&action, json!(["act"]));
    world.namespace(namespace);
    let metadata = json!({"namespace": namespace, "name": "w"});
    let widget = json!({"apiVersion": "example.test/v1", "kind": "Widget", "metadata": metadata, "spec": spec});
    world.plane.apply(&widget.to_string());
    let actor = world.install(namespace, &packs, &[]);
    (packs, actor)
}

pub(crate) fn an_annotation_takes_only_its_values(world: &World) {
    let step = "setAnnotation: {path: metadata.annotations.order, value: go, values: [go, stop]}";
    let (packs, actor) = install_on_widget(world, "orders", step, json!({}));
    let annotate = |kubeconfig: &Path, change: &str| {
        let args = format!("-n orders annotate --overwrite widgets.v1.example.test/w {change}");
        kubectl(world, kubeconfig, &args, None)
    };
    packs
        .apply(&actor, "probe/act w -n orders", json!({}))
        .exits(0);
    let annotations = &world.plane.get("orders", "widget/w")["metadata"]["annotations"];
    assert_eq!(*annotations, json!({"order": "go"}));

    assert_denied(annotate(&actor, "order=other"), "allows one of go, stop");
    assert_denied(annotate(&actor, "other=go"), "only order may change");
    annotate(&actor, "order=stop").exits(0);
    annotate(&actor, "order-").exits(0);

    annotate(&world.plane.kubeconfig(), "order=other").exits(0);
    assert_denied(annotate(&actor, "order-"), "allows one of go, stop");
}

pub(crate) fn every_element_of_a_long_list_is_guarded(world: &World) {
    let step = "setBoolean: {path: 'spec.pools[name=a].paused', value: true}";
    let pools = |count| json!({"pools": vec![json!({"name": "a"}); count]});
    let (_packs, actor) = install_on_widget(world, "long", step, pools(10_000));
    let set = |index: usize, field: &str| {
        let operation = add(&format!("/spec/pools/{index}/{field}"), json!(true));
        let args = "-n long patch widgets.v1.example.test/w --type=json --dry-run=server";
        kubectl(world, &actor, args, Some(json!([operation])))
    };
    for index in [0, 99, 100, 9_999] {
        set(index, "paused").exits(0);
        assert_denied(set(index, "other"), "only paused may change");
    }

    let append = format!(
        "--patch={}",
        json!([add("/spec/pools/-", json!({"name": "a"}))])
    );
    world
        .plane
        .run(&["-n", "long", "patch", "widget/w", "--type=json", &append]);
    assert_denied(set(10_000, "other"), "only paused may change");
}

pub(crate) fn a_released_policy_passes_the_canary(world: &World) {
    let actions = json!(["set-memory-limit", "set-replicas", "restart"]);
    let packs = Packs::builtin("workloads", actions, json!({}));
    world.namespace("released");
    world.apply_policies(RELEASED_POLICY);
    let actor = world.install_roles("released", &packs);
    let args = "workloads/set-replicas web -n released";
    packs.apply(&actor, args, json!({"replicas": 3})).exits(0);
    assert_eq!(world.web("released")["spec"]["replicas"], 3);
}

/// Shows that the server really compiles policies as an old one does.
pub(crate) fn two_variable_comprehensions_are_refused(world: &World) {
    let create = ["create", "--dry-run=server", "-f", "-"];
    let refusal = world.plane.kubectl().args(create).feed(RELEASED_POLICY);
    assert!(refusal.exits(1).stderr.contains("compilation failed"));
}
