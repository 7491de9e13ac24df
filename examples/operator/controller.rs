//! The controller, with a supervisor beside it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use celpack::config::Config;
use celpack::supervisor::{Findings, Supervisor};
use futures_util::StreamExt;
use k8s_openapi::api::apps::v1::Deployment;
use kube::api::{Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::watcher;
use kube::{Api, Client, ResourceExt};
use serde_json::json;

use super::cache::Cache;
use super::extensions::Modes;

pub(crate) type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

struct Context {
    client: Client,
    findings: Findings,
    modes: Modes,
}

/// The admin's config, in which `builtin:` may also name this operator's own packs.
pub(crate) fn config(path: &Path) -> Result<Config> {
    let packs = celpack::include_packs!("$CARGO_MANIFEST_DIR/examples/operator/packs");
    Ok(Config::from_path(path)?.with_builtins(packs))
}

pub(crate) async fn run(
    mut cluster: kube::Config,
    config_path: &Path,
    own_image: &str,
    shutdown: impl Future<Output = ()>,
) -> Result<()> {
    let client = Client::try_from(cluster.clone())?;
    let modes = Modes::of(&client, own_image).await?;

    // Fixes are made as a second account, which an admission policy holds to the granted bounds.
    let actor = format!("system:serviceaccount:{}:actor", cluster.default_namespace);
    cluster.auth_info.impersonate = Some(actor);
    let builder = Supervisor::builder(client.clone(), config(config_path)?);
    let supervisor = builder.acting_as(cluster.try_into()?).build().await?;
    let findings = supervisor.findings();

    let (caches, deployments) = (Api::all(client.clone()), Api::all(client.clone()));
    let changes = findings.changes::<Cache>();
    let context = Context {
        client,
        findings,
        modes,
    };
    let controller = Controller::<Cache>::new(caches, watcher::Config::default())
        .owns::<Deployment>(deployments, watcher::Config::default())
        .reconcile_on(changes)
        .run(reconcile, retry, Arc::new(context));
    tokio::select! {
        end = supervisor.run(shutdown) => Ok(end?),
        () = controller.for_each(async |_| {}) => Ok(()),
    }
}

async fn reconcile(cache: Arc<Cache>, context: Arc<Context>) -> kube::Result<Action> {
    let (namespace, name) = (cache.namespace().unwrap_or_default(), cache.name_any());
    let mut status = cache.next_status(&context.findings);
    match cache.deployment(&context.modes) {
        Ok(deployment) => {
            let deployments = Api::<Deployment>::namespaced(context.client.clone(), &namespace);
            let params = PatchParams::apply("cache-operator").force();
            (deployments.patch(&name, &params, &Patch::Apply(deployment))).await?;
        }
        // Only an edit can mend it, so its author is told and the pods stay as they are.
        Err(error) => status.refused = Some(error.to_string()),
    }

    if cache.status.as_ref() != Some(&status) {
        let caches = Api::<Cache>::namespaced(context.client.clone(), &namespace);
        let patch = Patch::Merge(json!({"status": status}));
        (caches.patch_status(&name, &PatchParams::default(), &patch)).await?;
    }
    Ok(Action::await_change())
}

fn retry(cache: Arc<Cache>, error: &kube::Error, _: Arc<Context>) -> Action {
    tracing::warn!(cache = cache.name_any(), %error, "cannot reconcile");
    Action::requeue(Duration::from_secs(5))
}
