//! What stands between a plan and a write.

use std::sync::atomic::{AtomicUsize, Ordering};

use celpack::Error;
use celpack::action::{Execution, Reason};
use celpack::cluster::executor::{Executor, Outcome, Record, State, Store};
use serde_json::json;

use crate::world::{Api, Clock, Packs, World, memory, refused};

pub(crate) fn nothing_is_written_without_this_very_policy(world: &World) {
    let grant = |max: i64| json!([{"name": "set-replicas", "bounds": {"max": max}}]);
    let packs = Packs::builtin("workloads", grant(5), json!({}));
    world.namespace("canary");
    let actor = world.install_roles("canary", &packs);
    let args = "workloads/set-replicas web -n canary";
    let apply = |packs: &Packs, kubeconfig| packs.apply(kubeconfig, args, json!({"replicas": 3}));
    let policy = packs.print("policy", "canary", &[]);

    refused(apply(&packs, &actor), "unenforced");
    world.apply_policies(&policy.replace("Deny", "Warn"));
    refused(apply(&packs, &actor), "unenforced");
    world.apply_policies(&Packs::builtin("workloads", grant(6), json!({})).print(
        "policy",
        "canary",
        &[],
    ));
    refused(apply(&packs, &actor), "unenforced");
    world.apply_policies(&policy);
    let admin = world.plane.kubeconfig();
    refused(apply(&packs, &admin), "unenforced");
    let dry_run = packs.apply(&actor, &format!("{args} --dry-run"), json!({"replicas": 3}));
    assert_eq!(dry_run.exits(0).json()["outcome"], "admitted");
    assert_eq!(world.web("canary")["metadata"]["generation"], 1);

    let told = Packs::builtin(
        "workloads",
        grant(5),
        json!({"execution": {"allowUnenforced": true}}),
    );
    assert_eq!(apply(&told, &admin).exits(0).json()["outcome"], "applied");
    assert_eq!(world.web("canary")["spec"]["replicas"], 3);
}

pub(crate) fn apply_refuses_what_it_should(world: &World) {
    let packs = Packs::builtin("workloads", json!(["set-memory-limit"]), json!({}));
    world.namespace("apply");
    let actor = world.install("apply", &packs, &[]);
    let raise = |packs: &Packs, name: &str, container: &str, limit: &str| {
        let args = format!("workloads/set-memory-limit {name} -n apply");
        packs.apply(
            &actor,
            &args,
            json!({"container": container, "limit": limit}),
        )
    };

    refused(
        packs.apply(&actor, "workloads/restart web -n apply", json!({})),
        "notGranted",
    );
    refused(raise(&packs, "web", "app", "1Gi"), "step");
    refused(raise(&packs, "gone", "app", "300Mi"), "noTarget");

    // Each run is a new process, yet the field cools down, and no other does.
    raise(&packs, "web", "app", "300Mi").exits(0);
    refused(raise(&packs, "web", "app", "400Mi"), "cooldown");
    assert_eq!(memory(&world.web("apply")), "300Mi");

    world.edit_web(
        "apply",
        json!({"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/name": "shop"}}}),
    );
    let refusal = refused(raise(&packs, "web", "proxy", "300Mi"), "gitOps");
    assert!(
        refusal["diff"]
            .as_str()
            .unwrap()
            .ends_with("memory: 300Mi\n")
    );
    let allowed = json!({"execution": {"allowGitOps": true}});
    raise(
        &Packs::builtin("workloads", json!(["set-memory-limit"]), allowed),
        "web",
        "proxy",
        "300Mi",
    )
    .exits(0);
}

pub(crate) fn an_irreversible_plan_waits_for_approval(world: &World) {
    let packs = Packs::builtin("storage", json!(["grow-claim"]), json!({}));
    world.namespace("disk");
    world.plane.apply(
        "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: fast}\n\
         provisioner: example.test/disk\nallowVolumeExpansion: true\n---\n\
         apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {namespace: disk, name: data}\n\
         spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}\n",
    );
    world.plane.set_status(
        "disk",
        "pvc/data",
        json!({"phase": "Bound", "capacity": {"storage": "10Gi"}}),
    );
    let actor = world.install("disk", &packs, &[]);
    let grow = |flags: &str| {
        packs.apply(
            &actor,
            &format!("storage/grow-claim data -n disk{flags}"),
            json!({"size": "15Gi"}),
        )
    };

    refused(grow(""), "approval");
    let infeasible =
        json!({"allocatedResourceStatuses": {"storage": "ControllerResizeInfeasible"}});
    world.plane.set_status("disk", "pvc/data", infeasible);
    // The check fails, and there is no way back.
    refused(grow(" --approve --wait"), "irreversible");
    assert_eq!(
        world.plane.get("disk", "pvc/data")["spec"]["resources"]["requests"]["storage"],
        "15Gi"
    );
}

