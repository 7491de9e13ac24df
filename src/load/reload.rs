//! Keeps a catalog up to date, for readers that take no lock.

use std::fmt;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use super::config::{Config, Snapshot};
use super::loader::Loader;
use super::watch::{self, Publisher, Watch};
use crate::Error;
use crate::engine::catalog::Catalog;

/// How long an update waits for its pulls, so that it usually lands whole. After that it lands
/// without them, so that a slow registry holds back neither a revocation nor another pack.
const PATIENCE: Duration = Duration::from_secs(1);
const MIN_INTERVAL: Duration = Duration::from_millis(10);

impl Config {
    /// Loads the packs, and from then on reads the file, its keys and its volumes every `interval`.
    ///
    /// A pack that fails to load is left out, and one whose update fails keeps its last good
    /// files for as long as the current config admits them. [`Snapshot::packs`] tells which, and
    /// [`Snapshot::check`] serves an application that would rather not start without them all.
    ///
    /// The work is done on a thread of its own, until the [`Reloader`] is dropped. None of the
    /// futures needs a particular runtime.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), celpack::Error> {
    /// # use {celpack::config::Config, serde_json::json, std::time::Duration};
    /// let (handle, reloader) = Config::default().follow(Duration::from_secs(5)).await?;
    /// assert_eq!(handle.catalog().packs().len(), 0);
    ///
    /// let spec = json!({"packs": [{"builtin": "workloads"}]});
    /// reloader.replace(Config::from_value(&spec)?).await?.check()?;
    /// assert_eq!(handle.catalog().packs().len(), 1);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Only if no catalog at all can be made.
    pub async fn follow(self, interval: Duration) -> Result<(Handle, Reloader), Error> {
        let loader = Loader::new(self)?;
        let (publisher, snapshots) = Watch::channel((0, loader.snapshot().clone()));
        let (requests, inbox) = mpsc::channel();
        let reloader = Reloader { requests };
        // Asked before the thread starts, so that its first step is this one.
        let loaded = reloader.request(None);
        watch::spawn(move || run(loader, &inbox, &publisher, interval.max(MIN_INTERVAL)))?;
        loaded.await?;
        let (seen, _) = *snapshots.get();
        Ok((Handle { snapshots, seen }, reloader))
    }
}

/// The reading half of [`Config::follow`]. Reads take no lock, and cloning is cheap.
#[derive(Clone)]
pub struct Handle {
    /// The latest snapshot, and how many came before it.
    snapshots: Arc<Watch<(u64, Snapshot)>>,
    seen: u64,
}

impl Handle {
    /// The current catalog. Keep it for the whole of one piece of work.
    pub fn catalog(&self) -> Catalog {
        self.snapshots.get().1.catalog().clone()
    }

    /// The current catalog, with the config that made it and the status of each pack.
    pub fn snapshot(&self) -> Snapshot {
        self.snapshots.get().1.clone()
    }

    /// Waits for a catalog or a status that this handle has not been told of. It is cancel-safe.
    ///
    /// Gives `None` once the [`Reloader`] is gone.
    pub async fn changed(&mut self) -> Option<Snapshot> {
        let seen = self.seen;
        let unseen = |latest: &(u64, Snapshot)| (latest.0 != seen).then(|| latest.clone());
        let (number, snapshot) = self.snapshots.wait(unseen).await?;
        self.seen = number;
        Some(snapshot)
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle")
            .field(&self.snapshot().packs())
            .finish()
    }
}

/// The writing half of [`Config::follow`]. Once it is dropped, handles keep their last catalog.
#[derive(Debug)]
#[must_use = "dropping it stops all reloads, and so all revocations"]
pub struct Reloader {
    requests: Sender<Request>,
}

impl Reloader {
    /// Reloads now, failed pulls included, and gives the outcome once every pull has ended.
    ///
    /// # Errors
    ///
    /// Only if the thread has stopped. The faults of packs are in the snapshot.
    pub async fn reload(&self) -> Result<Snapshot, Error> {
        self.request(None).await
    }

    /// Follows `config` in place of the one before, and then does as [`reload`](Self::reload).
    ///
    /// The same config again makes no new catalog, so this may be called on every reconcile.
    ///
    /// # Errors
    ///
    /// As [`Config::follow`] and [`reload`](Self::reload). The config before then stays in force.
    pub async fn replace(&self, config: Config) -> Result<Snapshot, Error> {
        config.catalog([])?;
        self.request(Some(config)).await
    }

    fn request(
        &self,
        config: Option<Config>,
    ) -> impl Future<Output = Result<Snapshot, Error>> + use<> {
        let (reply, outcome) = Watch::channel(None);
        // A request that cannot be sent drops its `reply`, which ends the wait.
        let _ = self.requests.send(Request { config, reply });
        async move { outcome.wait(Clone::clone).await.ok_or_else(watch::stopped) }
    }
}

struct Request {
    config: Option<Config>,
    reply: Publisher<Option<Snapshot>>,
}

fn run(
    mut loader: Loader,
    inbox: &Receiver<Request>,
    publisher: &Publisher<(u64, Snapshot)>,
    interval: Duration,
) {
    let (mut published, mut replies) = (0, Vec::new());
    loop {
        // While a pull is under way, the step itself does the waiting.
        let pause = if loader.is_pulling() {
            Duration::ZERO
        } else {
            interval
        };
        let first = match inbox.recv_timeout(pause) {
            Err(RecvTimeoutError::Disconnected) => return,
            request => request.ok(),
        };
        for Request { config, reply } in first.into_iter().chain(inbox.try_iter()) {
            loader.request(config);
            replies.push(reply);
        }

        if loader.step(Some(PATIENCE)) {
            published += 1;
            publisher.publish((published, loader.snapshot().clone()));
            log(loader.snapshot());
        }
        if !loader.is_pulling() {
            for reply in replies.drain(..) {
                reply.publish(Some(loader.snapshot().clone()));
            }
        }
    }
}

fn log(snapshot: &Snapshot) {
    let active = snapshot.packs().iter().filter(|it| it.is_active()).count();
    tracing::info!(generation = snapshot.generation(), active, "loaded packs");
    for error in snapshot.config_errors() {
        tracing::warn!(%error, "part of the config is not in force");
    }
    for pack in snapshot.packs() {
        if let Some(active) = pack.active() {
            tracing::info!(
                pack = active.manifest().name(),
                version = active.manifest().version(),
                content_digest = %active.content_digest(),
                manifest_digest = active.manifest_digest().map(tracing::field::display),
                signers = ?active.signers(),
                "a pack is active"
            );
        }
        if let Some(error) = pack.error() {
            tracing::warn!(%error, active = pack.is_active(), "a pack did not load");
        }
    }
}
