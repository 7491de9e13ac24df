//! The watcher's one task: takes in changes, looks again at what they bear on, and tells the news.
//!
//! It waits for nothing but its consumer. Requests run in tasks of their own, and evaluation comes
//! in short slices, so that one slow source or pack does not hold up the rest.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep};

use super::feed::News;
use super::fetches::Fetches;
use super::fit::Setup;
use super::ledger::{Ledger, Record};
use super::links::{Held, Links};
use super::sources::{Alarm, Sources};
use super::update::Update;
use super::{Event, Watcher};
use crate::Error;
use crate::engine::catalog::Catalog;
use crate::engine::query::{ObjectKey, Reader};
use crate::engine::report::{Ending, Failure, Memory, Skipped};
use crate::engine::scope::Budget;
use crate::load::config::Handle;
use crate::runtime::cluster::api::{Cluster, Discovery, Gaps, Subject};

/// How often discovery is asked for kinds that have come or gone. Watching the definitions would
/// be quicker, but would need a role that nothing else does.
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(5);

/// How long changes are gathered before a look, so that a burst of them costs one.
const GATHERING: Duration = Duration::from_millis(50);

/// How long a new catalog waits for the kinds that it lists, before it runs without them.
const PATIENCE_FOR_LISTS: Duration = Duration::from_millis(500);

/// How long a pack that has been cut off stays so, before it gets a new budget.
const CUT_OFF_FOR: Duration = Duration::from_mins(10);

pub(super) struct Engine<R> {
    pub(super) cluster: Cluster,
    pub(super) handle: Handle,
    resync: Duration,
    pub(super) sources: Sources,
    pub(super) fetches: Fetches<(Cluster, R)>,
    /// Fetches the objects that links name outside the scope.
    pub(super) outside_fetches: Fetches<Cluster>,
    pub(super) discovering: JoinSet<Result<Arc<Discovery>, Error>>,
    /// Why the last discovery failed, if it did.
    pub(super) unreachable: Option<Error>,
    pub(super) ledger: Ledger,
    pub(super) links: Links,
    pub(super) memory: Memory,
    pub(super) setup: Option<Setup>,
    pub(super) fitted_at: Instant,
    pub(super) budget: Budget,
    /// When the first pack ran out of this budget.
    pub(super) exhausted_at: Option<Instant>,
    /// The objects whose findings are not yet known, since a query is on its way.
    pub(super) unsettled: foldhash::HashSet<Arc<ObjectKey>>,
    /// The findings that have ended since the last news, and since when there has been news to tell.
    pub(super) ended: Vec<(String, Ending)>,
    pub(super) untold_since: Option<Instant>,
    /// Whether [`Event::Synced`] is owed, and whether it has ever been sent.
    pub(super) is_syncing: bool,
    pub(super) has_synced: bool,
    /// The rules that have been told as skipped, and the packs as cut off, under this catalog.
    pub(super) skipped: HashSet<String>,
    pub(super) cut_off: HashSet<String>,
    /// The messages of the failures of sources that have been told, and have not ended.
    failing: HashSet<String>,
    updates: mpsc::Sender<Update>,
    outages: watch::Sender<Vec<String>>,
}

