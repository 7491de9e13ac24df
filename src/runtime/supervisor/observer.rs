//! Follows the watcher's events, and keeps the sum of them for the other parts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use metrics::{Gauge, gauge};
use tokio::sync::mpsc;
use tokio::time::{Instant, MissedTickBehavior, interval};

use super::events::Notice;
use super::scribe::Task;
use super::term::{Parts, Stopping};
use crate::Error;
use crate::engine::action::Plan;
use crate::engine::query::Reader;
use crate::engine::report::{Diagnosis, Finding};
use crate::load::config::Snapshot;
use crate::runtime::cluster::watch::{Event, Events, Memory};

/// How long changes are gathered before the other parts see them.
const GATHERING: Duration = Duration::from_millis(100);

/// How long the sight of the watcher before stands in, while a new one syncs after a takeover.
const HANDOVER: Duration = Duration::from_secs(10);

/// What is open, and what cannot be seen.
#[derive(Debug, Default)]
pub(super) struct Sight {
    pub(super) open: Vec<Arc<Open>>,
    pub(super) is_synced: bool,
    pub(super) gaps: Gaps,
    /// The error of each kind whose watch is failing.
    pub(super) outages: Vec<String>,
}

/// What the config and its packs leave unseen.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Gaps {
    /// A sentence for each pack that is not loaded.
    pub(super) unloaded: BTreeSet<String>,
    pub(super) excluded: BTreeSet<String>,
    /// The one namespace that is watched, if not all are.
    pub(super) scope: Option<String>,
}

#[derive(Debug)]
pub(super) struct Open {
    pub(super) finding: Finding,
    plan_ids: Vec<String>,
}

pub(super) struct Observer<'p, R> {
    parts: &'p Parts<R>,
    events: Events,
    /// A standby has none.
    outbox: Option<mpsc::Sender<Task>>,
    open: BTreeMap<String, (Arc<Open>, Counted)>,
    is_synced: bool,
    gaps: Gaps,
    active_packs: Vec<Counted>,
}

/// Adds one to a gauge for as long as it lives.
struct Counted(Gauge);

impl<'p, R: Reader + Clone + Send + 'static> Observer<'p, R> {
    pub(super) fn new(
        parts: &'p Parts<R>,
        memory: Memory,
        outbox: Option<mpsc::Sender<Task>>,
    ) -> Self {
        let remembered = Vec::from_iter(memory.recall().filter(|it| it.due_at().is_none()));
        let mut observer = Self {
            parts,
            events: parts.start_watcher(memory),
            outbox,
            open: BTreeMap::new(),
            is_synced: false,
            gaps: Gaps::default(),
            active_packs: Vec::new(),
        };
        for finding in remembered {
            observer.keep(Open::new(finding));
        }
        observer
    }

    /// Runs until the supervisor is to stop, and then hands in a last checkpoint.
    pub(super) async fn run(mut self, stopping: &Stopping) -> Result<(), Error> {
        let (started, mut handle) = (Instant::now(), self.parts.handle.clone());
        self.reload(&handle.snapshot());
        let mut ticks = interval(GATHERING);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut is_dirty, mut next_checkpoint) = (true, started);
        while !*stopping.borrow() {
            tokio::select! {
                biased;
                Some(snapshot) = handle.changed() => self.reload(&snapshot),
                _ = ticks.tick() => {
                    is_dirty |= self.events.outages() != self.parts.sight.borrow().outages;
                    if is_dirty && (self.is_synced || started.elapsed() > HANDOVER) {
                        self.parts.sight.send_replace(Arc::new(self.sight()));
                        is_dirty = false;
                    }
                    if Instant::now() >= next_checkpoint {
                        next_checkpoint = Instant::now() + self.checkpoint();
                    }
                    continue;
                }
                event = self.events.next() => {
                    self.note(event.ok_or_else(|| Error::retry("the watcher has stopped"))?);
                }
            }
            is_dirty = true;
        }
        if let Some(outbox) = &self.outbox {
            // If the scribe has gone, the term is ending with its error.
            let _ = outbox.send(Task::Store(self.events.memory().clone())).await;
        }
        Ok(())
    }

    /// The gaps from before stay until the watcher has caught up. Otherwise a pack that has just
    /// loaded would look as if it had found nothing.
    fn reload(&mut self, snapshot: &Snapshot) {
        let gaps = Gaps::new(snapshot, self.parts.scope.clone());
        self.gaps.unloaded.extend(gaps.unloaded);
        self.gaps.excluded.extend(gaps.excluded);
        self.gaps.scope = gaps.scope;

        gauge!("celpack_config_errors").set(snapshot.config_errors().len() as f64);
        let active = |name: &str| gauge!("celpack_pack_active", "pack" => name.to_owned());
        self.active_packs.clear();
        for pack in snapshot.catalog().packs() {
            let gauge = active(pack.manifest().name());
            self.active_packs.push(Counted::new(gauge));
        }
        let unloaded = Vec::from_iter(snapshot.packs().iter().filter(|it| !it.is_active()));
        gauge!("celpack_packs_unloaded").set(unloaded.len() as f64);
        for pack in unloaded {
            active(pack.source()).set(0);
        }
    }

    fn note(&mut self, event: Event) {
        if let Some(listener) = &self.parts.hooks.on_event
            && self.outbox.is_some()
        {
            listener(&event);
        }
        match event {
            Event::Opened(finding) => {
                self.tell(&finding, "opened", Notice::opened);
                self.keep(Open::new(finding));
            }
            Event::Changed(finding) => self.keep(Open::new(finding)),
            Event::Resolved(finding) => {
                self.tell(&finding, "resolved", Notice::resolved);
                self.open.remove(finding.id());
            }
            Event::Failed(failure) => tracing::warn!(%failure, "a rule cannot see"),
            Event::Skipped(it) => tracing::info!(rule = it.rule(), why = it.why(), "skipped"),
            Event::Inactive(it) => tracing::info!(pack = it.pack(), why = it.why(), "inactive"),
            Event::Synced => {
                tracing::info!(open = self.open.len(), "synced");
                self.is_synced = true;
                self.gaps = Gaps::new(&self.parts.handle.snapshot(), self.parts.scope.clone());
            }
        }
    }

    fn keep(&mut self, open: Open) {
        let finding = &open.finding;
        let namespace = finding.object().namespace().unwrap_or_default();
        let labels = [
            ("rule", finding.rule().to_owned()),
            ("severity", finding.severity().to_string()),
            ("namespace", namespace.to_owned()),
        ];
        let id = finding.id().to_owned();
        self.open.remove(&id);
        let counted = Counted::new(gauge!("celpack_findings_open", &labels));
        self.open.insert(id, (Arc::new(open), counted));
    }

    fn tell(&self, finding: &Finding, what: &str, notice: fn(&Finding) -> Notice) {
        let Some(outbox) = &self.outbox else {
            return;
        };
        let (id, rule) = (finding.id(), finding.rule());
        let ended = finding.ended().map(tracing::field::debug);
        tracing::info!(finding = id, rule, object = %finding.object(), ended, "{what}");
        if self.parts.publisher.is_none() {
            return;
        }
        let task = Task::Publish(id.to_owned(), Box::new(notice(finding)));
        if outbox.try_send(task).is_err() {
            metrics::counter!("celpack_events_dropped_total").increment(1);
        }
    }

    /// Hands the memory to the scribe, if that has room, and gives the pause until the next time.
    fn checkpoint(&self) -> Duration {
        let Some(room) = self.outbox.as_ref().and_then(|it| it.try_reserve().ok()) else {
            return Duration::ZERO;
        };
        room.send(Task::Store(self.events.memory().clone()));
        pause_between_writes(self.open.len())
    }

    fn sight(&self) -> Sight {
        Sight {
            open: Vec::from_iter(self.open.values().map(|(open, _)| Arc::clone(open))),
            is_synced: self.is_synced,
            gaps: self.gaps.clone(),
            outages: self.events.outages(),
        }
    }
}

