//! The example operator, with its own manifests and nothing but the token of its account.
//!
//! It runs in the test's process. Only the tests that use it include this file.

#[path = "../../examples/operator/cache.rs"]
mod cache;
#[path = "../../examples/operator/controller.rs"]
mod controller;
#[path = "../../examples/operator/extensions.rs"]
mod extensions;

use kube::CustomResourceExt;
use kube::config::{Config, Kubeconfig};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::support::control_plane::ControlPlane;
use crate::support::{Run, repo};

pub(crate) struct CacheOperator {
    runtime: Runtime,
    task: JoinHandle<controller::Result<()>>,
    stop: oneshot::Sender<()>,
}

impl CacheOperator {
    pub(crate) fn start(plane: &ControlPlane, own_image: &str) -> Self {
        install(plane);
        let file = Kubeconfig::read_from(plane.kubeconfig_of("caches", "operator")).unwrap();
        let (runtime, own_image) = (Runtime::new().unwrap(), own_image.to_owned());
        let (stop, stopped) = oneshot::channel();
        let task = runtime.spawn(async move {
            let mut cluster = Config::from_custom_kubeconfig(file, &Default::default()).await?;
            cluster.default_namespace = "caches".to_owned();
            let config = repo("examples/operator/celpack.yaml");
            controller::run(cluster, &config, &own_image, async {
                stopped.await.unwrap()
            })
            .await
        });
        Self {
            runtime,
            task,
            stop,
        }
    }

    /// The entries for `packs` that load what is delivered to the pods of a Cache in `default`.
    #[allow(dead_code, reason = "only a real node has such pods")]
    pub(crate) fn packs(plane: &ControlPlane, name: &str) -> Vec<Value> {
        let stored = plane.get("default", &format!("cache/{name}"));
        let spec = serde_json::from_value::<cache::Cache>(stored).unwrap().spec;
        let modes = extensions::Modes::assuming_image_volumes("");
        modes
            .delivery(spec.delivery)
            .packs(&spec.extensions)
            .unwrap()
    }

    pub(crate) fn stop(self) {
        self.stop.send(()).unwrap();
        self.runtime.block_on(self.task).unwrap().unwrap();
    }
}

/// As `docs/embedding.md` says to.
fn install(plane: &ControlPlane) {
    plane.apply(&json!(cache::Cache::crd()).to_string());
    let manifests = repo("examples/operator/manifests");
    plane.run(&["apply", "-f", manifests.to_str().unwrap()]);
    plane.run(&["wait", "--for=condition=Established", "crd", "--all"]);
    let account = [
        "-n=caches",
        "wait",
        "--for=create",
        "serviceaccount/default",
        "--timeout=2m",
    ];
    plane.run(&account);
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
