//! The watcher's one task: takes in changes, looks again at what they bear on, and tells the news.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::sync::mpsc;
use tokio::time::{MissedTickBehavior, interval, sleep};

use super::feed::News;
use super::ledger::{Ledger, Record};
use super::links::{Held, Links};
use super::sources::{Alarm, Sources, Wanted};
use super::update::Update;
use super::{Event, Watcher};
use crate::Error;
use crate::base::text::is_dns_label;
use crate::engine::catalog::Catalog;
use crate::engine::query::{ObjectKey, Reader};
use crate::engine::report::{Failure, Inactive, Memory, Skipped};
use crate::load::config::Handle;
use crate::runtime::cluster::api::{Cluster, Discovery, Gaps, Subject};

/// How often discovery is asked for kinds that have come or gone. Watching the definitions would
/// be quicker, but would need a role that nothing else does.
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(5);

/// How long changes are gathered before a look, so that a burst of them costs one.
const GATHERING: Duration = Duration::from_millis(50);

pub(super) struct Engine<R> {
    pub(super) reader: (Cluster, R),
    pub(super) handle: Handle,
    resync: Duration,
    pub(super) sources: Sources,
    pub(super) ledger: Ledger,
    pub(super) links: Links,
    pub(super) memory: Memory,
    pub(super) setup: Option<Setup>,
    /// Whether [`Event::Synced`] is owed.
    pub(super) is_syncing: bool,
    /// The rules that have been told as skipped, under this catalog.
    skipped: HashSet<String>,
    /// The messages of the failures of sources that have been told, and have not ended.
    failing: HashSet<String>,
    updates: mpsc::Sender<Update>,
}

/// A catalog, fitted to what the cluster serves.
pub(super) struct Setup {
    pub(super) catalog: Catalog,
    pub(super) discovery: Arc<Discovery>,
    inactive: Vec<Inactive>,
    wanted: Wanted,
    /// Why some API versions cannot be looked into.
    failures: Vec<String>,
}

impl<R: Reader + Send> Engine<R> {
    pub(super) fn new(watcher: Watcher<R>, updates: mpsc::Sender<Update>) -> Self {
        let mut recalled = BTreeMap::<_, Held>::new();
        for finding in watcher.memory.recall() {
            let key = Arc::new(ObjectKey::from(&finding.object));
            recalled.entry(key).or_default().findings.push(finding);
        }
        let (mut ledger, mut links) = (Ledger::default(), Links::default());
        for (key, held) in recalled {
            links.put(&key, held);
            let record = Record {
                has_findings: true,
                ..Record::default()
            };
            ledger.insert(key, record);
        }
        Self {
            sources: Sources::new(watcher.cluster.clone(), watcher.namespace),
            reader: (watcher.cluster, watcher.reader),
            handle: watcher.handle,
            resync: watcher.resync,
            ledger,
            links,
            memory: watcher.memory,
            setup: None,
            is_syncing: false,
            skipped: HashSet::new(),
            failing: HashSet::new(),
            updates,
        }
    }

