//! Whole incidents, with the real Deployment controller and the built-in pack. No kubelet runs, so
//! the tests write the status of pods.

use std::time::SystemTime;

use celpack::action::{Execution, Plan};
use celpack::catalog::Catalog;
use celpack::cluster::api::Cluster;
use celpack::cluster::executor::{Executor, Outcome};
use celpack::object::Object;
use serde_json::{Value, json};

use crate::support::{Run, eventually};
use crate::world::{Api, Clock, Packs, World, memory};

fn pods(world: &World, namespace: &str) -> Vec<Value> {
    world.plane.get(namespace, "pods")["items"]
        .as_array()
        .unwrap()
        .clone()
}

/// Makes pods ready until the rollout is complete.
fn roll_out(world: &World, namespace: &str) {
    let ready = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
    eventually("the rollout", || {
        for pod in pods(world, namespace)
            .iter()
            .filter(|pod| pod["status"]["phase"] != "Running")
        {
            let name = pod["metadata"]["name"].as_str().unwrap();
            let patch = [
                "patch",
                "pod",
                name,
                "--subresource=status",
                "-p",
                &ready.to_string(),
            ];
            // The controller may have deleted the pod meanwhile.
            world
                .plane
                .kubectl()
                .args(["-n", namespace])
                .args(patch)
                .run();
        }
        let status = [
            "-n",
            namespace,
            "rollout",
            "status",
            "deployment/web",
            "--watch=false",
        ];
        world
            .plane
            .kubectl()
            .args(status)
            .run()
            .stdout
            .contains("successfully")
            .then_some(())
    });
}

async fn proposals(world: &World, catalog: &Catalog, reader: &Cluster) -> (Vec<Plan>, Value) {
    let pods = Vec::from_iter(
        pods(world, "oom")
            .iter()
            .map(|pod| Object::from_value(pod).unwrap()),
    );
    let report = catalog.examine(&pods, reader, SystemTime::now()).await;
    (report.plans().cloned().collect(), json!(report))
}

pub(crate) async fn an_oom_kill_is_fixed_once(world: &World) {
    let packs = Packs::builtin("workloads", json!(["set-memory-limit"]), json!({}));
    world.namespace("oom");
    let client = Api::new(&world.install("oom", &packs, &["--catch-all"]))
        .await
        .0;
    roll_out(world, "oom");
    let killed = json!({"reason": "OOMKilled", "exitCode": 137, "finishedAt": format!("{:.0}", jiff::Timestamp::now())});
    let status = json!({"containerStatuses": [{
        "name": "app", "image": "app", "imageID": "", "ready": true, "restartCount": 1,
        "state": {"running": {}}, "lastState": {"terminated": killed},
    }]});
    for pod in pods(world, "oom") {
        world.plane.set_status(
            "oom",
            &format!("pod/{}", pod["metadata"]["name"].as_str().unwrap()),
            status.clone(),
        );
    }

    // Two pods were killed, and there is one plan.
    let (catalog, reader, clock) = (
        packs.catalog().await,
        Cluster::new(client.clone()),
        Clock::default(),
    );
    let (plans, report) = proposals(world, &catalog, &reader).await;
    let [plan] = &plans[..] else {
        panic!("{report:#}")
    };
    let mut executor =
        Executor::new(client, &reader, Execution::default()).with_clock(clock.reader());
    let record = executor.apply(&catalog, plan).await.unwrap();
    assert_eq!(record.outcome(), Outcome::Applied, "{record:?}");
    let raised = memory(&world.web("oom")).clone();
    assert_ne!(raised, "256Mi");

    // The old pods are still there, and still diagnosed, but do not ratchet the limit up.
    let (plans, report) = proposals(world, &catalog, &reader).await;
    assert!(
        plans.is_empty() && report.to_string().contains(r#""refused""#),
        "{report:#}"
    );
    assert!(executor.advance(&catalog).await.is_empty());

    roll_out(world, "oom");
    assert!(
        executor.advance(&catalog).await.is_empty(),
        "it must hold for ten minutes"
    );
    clock.skip_minutes(10);
    let end = executor.verify(&catalog, plan).await.unwrap().unwrap();
    assert_eq!(end.outcome(), Outcome::Passed, "{end:?}");
    assert_eq!(memory(&world.web("oom")), &raised);
}

pub(crate) fn a_stuck_rollout_is_reverted(world: &World) {
    let packs = Packs::builtin(
        "workloads",
        json!(["set-memory-limit", "restart"]),
        json!({}),
    );
    world.namespace("stuck");
    let actor = world.install("stuck", &packs, &[]);
    roll_out(world, "stuck");
    world.edit_web("stuck", json!({"spec": {"progressDeadlineSeconds": 2}}));
    let spec = world.web("stuck")["spec"].clone();

    for (action, params) in [
        (
            "set-memory-limit",
            json!({"container": "app", "limit": "384Mi"}),
        ),
        ("restart", json!({})),
    ] {
        roll_out(world, "stuck");
        let args = format!("workloads/{action} web -n stuck --wait");
        let record = packs.apply(&actor, &args, params).exits(1).json();
        assert_eq!(
            json!([record["check"], record["outcome"]]),
            json!(["failed", "reverted"]),
            "{record}"
        );
        assert_eq!(world.web("stuck")["spec"], spec);
    }
}
