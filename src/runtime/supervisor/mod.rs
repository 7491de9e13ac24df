//! One value that owns the whole loop: reload, watch, apply, verify, revert, store and publish.
//!
//! ```no_run
//! use celpack::{config::Config, supervisor::Supervisor};
//! # use k8s_openapi::api::apps::v1::Deployment;
//!
//! # async fn start(client: kube::Client, actor: kube::Client, web: Deployment) -> Result<(), celpack::Error> {
//! # let shutdown = std::future::pending();
//! let builder = Supervisor::builder(client, Config::from_path("celpack.yaml")?);
//! let supervisor = builder.acting_as(actor).in_namespace("celpack").build().await?;
//! let findings = supervisor.findings();
//! tokio::spawn(supervisor.run(shutdown));
//!
//! // In a reconciler:
//! let condition = findings.under(&web).condition("Healthy", None);
//! # Ok(()) }
//! ```

mod actor;
pub(crate) mod approvals;
mod archive;
mod builder;
#[cfg(feature = "cli")]
pub(crate) mod checkup;
mod events;
mod findings;
mod lease;
mod lineage;
mod observer;
mod queue;
mod rehearsal;
mod reports;
#[cfg(feature = "cli")]
mod rights;
mod roles;
mod scribe;
mod storage;
mod term;
#[cfg(test)]
mod tests;
mod under;
mod view;

use std::fmt;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

pub use approvals::Approvals;
pub use builder::Builder;
pub use findings::Findings;
pub use queue::Waiting;
pub use rehearsal::Rehearsal;
pub use storage::Storage;
pub use under::Under;

use crate::Error;
use crate::engine::query::Reader;
use crate::load::config::{Config, Handle, Reloader};
use term::Parts;

/// How long a shutdown waits for the write under way, the last Events and the last checkpoint.
const GRACE: Duration = Duration::from_secs(8);

/// Reloads packs, watches the cluster, tells what it finds, and applies plans under the admin's
/// brakes.
///
/// Every replica watches, so that each one's reconciler has [`Findings`]. Only the holder of the
/// Lease stores state, publishes Events and reports, and acts. A namespace holds the state of one
/// supervisor.
#[must_use = "it does nothing until it is run"]
pub struct Supervisor<R = ()> {
    parts: Parts<R>,
    findings: Findings,
    /// Reloads go on for as long as this lives.
    _reloader: Option<Reloader>,
}

impl Supervisor {
    /// Starts one that reads through `client`, and reloads `config` with its keys and packs.
    pub fn builder(client: kube::Client, config: Config) -> Builder {
        Builder::new(client, builder::Packs::Own(Box::new(config)))
    }

    /// Like [`builder`](Self::builder), for an application that does its own reloading.
    pub fn following(client: kube::Client, handle: Handle) -> Builder {
        Builder::new(client, builder::Packs::Followed(handle))
    }
}

impl<R: Reader + Clone + Send + 'static> Supervisor<R> {
    /// What a reconciler asks. Take it before [`run`](Self::run).
    pub fn findings(&self) -> Findings {
        self.findings.clone()
    }

    /// The packs in force, and the status of each.
    pub fn handle(&self) -> Handle {
        self.parts.handle.clone()
    }

    /// A probe that says why not every pack has yet looked at every object. Unlike [`Findings`], it
    /// does not make the supervisor follow owners.
    pub(crate) fn readiness(&self) -> impl Fn() -> Result<(), String> + Send + Sync + use<R> {
        let sight = self.parts.sight.subscribe();
        move || {
            let sight = sight.borrow();
            match sight.gaps.unloaded.first() {
                Some(why) => Err(why.clone()),
                None if sight.is_synced => Ok(()),
                None => Err("the cluster has not been read yet".to_owned()),
            }
        }
    }

    /// Works until `shutdown` is ready. It then finishes the write that is under way, stores its
    /// state, and gives up the Lease. The next leader takes over the running checks.
    ///
    /// An outage or a missing role is logged, and waited out.
    ///
    /// # Errors
    ///
    /// If the stored state cannot be understood, since starting afresh would forget running checks
    /// and release the brakes. [`Findings`] then say that the supervisor has stopped.
    pub async fn run(self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        let parts = &self.parts;
        let (stop, stopping) = watch::channel(false);
        let is_asked = Arc::strong_count(&self.findings.board) > 1;
        let presenter = self.findings.presenter();

        let end = {
            let mut serving = pin!(parts.serve(&stopping));
            tokio::select! {
                end = &mut serving => end,
                never = lineage::present(parts, &presenter), if is_asked => match never {},
                never = parts.watch_policy() => match never {},
                () = shutdown => {
                    stop.send_replace(true);
                    timeout(GRACE, serving).await.unwrap_or(Ok(()))
                }
            }
        };
        if let Some(election) = &parts.election {
            election.resign().await;
        }
        end.inspect_err(|error| tracing::error!(%error, "the supervisor has stopped"))
    }
}

impl<R> fmt::Debug for Supervisor<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Supervisor")
            .field("packs", &self.parts.handle)
            .finish_non_exhaustive()
    }
}
