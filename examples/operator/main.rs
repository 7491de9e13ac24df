//! An ordinary kube-rs operator, to which celpack adds health, diagnoses and bounded fixes.
//!
//! `operator crd` prints its CRD, and `operator CONFIG` runs it. `docs/embedding.md` says how to
//! deploy it.

mod cache;
mod controller;
mod extensions;
#[cfg(test)]
mod tests;

use kube::CustomResourceExt;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

#[tokio::main]
async fn main() -> controller::Result<()> {
    let argument = std::env::args()
        .nth(1)
        .ok_or("usage: operator crd|CONFIG")?;
    if argument == "crd" {
        println!("{:#}", serde_json::json!(cache::Cache::crd()));
        return Ok(());
    }
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "info".into());
    tracing_subscriber::fmt().with_env_filter(filter).init();

    let mut terminate = signal(SignalKind::terminate())?;
    let shutdown = async move {
        terminate.recv().await;
    };
    let own_image = std::env::var("OWN_IMAGE").map_err(|_| "OWN_IMAGE must name this image")?;
    let cluster = kube::Config::infer().await?;
    controller::run(cluster, argument.as_ref(), &own_image, shutdown).await
}