impl<R: Reader + Send + 'static> Engine<R> {
    pub(super) fn new(
        watcher: Watcher<R>,
        updates: mpsc::Sender<Update>,
        outages: watch::Sender<Vec<String>>,
    ) -> Self {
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
            fetches: Fetches::new((watcher.cluster.clone(), watcher.reader)),
            outside_fetches: Fetches::new(watcher.cluster.clone()),
            cluster: watcher.cluster,
            discovering: JoinSet::new(),
            unreachable: None,
            handle: watcher.handle,
            resync: watcher.resync,
            ledger,
            links,
            memory: watcher.memory,
            setup: None,
            fitted_at: Instant::now(),
            budget: Budget::default(),
            exhausted_at: None,
            unsettled: foldhash::HashSet::default(),
            ended: Vec::new(),
            untold_since: None,
            is_syncing: false,
            has_synced: false,
            cut_off: HashSet::new(),
            skipped: HashSet::new(),
            failing: HashSet::new(),
            updates,
            outages,
        }
    }

    /// Runs until it is aborted.
    pub(super) async fn run(mut self) {
        let [mut discovery, mut resync] = [DISCOVERY_INTERVAL, self.resync].map(interval);
        discovery.set_missed_tick_behavior(MissedTickBehavior::Delay);
        resync.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let pause = self.pause();
            tokio::select! {
                biased;
                Some(_) = self.handle.changed() => self.swap().await,
                _ = discovery.tick() => self.discover(),
                Some(Ok(result)) = self.discovering.join_next() => self.discovered(result).await,
                _ = resync.tick() => self.resync(),
                Some(answer) = self.fetches.next() => {
                    let waiters = self.fetches.deliver(answer, &mut self.sources.facts);
                    waiters.into_iter().for_each(|key| self.ledger.mark(key));
                }
                Some(answer) = self.outside_fetches.next() => {
                    let waiters = self.outside_fetches.deliver(answer, &mut self.sources.outside);
                    waiters.into_iter().for_each(|key| self.ledger.mark(key));
                }
                Some(news) = self.sources.news.recv() => self.gather(news).await,
                () = sleep(pause.unwrap_or_default()), if pause.is_some() => {}
            }
            self.ledger.mark_due(SystemTime::now());
            if self.may_look() {
                self.look().await;
                self.forget_mended();
            }
            tokio::task::yield_now().await;
        }
    }

    /// Until every kind has been listed, rules that need one cannot run. At the start there is
    /// nothing else to do, but later the other kinds' events must not wait for long.
    fn may_look(&self) -> bool {
        self.sources.is_ready()
            || (self.has_synced && self.fitted_at.elapsed() >= PATIENCE_FOR_LISTS)
    }

    /// How long nothing has to be done, unless there is news.
    fn pause(&self) -> Option<Duration> {
        if !self.may_look() {
            return self
                .has_synced
                .then_some(PATIENCE_FOR_LISTS.saturating_sub(self.fitted_at.elapsed()));
        }
        if self.ledger.has_marked() && self.setup.is_some() {
            return Some(Duration::ZERO);
        }
        let due = self.ledger.next_due();
        let until_due = due.map(|at| at.duration_since(SystemTime::now()).unwrap_or_default());
        until_due
            .into_iter()
            .chain(self.until_news_is_overdue())
            .min()
    }

    fn resync(&mut self) {
        let lists = self.sources.outdate_fetched(self.fetches.underway());
        self.ledger.mark_topics(lists);
        self.ledger.mark_all(self.fetches.forget_surplus());
        self.ledger.mark_where(|_, record| record.timed);
        if self
            .exhausted_at
            .is_some_and(|at| at.elapsed() >= CUT_OFF_FOR)
        {
            self.start_over();
        }
    }

    /// Looks at every object again, with a new budget.
    pub(super) fn start_over(&mut self) {
        if self.exhausted_at.take().is_some() {
            self.links.change_all();
        }
        self.budget = Budget::default();
        self.ledger.forget_draws();
        self.ledger.mark_where(|_, _| true);
        let objects = self.sources.subject_objects();
        self.ledger
            .mark_all(objects.map(|it| Arc::new(ObjectKey::from(it))));
    }

    async fn gather(&mut self, first: (u64, News)) {
        let mut deadline = std::pin::pin!(sleep(GATHERING));
        let mut next = Some(first);
        while let Some((id, news)) = next {
            match self.sources.receive(id, news, &mut self.ledger) {
                Some(Alarm::Broken(subject, error)) => self.tell_error(subject, &error).await,
                Some(Alarm::Gone) => self.discover(),
                None => {}
            }
            next = tokio::select! {
                biased;
                () = &mut deadline => None,
                news = self.sources.news.recv() => news,
            };
        }
    }

    fn catalog(&self) -> Option<Catalog> {
        self.setup.as_ref().map(|setup| setup.catalog.clone())
    }

    pub(super) async fn tell_error(&mut self, subject: Option<Subject>, error: &Error) {
        let catalog = self.catalog().unwrap_or_else(|| self.handle.catalog());
        let mut gaps = Gaps::new(&catalog);
        match subject {
            Some(subject) => gaps.fail(&subject, error),
            None => gaps.fail_source(error),
        }
        self.tell_gaps(gaps, &catalog).await;
    }

    /// Gives the messages of the failures among them.
    pub(super) async fn tell_gaps(&mut self, gaps: Gaps<'_>, catalog: &Catalog) -> Vec<String> {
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
        let broken = self
            .sources
            .errors()
            .chain(&self.unreachable)
            .map(|it| gaps.failure(it).message);
        let broken = Vec::from_iter(broken.filter(|it| self.failing.contains(it)));
        let lasting: HashSet<_> = broken.iter().chain(&setup.failures).cloned().collect();
        self.outages.send_replace(broken);
        (self.failing).retain(|it| lasting.contains(it) || self.ledger.is_blinded_by(it));
    }

    /// Waits while the consumer is behind.
    pub(super) async fn send(&mut self, update: Update) {
        update.apply_to(&mut self.memory);
        // A stream that has been dropped is about to abort this task.
        let _ = self.updates.send(update).await;
    }
}
