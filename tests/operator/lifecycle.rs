//! The whole life of `celpack run`, on one control plane. There is no kubelet, so the test writes
//! the status of pods.

use serde_json::{Value, json};

use crate::site::{Replica, Site};
use crate::support::control_plane::ControlPlane;
use crate::support::registry::Registry;
use crate::support::{Run, eventually};

#[test]
#[ignore = "needs kube-apiserver, kube-controller-manager and docker-registry"]
fn the_supervisor_loads_packs_and_fixes_each_fault_once() {
    let (plane, registry) = (ControlPlane::start(), Registry::start());
    plane.start_controller_manager();
    let site = Site::new(&plane, "shop");
    let config = publish(&site, &registry);
    site.configure(&config);
    site.install_roles();

    let first = edits_load_and_unload_packs(&site, &config);
    let first = a_fix_outlives_a_kill(&site, first);
    let second = a_standby_takes_over_and_reverts(&site, &config, first);
    a_leader_gives_way(&site, second);
    drop(registry);
    a_registry_that_is_down_resolves_nothing(&site);

    crate::example::the_operator_shows_and_mends_its_resource(&plane);
}

/// Signs and pushes the test's pack, and gives a config that trusts it and grants its action.
fn publish(site: &Site, registry: &Registry) -> Value {
    let ((pack, _, trust), host) = (site.sign("pack"), registry.host());
    let mut push = site.as_admin("push --plain-http");
    let pushed = push
        .arg(pack)
        .arg(format!("{host}/memory:1.0.0"))
        .run()
        .exits(0);
    json!({
        "trust": trust,
        "packs": [{"image": pushed.stdout.lines().last(), "actions": ["set-memory-limit"]}],
        "registries": [{"host": host, "plainHttp": true}],
    })
}

