//! The watcher's memory and processor time beside a plain kube reflector's, on the same Pods.
//!
//! `cargo bench --features kube --bench watch`, with etcd, kube-apiserver and kubectl on PATH. Each
//! side is a process of its own, and what is compared is its whole anonymous resident memory.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a benchmark"
)]

mod side;
#[path = "../../tests/support/mod.rs"]
mod support;

use futures_util::{StreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::api::{DeleteParams, Patch, PatchParams};
use serde_json::{Value, json};

use side::Side;
use support::control_plane::{ControlPlane, client};

const PODS: usize = 50_000;
const ROUNDS: usize = 3;
/// In each round, every tenth Pod gets another status, and every hundredth is replaced.
const UPDATED: usize = 10;
const REPLACED: usize = 100;
/// Changes that are made one at a time, so that no two share any work.
const SINGLE_CHANGES: usize = 100;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let args: Vec<String> = std::env::args().collect();
    if let [_, name, kubeconfig] = args.as_slice()
        && side::NAMES.contains(&name.as_str())
    {
        return side::serve(name, client(kubeconfig.as_ref()).await).await;
    }

    let plane = ControlPlane::start();
    let lines = std::fs::read_to_string(support::repo("testdata/bench/objects.jsonl")).unwrap();
    let objects = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let cluster = Pods {
        api: Api::namespaced(client(&plane.kubeconfig()).await, "default"),
        models: objects.filter(|object| object["kind"] == "Pod").collect(),
    };
    each(0..PODS, |n| cluster.create(n)).await;

    let mut sides = side::NAMES.map(|name| Side::start(name, &plane.kubeconfig()));
    println!(
        "{:>8}  {:>12}  {:>12}  {:>6}",
        "changes", "watcher MB", "reflector MB", "ratio"
    );
    let mut changes = 0;
    for round in 0..=ROUNDS {
        if round > 0 {
            each((round..PODS).step_by(UPDATED), |n| {
                cluster.set_status(n, n + round * 7)
            })
            .await;
            each((round..PODS).step_by(REPLACED), |n| cluster.replace(n)).await;
            changes += PODS / UPDATED + 3 * PODS / REPLACED;
        }
        cluster.mark(round).await;
        sides.iter_mut().for_each(Side::await_mark);
        let [watcher, reflector] = sides.each_ref().map(Side::megabytes);
        println!(
            "{changes:>8}  {watcher:>12.1}  {reflector:>12.1}  {:>6.2}",
            watcher / reflector
        );
    }

    let marks = || (0..SINGLE_CHANGES).map(|n| ROUNDS + 1 + n);
    each(marks(), |mark| cluster.create_mark(mark)).await;
    cluster.mark(ROUNDS + 1 + SINGLE_CHANGES).await;
    sides.iter_mut().for_each(Side::await_mark);
    let before = sides.each_ref().map(Side::processor_time);
    for mark in marks() {
        cluster.evict_mark(mark).await;
        sides.iter_mut().for_each(Side::await_mark);
    }
    for ((name, side), before) in side::NAMES.iter().zip(&sides).zip(before) {
        let each = (side.processor_time() - before) / SINGLE_CHANGES as u32;
        println!("one change that opens a finding, {name}: {each:.0?} of processor time");
    }
}

async fn each<F: Future<Output = ()>>(
    numbers: impl Iterator<Item = usize>,
    work: impl Fn(usize) -> F,
) {
    stream::iter(numbers).for_each_concurrent(16, work).await;
}

struct Pods {
    api: Api<Pod>,
    /// The benchmark's Pods, a tenth of them unhealthy.
    models: Vec<Value>,
}

impl Pods {
    async fn create(&self, n: usize) {
        let model = &self.models[n % self.models.len()];
        let mut pod: Pod = serde_json::from_value(model.clone()).unwrap();
        let metadata = &mut pod.metadata;
        (metadata.name, metadata.namespace) = (Some(format!("pod-{n}")), None);
        (
            metadata.uid,
            metadata.resource_version,
            metadata.managed_fields,
        ) = (None, None, None);
        self.api.create(&Default::default(), &pod).await.unwrap();
        self.set_status(n, n).await;
    }

    async fn set_status(&self, n: usize, model: usize) {
        let mut status = self.models[model % self.models.len()]["status"].clone();
        status.as_object_mut().unwrap().remove("qosClass");
        self.patch_status(&format!("pod-{n}"), status).await;
    }

    async fn replace(&self, n: usize) {
        let at_once = DeleteParams::default().grace_period(0);
        self.api
            .delete(&format!("pod-{n}"), &at_once)
            .await
            .unwrap();
        self.create(n).await;
    }

    /// A change that both sides can see, and so know that they have caught up.
    async fn mark(&self, n: usize) {
        self.create_mark(n).await;
        self.evict_mark(n).await;
    }

    async fn create_mark(&self, n: usize) {
        let name = format!("{}{n}", side::MARK);
        let pod = json!({"metadata": {"name": name}, "spec": {"containers": [{"name": "c", "image": "i"}]}});
        self.api
            .create(&Default::default(), &serde_json::from_value(pod).unwrap())
            .await
            .unwrap();
    }

    async fn evict_mark(&self, n: usize) {
        let name = format!("{}{n}", side::MARK);
        self.patch_status(&name, json!({"phase": "Failed", "reason": "Evicted"}))
            .await;
    }

    async fn patch_status(&self, name: &str, status: Value) {
        let patch = Patch::Merge(json!({ "status": status }));
        self.api
            .patch_status(name, &PatchParams::default(), &patch)
            .await
            .unwrap();
    }
}
