//! The custom resource: its spec becomes the config, and its status shows each pack's state.

use std::pin::pin;
use std::time::Duration;

use celpack::Error;
use celpack::config::{Config, Handle, Reloader, Snapshot};
use futures_util::future::Fuse;
use futures_util::{FutureExt, StreamExt};
use kube::api::{Patch, PatchParams};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::watch_object;
use kube::{Api, CustomResource};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::sync::Notify;

use crate::Result;

/// The one resource that is read, in the operator's own namespace.
const NAME: &str = "default";

const STATUS_INTERVAL: Duration = Duration::from_secs(1);

/// The keys of a celpack config that `manifests/crd.yaml` lets through. The library checks them.
#[derive(Clone, Debug, Default, CustomResource, Deserialize, Serialize)]
#[kube(group = "example.celpack.dev", version = "v1", kind = "PackSet")]
#[kube(namespaced, schema = "disabled")]
pub(crate) struct Spec {
    #[serde(flatten)]
    config: Map<String, Value>,
}

/// Keeps the catalog as the resource asks, and notifies `loaded` each time that it is.
pub(crate) async fn follow(
    api: Api<PackSet>,
    reloader: &Reloader,
    handle: &Handle,
    loaded: &Notify,
) -> Result<()> {
    let mut resources = pin!(watch_object(api.clone(), NAME).default_backoff());
    let mut loading = pin!(Fuse::terminated());
    let mut ticks = tokio::time::interval(STATUS_INTERVAL);
    let (mut version, mut outcome, mut published) = (None, None, Value::Null);
    loop {
        tokio::select! {
            Some(resource) = resources.next() => match resource {
                Ok(resource) => {
                    let (metadata, spec) = resource.map(|it| (it.metadata, it.spec)).unwrap_or_default();
                    let latest = Some((metadata.uid, metadata.generation));
                    if latest != version {
                        (version, outcome, published) = (latest, None, Value::Null);
                        // An earlier load is not waited for: a slow pull must not delay a revocation.
                        loading.set(load(spec, reloader).fuse());
                    }
                }
                Err(error) => tracing::warn!(error = error.to_string(), "cannot watch the PackSet"),
            },
            result = &mut loading => {
                if result.is_ok() {
                    loaded.notify_one();
                }
                outcome = Some(result);
            }
            _ = ticks.tick() => {
                let (Some((_, Some(generation))), Some(outcome)) = (&version, &outcome) else {
                    continue;
                };
                let patch = json!({"status": status(*generation, outcome, &handle.snapshot())});
                if patch != published {
                    match api.patch_status(NAME, &PatchParams::default(), &Patch::Merge(&patch)).await {
                        Ok(_) => published = patch,
                        Err(error) => tracing::warn!(error = error.to_string(), "cannot write the status"),
                    }
                }
            }
        }
    }
}

/// After an error, the config before stays in force.
async fn load(spec: Spec, reloader: &Reloader) -> Result<(), Error> {
    reloader.replace(Config::from_value(&spec)?).await?;
    Ok(())
}

fn status(generation: i64, outcome: &Result<(), Error>, snapshot: &Snapshot) -> Value {
    let refused = outcome.as_ref().err();
    let errors = refused.into_iter().chain(snapshot.config_errors());
    json!({
        "observedGeneration": generation,
        "ready": outcome.is_ok() && snapshot.check().is_ok(),
        "packs": snapshot.packs(),
        "errors": Vec::from_iter(errors.map(Error::to_string)),
    })
}