fn edits_load_and_unload_packs(site: &Site, config: &Value) -> Replica {
    let replica = site.replica("a");
    site.await_leader("a");
    let await_active =
        |value| replica.await_metric(&format!(r#"celpack_pack_active{{pack="memory"}} {value}"#));
    await_active(1);
    eventually("readiness", || {
        replica
            .fetch("/readyz")
            .starts_with("HTTP/1.1 200")
            .then_some(())
    });
    assert!(replica.fetch("/healthz").starts_with("HTTP/1.1 200"));
    assert!(replica.fetch("/other").starts_with("HTTP/1.1 404"));

    site.configure(&json!({"packs": [{"builtin": "workloads", "actoins": []}]}));
    replica.await_metric("celpack_config_errors 1");
    replica.await_log(&["`actions`"]);
    await_active(1);

    let mut untrusted = config.clone();
    untrusted["trust"] = json!([]);
    site.configure(&untrusted);
    await_active(0);
    replica.await_metric("celpack_packs_unloaded 1");

    site.configure(config);
    await_active(1);
    replica.await_metric("celpack_config_errors 0");
    replica
}

fn a_fix_outlives_a_kill(site: &Site, replica: Replica) -> Replica {
    // With no policy in force the plan must wait, and a restart must not lose it.
    replica.await_log(&["the admission policy is not in force"]);
    replica.await_metric("celpack_policy_enforced 0");
    let broken = deploy_and_break(site, "web");
    assert!(
        site.await_told("web", "ActionRefused by a")
            .starts_with("unenforced")
    );
    let open =
        r#"celpack_findings_open{rule="memory/oom-killed",severity="warning",namespace="shop"}"#;
    replica.await_metric(&format!("{open} 1"));
    eventually("the finding to be stored", || {
        site.kubectl("get configmaps")
            .contains("celpack-findings-")
            .then_some(())
    });
    drop(replica);
    assert_eq!(limit(site, "web"), ("128Mi".into(), 1));
    site.install_policy();
    let replica = site.replica("a");
    site.await_told("web", "ActionApplied by a");
    replica.await_metric("celpack_policy_enforced 1");

    drop(replica);
    let running = site.stored("celpack-actions")["running"].take();
    assert_eq!(running.as_array().unwrap().len(), 1);
    let replica = site.replica("a");
    let ready = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    set_status(site, &pod(site, "web", &broken), ready);
    site.await_told("web", "ActionPassed by a");
    site.await_told(&broken, "Resolved by a");
    replica.await_metric(&format!("{open} 0"));

    assert_eq!(site.told(&broken), ["OOMKilled by a", "Resolved by a"]);
    assert_eq!(
        site.changes("web"),
        ["ActionApplied by a", "ActionPassed by a"]
    );
    assert_eq!(limit(site, "web"), ("268435456".into(), 2));
    replica
}

fn a_standby_takes_over_and_reverts(site: &Site, config: &Value, leader: Replica) -> Replica {
    let standby = site.replica("b");
    let broken = deploy_and_break(site, "api");
    site.await_told("api", "ActionApplied by a");
    standby.await_log(&["synced"]);
    assert!(!standby.log().contains("leading"));

    drop(leader);
    set_status(
        site,
        &pod(site, "api", &broken),
        json!({"message": "worse"}),
    );
    site.await_told("api", "ActionReverted by b");
    assert_eq!(
        site.changes("api"),
        ["ActionApplied by a", "ActionReverted by b"]
    );
    assert_eq!(limit(site, "api"), ("128Mi".into(), 3));

    // Unloading a pack ends its findings, though not as a recovery, and loading it opens them anew.
    site.configure(&json!({}));
    site.await_told(&broken, "NoLongerWatched by b");
    site.configure(config);
    site.await_told(&broken, "OOMKilled by b");
    let told = ["OOMKilled by a", "NoLongerWatched by b", "OOMKilled by b"];
    assert_eq!(site.told(&broken), told);
    standby
}

fn a_leader_gives_way(site: &Site, mut leader: Replica) {
    assert!(leader.terminate().success());
    let lease = site.get("lease/celpack-operator");
    assert_eq!(lease["spec"]["holderIdentity"], Value::Null);

    let mut next = site.replica("c");
    site.await_leader("c");
    site.kubectl(r#"patch lease/celpack-operator --patch={"spec":{"holderIdentity":"d"}}"#);
    assert!(!next.await_exit().success());
    assert!(next.log().contains("the lease is lost"));
}

fn a_registry_that_is_down_resolves_nothing(site: &Site) {
    let replica = site.replica("d");
    replica.await_log(&["leading"]);
    replica.await_log(&["synced", "open=1"]);
    replica.await_metric("celpack_packs_unloaded 1");
    assert!(!replica.log().contains("resolved"));
}

/// Makes a Deployment, and gives the name of its pod, which has been killed for its memory.
fn deploy_and_break(site: &Site, name: &str) -> String {
    let container =
        json!({"name": "app", "image": "app", "resources": {"limits": {"memory": "128Mi"}}});
    let deployment = json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"namespace": site.namespace, "name": name},
        "spec": {
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}},
        },
    });
    site.plane.apply(&deployment.to_string());
    let pod = pod(site, name, "");
    kill_for_memory(site, &pod);
    pod
}

pub(crate) fn kill_for_memory(site: &Site, pod: &str) {
    let killed = json!({
        "name": "app", "image": "app", "imageID": "", "ready": false, "restartCount": 1,
        "lastState": {"terminated": {"reason": "OOMKilled", "exitCode": 137}},
    });
    set_status(site, pod, json!({"containerStatuses": [killed]}));
}

/// Waits for a pod of a Deployment, other than the one named.
fn pod(site: &Site, app: &str, other_than: &str) -> String {
    eventually("a pod", || {
        let names = site.kubectl(&format!("get pods --selector=app={app} -o=name"));
        let mut names = names.lines().filter_map(|it| it.strip_prefix("pod/"));
        names.find(|name| *name != other_than).map(str::to_owned)
    })
}

fn set_status(site: &Site, pod: &str, status: Value) {
    site.plane
        .set_status(site.namespace, &format!("pod/{pod}"), status);
}

/// A Deployment's memory limit, and its generation, which counts every write to its spec.
fn limit(site: &Site, name: &str) -> (Value, u64) {
    let deployment = site.get(&format!("deployment/{name}"));
    let container = &deployment["spec"]["template"]["spec"]["containers"][0];
    let generation = deployment["metadata"]["generation"].as_u64().unwrap();
    (
        container["resources"]["limits"]["memory"].clone(),
        generation,
    )
}
