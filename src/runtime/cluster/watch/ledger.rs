//! Which objects must be looked at again, and when.
//!
//! An object has an entry only while it has a finding or an error, or depends on something beyond
//! itself. A healthy Pod costs nothing here.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;

use crate::engine::query::{ObjectKey, Resource, Topic};
use crate::engine::report::Failure;
use crate::engine::scope::Draw;

/// What the last look at one object left.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Record {
    /// Whether it has findings, pending ones too.
    pub(super) has_findings: bool,
    pub(super) failures: Vec<Failure>,
    pub(super) topics: Vec<Topic>,
    /// Whether it is looked at on every resync.
    pub(super) timed: bool,
    pub(super) due_at: Option<SystemTime>,
    /// Since when every look at it has ended in a query that is not yet answered.
    pub(super) waiting_since: Option<SystemTime>,
    pub(super) draws: Vec<Draw>,
}

/// Why an object must be looked at again. The first comes first.
#[derive(Clone, Copy)]
enum Priority {
    /// It has changed, its timer has run out, or its answer has come.
    Own,
    /// An object that it queries has changed.
    Related,
    /// Very many are looked at together, as on a resync.
    Sweep,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    records: HashMap<Arc<ObjectKey>, Record>,
    subscribers: HashMap<Topic, BTreeSet<Arc<ObjectKey>>>,
    timers: BTreeSet<(SystemTime, Arc<ObjectKey>)>,
    /// By priority.
    marked: [BTreeSet<Arc<ObjectKey>>; 3],
    /// How many failures in the records have each message about a source.
    blinded: HashMap<String, usize>,
}

impl Ledger {
    pub(super) fn mark(&mut self, key: impl Into<Arc<ObjectKey>>) {
        self.mark_as(Priority::Own, [key.into()]);
    }

    pub(super) fn mark_topics(&mut self, topics: impl IntoIterator<Item = Topic>) {
        let subscribers = topics
            .into_iter()
            .filter_map(|topic| self.subscribers.get(&topic));
        let keys: Vec<_> = subscribers.flatten().cloned().collect();
        self.mark_as(Priority::Related, keys);
    }

    /// Marks all that waited for a kind to be listed: its objects, and those that query it.
    pub(super) fn mark_kind(&mut self, kind: &Resource) {
        self.mark_topics([Topic::of_kind(kind)]);
        self.mark_where(|key, _| kind.is(&key.group, &key.kind));
    }

    pub(super) fn mark_where(&mut self, wanted: impl Fn(&ObjectKey, &Record) -> bool) {
        let records = self
            .records
            .iter()
            .filter(|(key, record)| wanted(key, record));
        let keys: Vec<_> = records.map(|(key, _)| Arc::clone(key)).collect();
        self.mark_all(keys);
    }

    /// Marks objects that may wait behind any that has changed.
    pub(super) fn mark_all(&mut self, keys: impl IntoIterator<Item = Arc<ObjectKey>>) {
        self.mark_as(Priority::Sweep, keys);
    }

    /// Marks the objects with a `for` or a `keepFiringFor` that has run out.
    pub(super) fn mark_due(&mut self, now: SystemTime) {
        while self.next_due().is_some_and(|due_at| due_at <= now) {
            let key = self.timers.pop_first().map(|(_, key)| key);
            self.mark_as(Priority::Own, key);
        }
    }

    fn mark_as(&mut self, priority: Priority, keys: impl IntoIterator<Item = Arc<ObjectKey>>) {
        if let Some(marked) = self.marked.get_mut(priority as usize) {
            marked.extend(keys);
        }
    }

    pub(super) fn is_marked(&self, key: &ObjectKey) -> bool {
        self.marked.iter().any(|it| it.contains(key))
    }

    /// Whether it is marked for a change of its own.
    pub(super) fn has_changed(&self, key: &ObjectKey) -> bool {
        self.marked
            .get(Priority::Own as usize)
            .is_some_and(|it| it.contains(key))
    }

    pub(super) fn has_marked(&self) -> bool {
        self.marked.iter().any(|it| !it.is_empty())
    }

    pub(super) fn record(&self, key: &ObjectKey) -> Option<&Record> {
        self.records.get(key)
    }

    /// Forgets what was drawn from a budget that has been replaced.
    pub(super) fn forget_draws(&mut self) {
        self.records.values_mut().for_each(|it| it.draws.clear());
    }

    pub(super) fn next_due(&self) -> Option<SystemTime> {
        self.timers.first().map(|(due_at, _)| *due_at)
    }

    /// Whether the last look at some object met this failure of a source.
    pub(super) fn is_blinded_by(&self, message: &str) -> bool {
        self.blinded.contains_key(message)
    }

    /// Takes the marked object that comes first.
    pub(super) fn take_marked(&mut self) -> Option<Arc<ObjectKey>> {
        let key = self.marked.iter_mut().find_map(BTreeSet::pop_first)?;
        for marked in &mut self.marked {
            marked.remove(&key);
        }
        Some(key)
    }

    /// Takes an object's record, and ends its subscriptions and its timer.
    pub(super) fn remove(&mut self, key: &Arc<ObjectKey>) -> Record {
        let record = self.records.remove(key).unwrap_or_default();
        for topic in &record.topics {
            let subscribers = self.subscribers.entry(*topic).or_default();
            subscribers.remove(key);
            if subscribers.is_empty() {
                self.subscribers.remove(topic);
            }
        }
        for message in record.blinded_by() {
            match self.blinded.get_mut(message) {
                Some(count @ 2..) => *count -= 1,
                _ => drop(self.blinded.remove(message)),
            }
        }
        if let Some(due_at) = record.due_at {
            self.timers.remove(&(due_at, Arc::clone(key)));
        }
        record
    }

    pub(super) fn insert(&mut self, key: Arc<ObjectKey>, record: Record) {
        if record == Record::default() {
            return;
        }
        for topic in &record.topics {
            self.subscribers
                .entry(*topic)
                .or_default()
                .insert(Arc::clone(&key));
        }
        for message in record.blinded_by() {
            *self.blinded.entry(message.to_owned()).or_default() += 1;
        }
        self.timers
            .extend(record.due_at.map(|due_at| (due_at, Arc::clone(&key))));
        self.records.insert(key, record);
    }
}

impl Record {
    fn blinded_by(&self) -> impl Iterator<Item = &str> {
        let of_sources = self.failures.iter().filter(|it| it.of_source);
        of_sources.map(Failure::message)
    }
}
