//! Follows a cluster, and tells as findings open, change and resolve.

mod engine;
mod feed;
mod fetches;
mod fit;
mod ledger;
mod links;
mod look;
mod sources;
mod tell;
mod update;

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::Stream;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use engine::Engine;
use update::Update;

pub use crate::engine::report::Memory;

use super::api::Cluster;
use crate::engine::query::Reader;
use crate::engine::report::{Failure, Finding, Inactive, Skipped};
use crate::load::config::Handle;

const DEFAULT_RESYNC: Duration = Duration::from_secs(60);

/// How many events may wait for the consumer before the watcher stops reading.
const QUEUED_EVENTS: usize = 64;

/// Watches the kinds that a catalog needs, and keeps only the fields that it reads.
///
/// ```no_run
/// use celpack::cluster::watch::{Event, Watcher};
/// use futures_util::StreamExt;
///
/// # async fn example(client: kube::Client) -> Result<(), celpack::Error> {
/// let config = celpack::config::Config::from_path("celpack.yaml")?;
/// let (handle, _reloader) = config.follow(std::time::Duration::from_secs(10)).await?;
/// let mut events = Watcher::new(client, handle).start();
/// while let Some(event) = events.next().await {
///     if let Event::Opened(finding) = event {
///         println!("{}: {}", finding.object(), finding.summary());
///     }
/// }
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "it does nothing until it is started"]
pub struct Watcher<R = ()> {
    cluster: Cluster,
    handle: Handle,
    reader: R,
    namespace: Option<String>,
    resync: Duration,
    memory: Memory,
}

/// What a [`Watcher`] has to tell.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A finding has begun to hold, and any `for` has run out.
    Opened(Finding),
    /// An open finding has other evidence, diagnoses, plans or links. Its id is the same.
    Changed(Finding),
    /// An open finding no longer holds, or its object or its rule is gone, as
    /// [`ended`](Finding::ended) says. It comes without its evidence and diagnoses.
    Resolved(Finding),
    /// A source or a rule has begun to fail. The findings that it could hide stay open, and the
    /// watcher keeps trying.
    Failed(Failure),
    /// A rule lacks a source of data. This is told once for each catalog.
    Skipped(Skipped),
    /// The cluster does not serve what a pack requires.
    Inactive(Inactive),
    /// Every object has been looked at, after the start or a change of the catalog or the kinds.
    Synced,
}

impl Watcher {
    /// A watcher of every namespace, through a [`kube::Client`] or a [`Cluster`].
    pub fn new(cluster: impl Into<Cluster>, handle: Handle) -> Self {
        Self {
            cluster: cluster.into(),
            handle,
            reader: (),
            namespace: None,
            resync: DEFAULT_RESYNC,
            memory: Memory::default(),
        }
    }
}

impl<R: Reader + Send + 'static> Watcher<R> {
    /// Adds a reader for what the cluster cannot answer, such as `promql` queries.
    pub fn with_reader<Other: Reader>(self, reader: Other) -> Watcher<Other> {
        let Self {
            cluster,
            handle,
            namespace,
            resync,
            memory,
            ..
        } = self;
        Watcher {
            cluster,
            handle,
            reader,
            namespace,
            resync,
            memory,
        }
    }

    /// Looks only at the objects of one namespace. One that does not exist is told as a failure.
    pub fn with_namespace(self, name: impl Into<String>) -> Self {
        let namespace = Some(name.into());
        Self { namespace, ..self }
    }

    /// Sets how often rules that read `now`, metrics or logs are looked at again. The default is
    /// a minute, the least a second, and the most a day.
    pub fn with_resync(self, interval: Duration) -> Self {
        let resync = interval.clamp(Duration::from_secs(1), Duration::from_hours(24));
        Self { resync, ..self }
    }

    /// Carries on from what an earlier watcher knew, so that only the difference is told.
    pub fn with_memory(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    /// Starts watching, until the stream is dropped.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn start(self) -> Events {
        let (sender, updates) = mpsc::channel(QUEUED_EVENTS);
        let memory = self.memory.clone();
        let mut engine = JoinSet::new();
        let (told, outages) = watch::channel(Vec::new());
        engine.spawn(Engine::new(self, sender, told).run());
        Events {
            updates,
            memory,
            outages,
            _engine: engine,
        }
    }
}

/// The stream of a [`Watcher`]'s events. It does not end.
///
/// While it is not polled, the watcher stops reading from the cluster, and catches up later.
#[derive(Debug)]
#[must_use = "dropping it stops the watcher"]
pub struct Events {
    updates: mpsc::Receiver<Update>,
    memory: Memory,
    outages: watch::Receiver<Vec<String>>,
    /// Aborts the task when it is dropped.
    _engine: JoinSet<()>,
}

impl Events {
    /// What the events so far add up to. Store it once they have been dealt with, and a watcher
    /// that [resumes](Watcher::with_memory) from it neither repeats nor misses one.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The failures of watches that have been told as events, and have not ended.
    pub(crate) fn outages(&self) -> Vec<String> {
        self.outages.borrow().clone()
    }
}

impl Stream for Events {
    type Item = Event;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Event>> {
        while let Some(update) = ready!(self.updates.poll_recv(cx)) {
            update.apply_to(&mut self.memory);
            if let Some(event) = update.event {
                return Poll::Ready(Some(event));
            }
        }
        Poll::Ready(None)
    }
}