/// Touches the target whenever an intent is saved, which is just before the patch is sent.
struct Meddler<'a> {
    admin: &'a Api,
    times: &'a AtomicUsize,
}

impl Store for Meddler<'_> {
    async fn save(&self, state: &State) -> Result<(), Error> {
        let left = self.times.load(Ordering::Relaxed);
        if left > 0 && state.running().next().is_some() {
            self.times.store(left - 1, Ordering::Relaxed);
            let touch = json!([{"op": "add", "path": "/metadata/labels", "value": {"left": left.to_string()}}]);
            self.admin
                .patch("/apis/apps/v1/namespaces/live/deployments/web", &touch)
                .await
                .unwrap();
        }
        Ok(())
    }
}

pub(crate) async fn a_plan_is_held_up_against_the_live_object(world: &World) {
    let packs = Packs::builtin("workloads", json!(["set-replicas"]), json!({}));
    world.namespace("live");
    let client = Api::new(&world.install("live", &packs, &[])).await.0;
    let (catalog, clock, conflicts) =
        (packs.catalog().await, Clock::default(), AtomicUsize::new(0));
    let mut executor = Executor::new(client, (), Execution::default())
        .with_store(
            Meddler {
                admin: &world.admin,
                times: &conflicts,
            },
            State::default(),
        )
        .with_clock(clock.reader());
    let plan = async |executor: &Executor<_, _>, replicas: i64| {
        let params = json!({"replicas": replicas});
        executor
            .plan(&catalog, "workloads/set-replicas", "live", "web", &params)
            .await
            .unwrap()
            .unwrap()
    };
    let reason = |record: Result<Record, Error>| record.unwrap().refusal().unwrap().reason();
    let scale = |replicas: i64| world.edit_web("live", json!({"spec": {"replicas": replicas}}));

    let to_four = plan(&executor, 4).await;
    let withdrawn = Packs::builtin("workloads", json!([]), json!({}))
        .catalog()
        .await;
    assert_eq!(
        reason(executor.apply(&withdrawn, &to_four).await),
        Reason::NotGranted
    );
    scale(3);
    assert_eq!(
        reason(executor.apply(&catalog, &to_four).await),
        Reason::Stale
    );
    scale(4);
    assert_eq!(
        reason(executor.revert(&catalog, &to_four).await),
        Reason::Stale
    );
    world.plane.run(&["-n", "live", "delete", "deployment/web"]);
    world.namespace("live");
    assert_eq!(
        reason(executor.apply(&catalog, &to_four).await),
        Reason::Stale
    );

    // Conflicts are planned again, but not for ever. A forged patch is not what gets sent.
    let mut forged = json!(plan(&executor, 4).await);
    forged["patch"][0]["value"] = 7.into();
    let to_four = serde_json::from_value(forged).unwrap();
    conflicts.store(7, Ordering::Relaxed);
    assert!(executor.apply(&catalog, &to_four).await.is_err());
    assert_eq!(executor.state(), &State::default());
    assert_eq!(
        executor.apply(&catalog, &to_four).await.unwrap().outcome(),
        Outcome::Applied
    );
    assert_eq!(conflicts.load(Ordering::Relaxed), 0);
    assert_eq!(world.web("live")["spec"]["replicas"], 4);
    assert_eq!(
        reason(executor.apply(&catalog, &plan(&executor, 5).await).await),
        Reason::Duplicate
    );

    // A value that is no longer ours is neither reverted nor checked.
    scale(6);
    assert_eq!(
        reason(executor.revert(&catalog, &to_four).await),
        Reason::Stale
    );
    let end = executor.verify(&catalog, &to_four).await.unwrap().unwrap();
    assert_eq!(end.outcome(), Outcome::Abandoned);
    assert_eq!(world.web("live")["spec"]["replicas"], 6);

    let to_five = plan(&executor, 5).await;
    assert_eq!(
        reason(executor.apply(&catalog, &to_five).await),
        Reason::Cooldown
    );
    clock.skip_minutes(6);
    assert_eq!(
        executor.apply(&catalog, &to_five).await.unwrap().outcome(),
        Outcome::Applied
    );
    assert_eq!(
        executor.revert(&catalog, &to_five).await.unwrap().outcome(),
        Outcome::Reverted
    );
    assert_eq!(world.web("live")["spec"]["replicas"], 6);
}
