//! A replica's life: it stands by, leads for a term, and stands by again.

use std::convert::Infallible;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;

use super::actor::{self, Actor};
use super::archive::Archive;
use super::events::Publisher;
use super::lease::Election;
use super::observer::{Observer, Sight};
use super::queue::Queue;
use super::reports::Reporter;
use super::{Approvals, Storage, scribe};
use crate::engine::query::Reader;
use crate::load::config::Handle;
use crate::runtime::cluster::api::Cluster;
use crate::runtime::cluster::executor::{Record, enforcement};
use crate::runtime::cluster::watch::{Event, Events, Memory, Watcher};
use crate::{Error, ErrorKind};

/// The wait before the state is read again, by a standby or after a failure.
const REREAD: Duration = Duration::from_secs(2);

/// How often the policy is tried, while it is in force and while it is not.
const POLICY_INTERVALS: (Duration, Duration) = (Duration::from_secs(30), Duration::from_secs(5));

#[cfg(feature = "prometheus")]
type Prometheus = crate::runtime::prometheus::Prometheus;
#[cfg(not(feature = "prometheus"))]
type Prometheus = ();

/// The application's reader, and then the config's Prometheus.
pub(super) type Readers<R> = (R, Option<Prometheus>);

/// Turns true when the supervisor is to stop.
pub(super) type Stopping = watch::Receiver<bool>;

/// What outlasts a term.
pub(super) struct Parts<R> {
    pub(super) cluster: Cluster,
    pub(super) reader: Readers<R>,
    pub(super) handle: Handle,
    /// The one namespace that is watched, if not all are.
    pub(super) scope: Option<String>,
    pub(super) acting: Option<Acting>,
    pub(super) storage: Arc<dyn Storage>,
    pub(super) publisher: Option<Publisher>,
    pub(super) reporter: Option<Reporter>,
    pub(super) election: Option<Election>,
    pub(super) stops_when_deposed: bool,
    pub(super) hooks: Hooks,
    pub(super) sight: watch::Sender<Arc<Sight>>,
    pub(super) queue: watch::Sender<Queue>,
    /// Why the admission policies were not in force, the last time that the server showed it.
    pub(super) policy_lapse: watch::Sender<Option<Error>>,
}

pub(super) struct Acting {
    pub(super) client: kube::Client,
    pub(super) approvals: Box<dyn Approvals>,
    pub(super) longest_retry: Option<Duration>,
}

type Listener<T> = Box<dyn Fn(&T) + Send + Sync>;

/// The application's own code.
#[derive(Default)]
pub(super) struct Hooks {
    pub(super) watcher: Option<Box<dyn Fn(Handle, Memory) -> Events + Send + Sync>>,
    pub(super) on_event: Option<Listener<Event>>,
    pub(super) on_record: Option<Listener<Record>>,
}

