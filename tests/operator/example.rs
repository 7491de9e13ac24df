//! The example operator on a control plane.

use serde_json::{Value, json};

use crate::cache_operator::CacheOperator;
use crate::lifecycle::kill_for_memory;
use crate::site::Site;
use crate::support::control_plane::ControlPlane;
use crate::support::{Run, eventually};

pub(crate) fn the_operator_shows_and_mends_its_resource(plane: &ControlPlane) {
    let operator = CacheOperator::start(plane, "operator");
    let site = Site::new(plane, "tenant");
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

    a_bad_list_is_refused_in_the_status(&site);

    operator.stop();
    let admitted = plane.get("caches", "pods")["items"]
        .as_array()
        .unwrap()
        .len();
    assert_eq!(admitted, 2, "the Deployment must meet the restricted level");
}

fn a_bad_list_is_refused_in_the_status(site: &Site) {
    let entry = json!({"name": "a", "image": format!("registry.example/a@sha256:{:064}", 0)});
    let list = |extensions: &[&Value], is_refused: bool| {
        let patch = json!({"spec": {"extensions": extensions}});
        site.kubectl(&format!("patch cache/pages --type=merge -p={patch}"));
        eventually("the status", || {
            let refusal = site.get("cache/pages")["status"]["refused"].take();
            (refusal.is_string() == is_refused).then_some(refusal)
        })
    };
    let pod = || site.get("deployment/pages")["spec"]["template"]["spec"].take();
    let before = pod();
    assert_eq!(
        list(&[&entry, &entry], true),
        "entry 2: `a` is listed twice"
    );
    assert_eq!(pod(), before);
    list(&[&entry], false);
    // This server has no image volumes.
    assert_eq!(pod()["initContainers"][0]["image"], "operator");
}

fn await_health(site: &Site, name: &str, wanted: &str) -> Value {
    eventually(&format!("{name} to be {wanted}"), || {
        let condition = site.get(&format!("cache/{name}"))["status"]["conditions"][0].take();
        let health = format!("{} {}", condition["status"], condition["reason"]);
        (health.replace('"', "") == wanted).then_some(condition)
    })
}
