//! A reference operator: it loads the packs that a `PackSet` lists, tells their findings as Events,
//! and applies the granted plans. `docs/embedding.md` says how to deploy it.
//!
//! It needs `POD_NAMESPACE` and `POD_NAME`. It exits when it can no longer be sure that it alone
//! acts, and a restart carries on from the stored state.

mod events;
mod lease;
mod resource;
mod slot;
mod work;

use std::process::ExitCode;
use std::time::Duration;

use celpack::config::Config;
use kube::{Api, Client};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;
use tracing_subscriber::EnvFilter;

use lease::Election;
use work::Worker;

type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

/// The service account that patches workloads, and that the admission policies bind.
const ACTOR: &str = "celpack-actor";

/// How often mounted packs and keys are read again.
const RELOAD_INTERVAL: Duration = Duration::from_secs(10);

#[tokio::main]
async fn main() -> ExitCode {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "info".into());
    tracing_subscriber::fmt().with_env_filter(filter).init();
    match run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(error = error.to_string(), "stopping");
            ExitCode::FAILURE
        }
    }
}

async fn run() -> Result<()> {
    let (namespace, replica) = (variable("POD_NAMESPACE")?, variable("POD_NAME")?);
    let mut config = kube::Config::infer().await?;
    config.default_namespace.clone_from(&namespace);
    let client = Client::try_from(config.clone())?;
    config.auth_info.impersonate = Some(format!("system:serviceaccount:{namespace}:{ACTOR}"));
    let actor = Client::try_from(config)?;

    let mut terminate = signal(SignalKind::terminate())?;
    let election = Election::new(Api::default_namespaced(client.clone()), &replica);
    let serve = async {
        let since = election.win().await;
        tracing::info!(replica, "leading");
        tokio::select! {
            biased;
            () = election.hold(since) => Err("the lease is lost".into()),
            end = lead(client, actor, &replica) => end,
        }
    };
    let end = tokio::select! {
        end = serve => end,
        _ = terminate.recv() => Ok(()),
    };
    election.resign().await;
    end
}

async fn lead(client: Client, actor: Client, replica: &str) -> Result<()> {
    let (handle, reloader) = Config::default().follow(RELOAD_INTERVAL).await?;
    let loaded = Notify::new();
    let work = async {
        // To a watcher of the empty catalog, every stored finding would look resolved.
        loaded.notified().await;
        let worker = Worker::resume(client.clone(), actor, handle.clone(), replica).await?;
        worker.run().await
    };
    let api = Api::default_namespaced(client.clone());
    tokio::try_join!(resource::follow(api, &reloader, &handle, &loaded), work)?;
    Ok(())
}

fn variable(name: &str) -> Result<String> {
    Ok(std::env::var(name).map_err(|error| format!("{name}: {error}"))?)
}
