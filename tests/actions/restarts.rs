//! An executor that is killed at each point where it saves its state.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use celpack::Error;
use celpack::action::{Execution, Plan};
use celpack::catalog::Catalog;
use celpack::cluster::executor::{Executor, State, Store};
use serde_json::json;
use tokio::sync::Notify;

use crate::enforcement::install_on_widget;
use crate::world::{Api, Clock, Packs, World, deployment};

/// Stored JSON. Each save has two moments, before and after it is durable, and one is the last.
struct Disk {
    stored: Mutex<String>,
    moments_left: AtomicUsize,
    killed: Notify,
}

impl Disk {
    async fn moment(&self) {
        if self.moments_left.fetch_sub(1, Ordering::Relaxed) == 0 {
            self.killed.notify_one();
            std::future::pending().await
        }
    }
}

impl Store for &Disk {
    async fn save(&self, state: &State) -> Result<(), Error> {
        self.moment().await;
        *self.stored.lock().unwrap() = serde_json::to_string(state).unwrap();
        self.moment().await;
        Ok(())
    }
}

/// An operator's life: it wants `plan` applied once, and no controller will make its check pass.
async fn operate(
    client: &kube::Client,
    catalog: &Catalog,
    plan: &Plan,
    disk: &Disk,
    clock: &Clock,
) {
    let state: State = serde_json::from_str(&disk.stored.lock().unwrap()).unwrap();
    let mut executor = Executor::new(client.clone(), (), Execution::default())
        .with_store(disk, state)
        .with_clock(clock.reader());
    // As a diagnosis would, it proposes the plan again after a restart.
    executor.apply(catalog, plan).await.unwrap();
    for _ in 0..10 {
        for result in executor.advance(catalog).await {
            result.unwrap();
        }
        if executor.state().running().next().is_none() {
            return;
        }
        clock.skip_minutes(4);
    }
    panic!("still running: {:?}", executor.state());
}

pub(crate) async fn a_killed_executor_neither_repeats_nor_forgets(world: &World) {
    let packs = Packs::builtin("workloads", json!(["set-replicas"]), json!({}));
    world.namespace("killed");
    let client = Api::new(&world.install("killed", &packs, &[])).await.0;
    let catalog = packs.catalog().await;

    for moment in 0.. {
        let name = format!("web-{moment}");
        world.plane.apply(&deployment("killed", &name).to_string());
        let planner = Executor::new(client.clone(), (), Execution::default());
        let params = json!({"replicas": 4});
        let plan = planner
            .plan(&catalog, "workloads/set-replicas", "killed", &name, &params)
            .await;
        let (plan, clock) = (plan.unwrap().unwrap(), Clock::default());
        let disk = Disk {
            stored: Mutex::new(json!(State::default()).to_string()),
            moments_left: AtomicUsize::new(moment),
            killed: Notify::new(),
        };

        let was_killed = tokio::select! {
            () = operate(&client, &catalog, &plan, &disk, &clock) => false,
            () = disk.killed.notified() => true,
        };
        operate(&client, &catalog, &plan, &disk, &clock).await;

        // Created, patched once, and reverted once.
        let object = world
            .admin
            .get(&format!(
                "/apis/apps/v1/namespaces/killed/deployments/{name}"
            ))
            .await;
        let found = json!([object["metadata"]["generation"], object["spec"]["replicas"]]);
        assert_eq!(found, json!([3, 2]), "killed at moment {moment}");
        if !was_killed {
            assert!(
                moment >= 8,
                "the intent, the write, the verdict and the end are each saved"
            );
            break;
        }
    }
}

pub(crate) async fn an_order_that_was_obeyed_is_not_given_again(world: &World) {
    let step = "setAnnotation: {path: metadata.annotations.order, value: go, values: [go]}";
    let (packs, actor) = install_on_widget(world, "obeyed", step, json!({}));
    let (client, catalog) = (Api::new(&actor).await.0, packs.catalog().await);
    let (planner, params) = (
        Executor::new(client.clone(), (), Execution::default()),
        json!({}),
    );
    let plan = planner.plan(&catalog, "probe/act", "obeyed", "w", &params);
    let (plan, clock) = (plan.await.unwrap().unwrap(), Clock::default());
    // It is killed after the patch, before that is saved.
    let disk = Disk {
        stored: Mutex::new(json!(State::default()).to_string()),
        moments_left: AtomicUsize::new(2),
        killed: Notify::new(),
    };
    tokio::select! {
        () = operate(&client, &catalog, &plan, &disk, &clock) => panic!("it was not killed"),
        () = disk.killed.notified() => {}
    }
    let order = || world.plane.get("obeyed", "widget/w")["metadata"]["annotations"]["order"].take();
    assert_eq!(order(), "go");

    world
        .plane
        .run(&["-n", "obeyed", "annotate", "widget/w", "order-"]);
    operate(&client, &catalog, &plan, &disk, &clock).await;
    assert!(order().is_null());
}