impl<R: Reader + Clone + Send + 'static> Parts<R> {
    pub(super) async fn serve(&self, stopping: &Stopping) -> Result<(), Error> {
        let Some(election) = &self.election else {
            return self.lead(stopping).await;
        };
        loop {
            metrics::gauge!("celpack_leader").set(0);
            let since = tokio::select! {
                since = election.win() => since,
                () = self.stand_by(stopping) => return Ok(()),
            };
            tokio::select! {
                biased;
                () = election.hold(since) => {}
                end = self.lead(stopping) => return end,
            }
            if self.stops_when_deposed {
                return Err(Error::retry("the lease is lost"));
            }
            tracing::warn!("the lease is lost");
        }
    }

    /// Sees what the leader sees, so that the reconcilers of all replicas write the same status.
    async fn stand_by(&self, stopping: &Stopping) {
        let stored = Archive::open(&*self.storage).await;
        let memory = stored.map(|it| it.memory()).unwrap_or_default();
        let follow_queue = async {
            while self.acting.is_some() {
                if let Ok(queue) = Queue::load(&*self.storage).await {
                    self.show(&queue);
                }
                sleep(REREAD).await;
            }
            pending().await
        };
        tokio::select! {
            _ = Observer::new(self, memory, None).run(stopping) => {}
            () = follow_queue => {}
        }
    }

    async fn lead(&self, stopping: &Stopping) -> Result<(), Error> {
        tracing::info!("leading");
        metrics::gauge!("celpack_leader").set(1);
        loop {
            match self.work(stopping).await {
                Err(error) if error.kind() == ErrorKind::Retry => {
                    tracing::warn!(%error, "starting again from the stored state");
                    self.sight.send_replace(Arc::default());
                }
                end => return end,
            }
            if is_stopped_within(REREAD, stopping).await {
                return Ok(());
            }
        }
    }

    /// Works from the stored state, until it is asked to stop or that state changes under it.
    async fn work(&self, stopping: &Stopping) -> Result<(), Error> {
        let archive = Archive::open(&*self.storage).await?;
        let actor = match &self.acting {
            Some(acting) => Some(Actor::resume(self, acting).await?),
            None => {
                actor::warn_of_leftovers(&*self.storage).await?;
                None
            }
        };
        let acting = async {
            match actor {
                Some(actor) => actor.run(stopping).await,
                None => Ok(()),
            }
        };
        let (outbox, inbox) = scribe::channel();
        let observer = Observer::new(self, archive.memory(), Some(outbox));
        let writing = scribe::run(inbox, archive, self.publisher.as_ref());
        let working = async { tokio::try_join!(observer.run(stopping), writing, acting) };
        tokio::select! {
            end = working => end.map(drop),
            never = self.report() => match never {},
        }
    }

    async fn report(&self) -> Infallible {
        match &self.reporter {
            Some(reporter) => reporter.run(self.sight.subscribe()).await,
            None => pending().await,
        }
    }

    pub(super) fn start_watcher(&self, memory: Memory) -> Events {
        if let Some(start) = &self.hooks.watcher {
            return start(self.handle.clone(), memory);
        }
        let mut watcher = Watcher::new(self.cluster.clone(), self.handle.clone());
        if let Some(namespace) = &self.scope {
            watcher = watcher.with_namespace(namespace);
        }
        let watcher = watcher.with_reader(self.reader.clone());
        watcher.with_memory(memory).start()
    }

    /// Shows the waiting plans to reconcilers, and to whoever reads the gauge.
    pub(super) fn show(&self, queue: &Queue) {
        metrics::gauge!("celpack_plans_waiting").set(queue.plans().len() as f64);
        if *self.queue.borrow() != *queue {
            self.queue.send_replace(queue.clone());
        }
    }

    /// Keeps trying the admission policies, so that an admin hears of a lapse before a plan or a
    /// revert runs into it.
    pub(super) async fn watch_policy(&self) -> Infallible {
        metrics::gauge!("celpack_plans_waiting").set(0);
        let gauge = metrics::gauge!("celpack_policy_enforced");
        gauge.set(0);
        let Some(acting) = &self.acting else {
            return pending().await;
        };
        let (mut handle, mut told) = (self.handle.clone(), None);
        loop {
            let verdict = self.try_policy(acting).await;
            gauge.set(u8::from(verdict.is_ok()));
            match &verdict {
                _ if told.as_ref() == Some(&verdict) => {}
                Ok(()) => tracing::info!("the admission policy is in force"),
                Err(error) => tracing::warn!(%error, "the admission policy is not in force"),
            }
            let lapse = verdict.clone().err();
            // An outage or a missing role shows nothing about the policies.
            let is_inconclusive =
                |it: &Error| it.kind() == ErrorKind::Retry || it.http_status().is_some();
            if !lapse.as_ref().is_some_and(is_inconclusive) {
                self.policy_lapse.send_replace(lapse);
            }
            let (usual, eager) = POLICY_INTERVALS;
            tokio::select! {
                () = sleep(if verdict.is_ok() { usual } else { eager }) => {}
                Some(_) = handle.changed() => {}
            }
            told = Some(verdict);
        }
    }

    async fn try_policy(&self, acting: &Acting) -> Result<(), Error> {
        let snapshot = self.handle.snapshot();
        let (catalog, execution) = (snapshot.catalog(), snapshot.config().execution());
        if catalog.actions().next().is_none() {
            return Ok(());
        }
        let approvals = acting.approvals.check().await;
        let (reader, scope) = (self.cluster.client(), self.scope.as_deref());
        for (_, proof) in
            enforcement::prove(reader, &acting.client, catalog, execution, scope).await
        {
            if let enforcement::Proof::Unenforced(why) = proof? {
                return Err(Error::invalid(why));
            }
        }
        approvals
    }
}

/// Waits for `time`, unless the supervisor is to stop.
pub(super) async fn is_stopped_within(time: Duration, stopping: &Stopping) -> bool {
    let mut stopping = stopping.clone();
    let stopped = tokio::time::timeout(time, stopping.wait_for(|stop| *stop)).await;
    stopped.is_ok()
}
