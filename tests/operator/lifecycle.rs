//! The reference operator's whole life, on one control plane. There is no kubelet, so the test
//! writes the status of pods.

use serde_json::{Value, json};

use crate::site::{Replica, Site};
use crate::support::{eventually, repo};

const RBAC: &str =
    "rbac --service-account celpack:celpack-operator --acting-account celpack:celpack-actor";
const POLICY: &str = "policy --catch-all --service-account celpack:celpack-actor";

#[test]
#[ignore = "needs kube-apiserver, kube-controller-manager and docker-registry"]
fn the_operator_loads_packs_and_fixes_each_fault_once() {
    let site = Site::start();
    let first = site.replica("a");
    site.await_leader("a");
    let spec = site.publish();

    edits_load_and_unload_packs(&site, &spec);
    let first = a_fix_outlives_a_kill(&site, &spec, first);
    let second = a_standby_takes_over_and_reverts(&site, first);
    a_leader_gives_way(&site, second);

    let pods = site.plane.get("celpack", "pods");
    let admitted = pods["items"].as_array().unwrap().len();
    assert_eq!(admitted, 2, "the Deployment must meet the restricted level");
}

fn edits_load_and_unload_packs(site: &Site, spec: &Value) {
    let sample = repo("examples/operator/packset.yaml");
    site.plane.run(&["apply", "-f", sample.to_str().unwrap()]);
    let status = site.status();
    assert_eq!(status["ready"], true, "{status}");
    assert_eq!(active(&status), ["workloads"]);

    let status = site.edit(&json!({"packs": [{"builtin": "workloads", "actoins": []}]}));
    assert_eq!(status["ready"], false);
    assert!(status["errors"][0].as_str().unwrap().contains("`actions`"));
    assert_eq!(active(&status), ["workloads"]);

    let mut untrusted = spec.clone();
    untrusted["trust"] = json!([]);
    let status = site.edit(&untrusted);
    assert_eq!(status["packs"][0]["reason"], "Untrusted", "{status}");
    assert!(active(&status).is_empty());

    site.install(RBAC, spec);
    let status = site.edit(spec);
    assert_eq!(status["ready"], true, "{status}");
    assert_eq!(active(&status), ["memory"]);
    assert_eq!(status["packs"][0]["signers"], json!(["platform"]));
}

fn a_fix_outlives_a_kill(site: &Site, spec: &Value, replica: Replica) -> Replica {
    // With no policy in force the plan must wait, and a restart must not lose it.
    let broken = deploy_and_break(site, "web");
    site.await_told("web", "ActionRefused by a");
    eventually("the plan to be stored", || {
        let stored = site.stored("celpack-findings");
        (!stored["plans"].as_object()?.is_empty()).then_some(())
    });
    drop(replica);
    assert_eq!(limit(site, "web"), ("128Mi".into(), 1));
    site.install(POLICY, spec);
    let replica = site.replica("a");
    site.await_told("web", "ActionApplied by a");

    drop(replica);
    let running = site.stored("celpack-actions")["running"].take();
    assert_eq!(running.as_array().unwrap().len(), 1);
    let replica = site.replica("a");
    let ready = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    set_status(site, &pod(site, "web", &broken), ready);
    site.await_told("web", "ActionPassed by a");
    site.await_told(&broken, "Resolved by a");

    assert_eq!(site.told(&broken), ["OOMKilled by a", "Resolved by a"]);
    assert_eq!(
        changes(site, "web"),
        ["ActionApplied by a", "ActionPassed by a"]
    );
    assert_eq!(limit(site, "web"), ("268435456".into(), 2));
    replica
}

fn a_standby_takes_over_and_reverts(site: &Site, leader: Replica) -> Replica {
    let standby = site.replica("b");
    let broken = deploy_and_break(site, "api");
    site.await_told("api", "ActionApplied by a");
    assert!(!standby.log().contains("leading"));

    drop(leader);
    set_status(
        site,
        &pod(site, "api", &broken),
        json!({"message": "worse"}),
    );
    site.await_told("api", "ActionReverted by b");
    assert_eq!(
        changes(site, "api"),
        ["ActionApplied by a", "ActionReverted by b"]
    );
    assert_eq!(limit(site, "api"), ("128Mi".into(), 3));

    // Unloading a pack ends its findings, and loading it opens them anew.
    let spec = site.plane.get("celpack", "packset/default")["spec"].take();
    assert!(active(&site.edit(&json!({}))).is_empty());
    site.await_told(&broken, "Resolved by b");
    site.edit(&spec);
    site.await_told(&broken, "OOMKilled by b");
    assert_eq!(
        site.told(&broken),
        ["OOMKilled by a", "Resolved by b", "OOMKilled by b"]
    );
    standby
}

fn a_leader_gives_way(site: &Site, mut leader: Replica) {
    leader.terminate();
    assert!(leader.await_exit().success());
    let lease = site.plane.get("celpack", "lease/celpack-operator");
    assert_eq!(lease["spec"]["holderIdentity"], Value::Null);

    let mut next = site.replica("c");
    site.await_leader("c");
    let patch = r#"--patch={"spec": {"holderIdentity": "d"}}"#;
    site.plane
        .run(&["-n", "celpack", "patch", "lease/celpack-operator", patch]);
    assert!(!next.await_exit().success());
    assert!(next.log().contains("the lease is lost"));
}

fn active(status: &Value) -> Vec<&str> {
    let packs = status["packs"].as_array().unwrap();
    packs.iter().filter_map(|it| it["name"].as_str()).collect()
}

/// Makes a Deployment, and gives the name of its pod, which has been killed for its memory.
fn deploy_and_break(site: &Site, name: &str) -> String {
    let container =
        json!({"name": "app", "image": "app", "resources": {"limits": {"memory": "128Mi"}}});
    let deployment = json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"namespace": "default", "name": name},
        "spec": {
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}},
        },
    });
    site.plane.apply(&deployment.to_string());
    let pod = pod(site, name, "");
    let killed = json!({
        "name": "app", "image": "app", "imageID": "", "ready": false, "restartCount": 1,
        "lastState": {"terminated": {"reason": "OOMKilled", "exitCode": 137}},
    });
    set_status(site, &pod, json!({"containerStatuses": [killed]}));
    pod
}

/// Waits for a pod of a Deployment, other than the one named.
fn pod(site: &Site, app: &str, other_than: &str) -> String {
    let selector = format!("--selector=app={app}");
    eventually("a pod", || {
        let names = site.plane.run(&["get", "pods", &selector, "-o=name"]);
        let mut names = names.lines().filter_map(|it| it.strip_prefix("pod/"));
        names.find(|name| *name != other_than).map(str::to_owned)
    })
}

fn set_status(site: &Site, pod: &str, status: Value) {
    site.plane
        .set_status("default", &format!("pod/{pod}"), status);
}

/// A Deployment's memory limit, and its generation, which counts every write to its spec.
fn limit(site: &Site, name: &str) -> (Value, u64) {
    let deployment = site.plane.get("default", &format!("deployment/{name}"));
    let container = &deployment["spec"]["template"]["spec"]["containers"][0];
    let generation = deployment["metadata"]["generation"].as_u64().unwrap();
    (
        container["resources"]["limits"]["memory"].clone(),
        generation,
    )
}

/// The Events of a Deployment, less the refusals, whose number depends on the timing.
fn changes(site: &Site, name: &str) -> Vec<String> {
    let mut told = site.told(name);
    told.retain(|line| !line.starts_with("ActionRefused"));
    told
}
