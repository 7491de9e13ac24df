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
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    records: HashMap<Arc<ObjectKey>, Record>,
    subscribers: HashMap<Topic, BTreeSet<Arc<ObjectKey>>>,
    timers: BTreeSet<(SystemTime, Arc<ObjectKey>)>,
    marked: BTreeSet<Arc<ObjectKey>>,
    /// How many failures in the records have each message about a source.
    blinded: HashMap<String, usize>,
}

impl Ledger {
    pub(super) fn mark(&mut self, key: impl Into<Arc<ObjectKey>>) {
        self.marked.insert(key.into());
    }

    pub(super) fn has(&self, key: &ObjectKey) -> bool {
        self.records.contains_key(key)
    }

    pub(super) fn mark_topics(&mut self, topics: impl IntoIterator<Item = Topic>) {
        let subscribers = topics
            .into_iter()
            .filter_map(|topic| self.subscribers.get(&topic));
        self.marked.extend(subscribers.flatten().cloned());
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
        self.marked.extend(records.map(|(key, _)| Arc::clone(key)));
    }

    /// Marks the objects with a `for` or a `keepFiringFor` that has run out.
    pub(super) fn mark_due(&mut self, now: SystemTime) {
        while self.next_due().is_some_and(|due_at| due_at <= now) {
            self.marked
                .extend(self.timers.pop_first().map(|(_, key)| key));
        }
    }

    pub(super) fn next_due(&self) -> Option<SystemTime> {
        self.timers.first().map(|(due_at, _)| *due_at)
    }

    /// Whether the last look at some object met this failure of a source.
    pub(super) fn is_blinded_by(&self, message: &str) -> bool {
        self.blinded.contains_key(message)
    }

    /// Takes up to `most` of the marked objects.
    pub(super) fn take_marked(&mut self, most: usize) -> Vec<Arc<ObjectKey>> {
        std::iter::from_fn(|| self.marked.pop_first())
            .take(most)
            .collect()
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