/// It grows with the findings that are `open`, so that a storm does not flood etcd.
pub(super) fn pause_between_writes(open: usize) -> Duration {
    Duration::from_secs(2) + Duration::from_millis(open as u64)
}

impl Sight {
    /// The findings, in the order of their [rank](Open::rank).
    pub(super) fn ranked(&self) -> Vec<&Arc<Open>> {
        let mut open = Vec::from_iter(&self.open);
        open.sort_by_key(|it| it.rank());
        open
    }
}

impl Gaps {
    pub(super) fn new(snapshot: &Snapshot, scope: Option<String>) -> Self {
        let unloaded = snapshot.packs().iter().filter(|it| !it.is_active());
        let unloaded = unloaded.map(|pack| format!("the pack {} is not loaded", pack.source()));
        let mut unloaded = BTreeSet::from_iter(unloaded);
        if unloaded.is_empty() && snapshot.catalog().packs().is_empty() {
            unloaded.insert("the config names no pack".to_owned());
        }
        Self {
            unloaded,
            excluded: snapshot.catalog().excluded_namespaces().clone(),
            scope,
        }
    }
}

impl Open {
    pub(super) fn new(finding: Finding) -> Self {
        let plans = finding.diagnoses().iter().filter_map(Diagnosis::plan);
        Self {
            plan_ids: plans.map(Plan::id).collect(),
            finding,
        }
    }

    /// Sorts roots first, then the worst, and then those with a diagnosis.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let finding = &self.finding;
        let is_symptom = finding.symptom_of().next().is_some();
        let is_unexplained = finding.diagnoses().is_empty();
        (is_symptom, Reverse(finding.severity()), is_unexplained)
    }

    /// False for one that is only remembered, and so lacks its evidence and its diagnoses.
    pub(super) fn is_confirmed(&self) -> bool {
        // `keepFiringFor` holds one open on the word of a rule that has run.
        !self.finding.leads.is_recalled || self.finding.leads.clear_since.is_some()
    }

    /// Its plans, with their ids.
    pub(super) fn plans(&self) -> impl Iterator<Item = (&str, &Plan)> {
        let plans = self.finding.diagnoses().iter().filter_map(Diagnosis::plan);
        self.plan_ids.iter().map(String::as_str).zip(plans)
    }
}

impl Counted {
    fn new(gauge: Gauge) -> Self {
        gauge.increment(1);
        Self(gauge)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.decrement(1);
    }
}
