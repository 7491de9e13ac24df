//! The example operator, with its own manifests and nothing but the token of its account.

#[path = "../../examples/operator/cache.rs"]
mod cache;
#[path = "../../examples/operator/controller.rs"]
mod controller;

use kube::CustomResourceExt;
use serde_json::{Value, json};

use crate::lifecycle::kill_for_memory;
use crate::site::Site;
use crate::support::control_plane::ControlPlane;
use crate::support::{Run, eventually, repo};

pub(crate) fn the_operator_shows_and_mends_its_resource(plane: &ControlPlane) {
    install(plane);
    let site = Site::new(plane, "tenant");
    let file = kube::config::Kubeconfig::read_from(plane.kubeconfig_of("caches", "operator"));
    let (runtime, (stop, stopped)) = (
        tokio::runtime::Runtime::new().unwrap(),
        tokio::sync::oneshot::channel(),
    );
    let operator = runtime.spawn(async move {
        let cluster =
            kube::Config::from_custom_kubeconfig(file.unwrap(), &Default::default()).await;
        let mut cluster = cluster.unwrap();
        cluster.default_namespace = "caches".to_owned();
        let shutdown = async { stopped.await.unwrap() };
        controller::run(cluster, &repo("examples/operator/celpack.yaml"), shutdown).await
    });

    site.create(["sessions", "pages"].map(|name| {
        json!({
            "apiVersion": "example.com/v1", "kind": "Cache",
            "metadata": {"namespace": "tenant", "name": name},
            "spec": {"image": "valkey", "memory": "128Mi"},
        })
    }));
    await_health(&site, "sessions", "True NoFindings");
    let healthy = await_health(&site, "pages", "True NoFindings");

    // The Pod lies three owners down, and only `changes` can wake the reconciler for it.
    let pod = eventually("a pod", || {
        let names = site.kubectl("get pods -l=example.com/cache=sessions -o=name");
        names.trim().strip_prefix("pod/").map(str::to_owned)
    });
    kill_for_memory(&site, &pod);
    let condition = await_health(&site, "sessions", "False MemoryTooLow");
    let start = format!("celpack: Pod tenant/{pod}: The server ran out of memory.");
    assert!(condition["message"].as_str().unwrap().starts_with(&start));

    let id = eventually("the plan", || {
        let cache = site.get("cache/sessions");
        cache["status"]["waiting"][0]["id"]
            .as_str()
            .map(str::to_owned)
    });
    site.as_admin(&format!("approve {id} -n caches"))
        .run()
        .exits(0);
    eventually("the rollout", || {
        let spec = site.get("deployment/sessions")["spec"]["template"]["spec"].take();
        (spec["containers"][0]["resources"]["limits"]["memory"] == "256Mi").then_some(())
    });
    site.kubectl(&format!("delete pod {pod}"));
    await_health(&site, "sessions", "True NoFindings");
    assert_eq!(await_health(&site, "pages", "True NoFindings"), healthy);

    stop.send(()).unwrap();
    runtime.block_on(operator).unwrap().unwrap();
    let admitted = plane.get("caches", "pods")["items"]
        .as_array()
        .unwrap()
        .len();
    assert_eq!(admitted, 2, "the Deployment must meet the restricted level");
}

/// As `docs/embedding.md` says to.
fn install(plane: &ControlPlane) {
    plane.apply(&json!(cache::Cache::crd()).to_string());
    let manifests = repo("examples/operator/manifests");
    plane.run(&["apply", "-f", manifests.to_str().unwrap()]);
    plane.run(&["wait", "--for=condition=Established", "crd", "--all"]);
    for command in [
        "policy --catch-all --service-account caches:actor",
        "rbac -n caches --service-account caches:operator --acting-account caches:actor",
    ] {
        let mut print = crate::support::celpack();
        print
            .args(command.split(' '))
            .arg("--pack=examples/operator/packs/caches");
        plane.apply(&print.run().exits(0).stdout);
    }
}

fn await_health(site: &Site, name: &str, wanted: &str) -> Value {
    eventually(&format!("{name} to be {wanted}"), || {
        let condition = site.get(&format!("cache/{name}"))["status"]["conditions"][0].take();
        let health = format!("{} {}", condition["status"], condition["reason"]);
        (health.replace('"', "") == wanted).then_some(condition)
    })
}