    /// Runs until it is aborted.
    pub(super) async fn run(mut self) {
        let [mut discovery, mut resync] = [DISCOVERY_INTERVAL, self.resync].map(interval);
        discovery.set_missed_tick_behavior(MissedTickBehavior::Delay);
        resync.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let until_due = self
                .ledger
                .next_due()
                .map(|at| at.duration_since(SystemTime::now()).unwrap_or_default());
            tokio::select! {
                Some(news) = self.sources.news.recv() => self.gather(news).await,
                Some(_) = self.handle.changed() => self.swap().await,
                _ = discovery.tick() => self.discover().await,
                _ = resync.tick() => {
                    self.ledger.mark_topics(self.sources.forget_fetched());
                    self.ledger.mark_where(|_, record| record.timed);
                }
                () = sleep(until_due.unwrap_or_default()), if until_due.is_some() => {}
            }
            self.ledger.mark_due(SystemTime::now());
            if self.sources.is_ready() {
                self.look().await;
                self.forget_mended();
            }
        }
    }

    async fn gather(&mut self, first: (u64, News)) {
        let mut deadline = std::pin::pin!(sleep(GATHERING));
        let mut next = Some(first);
        while let Some((id, news)) = next {
            match self.sources.receive(id, news, &mut self.ledger) {
                Some(Alarm::Broken(subject, error)) => self.tell_error(subject, &error).await,
                Some(Alarm::Gone) => self.discover().await,
                None => {}
            }
            next = tokio::select! {
                biased;
                () = &mut deadline => None,
                news = self.sources.news.recv() => news,
            };
        }
    }

    async fn discover(&mut self) {
        match (self.reader.0.discover().await, &self.setup) {
            // Fitting links the catalog anew if a pack is inactive.
            (Ok(discovery), Some(setup)) if discovery == setup.discovery => {}
            (Ok(discovery), _) if self.sources.contradicts(&discovery) => {}
            (Ok(discovery), Some(_)) => self.fit(discovery, false).await,
            (Ok(discovery), None) => self.begin(discovery).await,
            // Once they run, the feeds tell of an outage.
            (Err(_), Some(_)) => {}
            (Err(error), None) => self.tell_error(None, &error).await,
        }
    }

    async fn begin(&mut self, discovery: Arc<Discovery>) {
        if let Some(name) = self.sources.namespace.clone()
            && let Err(error) = self.reader.0.check_namespace(&name).await
        {
            self.tell_error(None, &error).await;
            // A namespace with a valid name may yet be created.
            if !is_dns_label(&name) {
                return;
            }
        }
        self.fit(discovery, false).await;
    }

    /// Takes a new catalog without asking the cluster, so that a revocation does not wait for it.
    async fn swap(&mut self) {
        if let Some(setup) = &self.setup {
            self.fit(Arc::clone(&setup.discovery), true).await;
        }
    }

    /// Watches what the current catalog needs of what the cluster serves.
    async fn fit(&mut self, discovery: Arc<Discovery>, is_swap: bool) {
        let (catalog, inactive) = self.handle.catalog().serving(|it| discovery.serves(it));
        let mut gaps = Gaps::new(&catalog);
        let is_namespaced = self.sources.namespace.is_some();
        let subjects = gaps.select(discovery.subjects(&catalog), is_namespaced);
        let wanted = Wanted::new(&catalog, &discovery, subjects);
        if let Some(setup) = self
            .setup
            .as_mut()
            .filter(|it| !is_swap && it.wanted == wanted && it.inactive == inactive)
        {
            setup.discovery = discovery;
            return;
        }

        tracing::debug!(is_swap, "looking at every object again");
        self.sources.want(&wanted, catalog.projection(), &discovery);
        self.ledger.mark_where(|_, _| true);
        self.sources
            .subject_objects()
            .for_each(|object| self.ledger.mark(ObjectKey::from(object)));
        self.is_syncing = true;
        if is_swap {
            self.skipped.clear();
        }
        let before = self.setup.take().filter(|_| !is_swap);
        for pack in &inactive {
            if !before.as_ref().is_some_and(|it| it.inactive.contains(pack)) {
                self.send(Event::Inactive(pack.clone()).into()).await;
            }
        }
        let failures = self.tell_gaps(gaps, &catalog).await;
        self.setup = Some(Setup {
            catalog,
            discovery,
            inactive,
            wanted,
            failures,
        });
    }

    fn catalog(&self) -> Option<Catalog> {
        self.setup.as_ref().map(|setup| setup.catalog.clone())
    }

    async fn tell_error(&mut self, subject: Option<Subject>, error: &Error) {
        let catalog = self.catalog().unwrap_or_else(|| self.handle.catalog());
        let mut gaps = Gaps::new(&catalog);
        match subject {
            Some(subject) => gaps.fail(&subject, error),
            None => gaps.fail_source(error),
        }
        self.tell_gaps(gaps, &catalog).await;
    }

    /// Gives the messages of the failures among them.
    async fn tell_gaps(&mut self, gaps: Gaps<'_>, catalog: &Catalog) -> Vec<String> {
        let mut report = catalog.report(SystemTime::now());
        gaps.report(&mut report);
        let report = report.finish();
        for skipped in report.skipped() {
            self.tell_skipped(skipped.clone()).await;
        }
        for failure in report.errors() {
            self.tell_failure(failure.clone()).await;
        }
        Vec::from_iter(report.errors().iter().map(|it| it.message.clone()))
    }

    pub(super) async fn tell_skipped(&mut self, skipped: Skipped) {
        if self.skipped.insert(skipped.rule.clone()) {
            self.send(Event::Skipped(skipped).into()).await;
        }
    }

    pub(super) async fn tell_failure(&mut self, failure: Failure) {
        if !failure.of_source || self.failing.insert(failure.message.clone()) {
            self.send(Event::Failed(failure).into()).await;
        }
    }

    /// Forgets the failures that have ended, so that the same one is news if it comes again.
    fn forget_mended(&mut self) {
        let Some(setup) = self.setup.as_ref().filter(|_| !self.failing.is_empty()) else {
            return;
        };
        let gaps = Gaps::new(&setup.catalog);
        let broken = self.sources.errors().map(|it| gaps.failure(it).message);
        let lasting: HashSet<_> = broken.chain(setup.failures.clone()).collect();
        (self.failing).retain(|it| lasting.contains(it) || self.ledger.is_blinded_by(it));
    }

    /// Waits while the consumer is behind.
    pub(super) async fn send(&mut self, update: Update) {
        update.apply_to(&mut self.memory);
        // A stream that has been dropped is about to abort this task.
        let _ = self.updates.send(update).await;
    }
}
