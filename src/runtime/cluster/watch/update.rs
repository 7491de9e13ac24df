//! The steps by which a watcher's memory changes, and the events that go with them.

use std::sync::Arc;
use std::time::SystemTime;

use super::Event;
use crate::engine::report::memory::Entry;
use crate::engine::report::{Ending, Finding, Memory};

/// One step of a watcher: a change to its memory, an event, or both.
#[derive(Debug)]
pub(super) struct Update {
    /// The new entry under an id, or its removal.
    entry: Option<(String, Option<Arc<Entry>>)>,
    pub(super) event: Option<Event>,
}

impl From<Event> for Update {
    fn from(event: Event) -> Self {
        Self {
            entry: None,
            event: Some(event),
        }
    }
}

impl Update {
    /// For a finding that holds now, unless there is nothing new about it.
    pub(super) fn observe(memory: &Memory, finding: Finding, now: SystemTime) -> Option<Self> {
        let (id, entry) = (finding.id.clone(), memory.entry(&finding, now));
        let known = memory.findings.get(&id);
        if known.is_some_and(|known| **known == entry) {
            return None;
        }
        let event = match (known.filter(|it| it.is_open()), entry.is_open()) {
            (None, true) => Some(Event::Opened(finding)),
            (Some(old), true) => (old.stage != entry.stage).then_some(Event::Changed(finding)),
            (Some(old), false) if finding.silence.is_some() => {
                Some(resolved(old, &id, Ending::Silenced))
            }
            // Its `since` has moved on, so the problem has ended and begun again.
            (Some(old), false) => Some(resolved(old, &id, Ending::Cleared)),
            (None, false) => None,
        };
        let entry = Some((id, Some(Arc::new(entry))));
        Some(Self { entry, event })
    }

    /// For a finding that is over, unless it is not remembered.
    pub(super) fn end(memory: &Memory, id: String, ending: Ending) -> Option<Self> {
        let known = memory.findings.get(&id)?;
        let event = known.is_open().then(|| resolved(known, &id, ending));
        let entry = Some((id, None));
        Some(Self { entry, event })
    }

    pub(super) fn apply_to(&self, memory: &mut Memory) {
        match &self.entry {
            Some((id, Some(entry))) => drop(memory.findings.insert(id.clone(), Arc::clone(entry))),
            Some((id, None)) => drop(memory.findings.remove(id)),
            None => {}
        }
    }
}

fn resolved(entry: &Entry, id: &str, ending: Ending) -> Event {
    Event::Resolved(Finding {
        ended: Some(ending),
        ..entry.finding(id)
    })
}
