//! Parses and visits documents on every thread of the pool, and keeps their order.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use super::Contents;
use super::document::{Document, Part, Sink};
use crate::Error;
use crate::object::{Object, Projection};

/// Enough work to be worth handing to another thread.
const BATCH_BYTES: usize = 128 << 10;
/// For each other thread. It bounds the memory of batches that wait, and keeps those threads busy
/// while the splitting thread works on a batch itself.
const QUEUED_BATCHES: usize = 4;

/// Visits the objects in the parts that `split` produces.
///
/// The thread that splits never waits for the others. When they have enough to do, it works on the
/// next batch itself, so one thread does it all in a pool of one.
pub(super) fn read<T: Send>(
    projection: &Projection,
    visit: impl Fn(Object) -> T + Sync,
    split: impl FnOnce(Sink<'_>) -> Result<(), Error> + Send,
) -> Result<Contents<T>, Error> {
    let capacity = QUEUED_BATCHES * (rayon::current_num_threads() - 1);
    let queued = &AtomicUsize::new(0);
    let (sender, finished) = mpsc::channel();
    let work = &|batch: Batch| {
        // The receiver outlives the scope.
        let _ = sender.send((batch.number, batch.read(projection, &visit)));
    };

    rayon::scope(|scope| {
        let mut batch = Batch::new(0);
        split(&mut |part| {
            batch.push(part);
            if batch.is_full() {
                let next = Batch::new(batch.number + 1);
                let full = std::mem::replace(&mut batch, next);
                if queued.load(Ordering::Relaxed) >= capacity {
                    return work(full);
                }
                queued.fetch_add(1, Ordering::Relaxed);
                scope.spawn(move |_| {
                    work(full);
                    queued.fetch_sub(1, Ordering::Relaxed);
                });
            }
        })?;
        work(batch);
        Ok::<_, Error>(())
    })?;

    let mut batches: Vec<_> = finished.try_iter().collect();
    batches.sort_unstable_by_key(|(number, _)| *number);
    let count = batches.iter().map(|(_, batch)| batch.results.len()).sum();
    let (mut results, mut listed) = (Vec::with_capacity(count), BTreeSet::new());
    for (_, batch) in batches {
        results.extend(batch.results);
        listed.extend(batch.listed);
    }
    let listed = listed.into_iter().collect();
    Ok(Contents { results, listed })
}

/// Consecutive parts, with a copy of their text.
struct Batch {
    number: usize,
    text: Vec<u8>,
    entries: Vec<Entry>,
}

enum Entry {
    /// A document, and the length of its text.
    Document(Document, usize),
    Other(Part<'static>),
}

impl Batch {
    fn new(number: usize) -> Self {
        Self {
            number,
            text: Vec::with_capacity(2 * BATCH_BYTES),
            entries: Vec::new(),
        }
    }

    fn push(&mut self, part: Part<'_>) {
        self.entries.push(match part {
            Part::Document(document, text) => {
                self.text.extend_from_slice(text);
                Entry::Document(document, text.len())
            }
            Part::Listed(items) => Entry::Other(Part::Listed(items)),
            Part::Unreadable(error) => Entry::Other(Part::Unreadable(error)),
        });
    }

    fn is_full(&self) -> bool {
        self.text.len() + size_of_val(self.entries.as_slice()) >= BATCH_BYTES
    }

    fn read<T>(self, projection: &Projection, visit: &impl Fn(Object) -> T) -> Contents<T> {
        let mut results = Vec::with_capacity(self.entries.len());
        let mut listed = Vec::new();
        let mut rest = self.text.as_slice();
        for entry in self.entries {
            let part = match entry {
                Entry::Other(part) => part,
                Entry::Document(document, length) => {
                    let text = rest.split_off(..length).unwrap_or_default();
                    if let Some(object) = document.plain_object(text, projection) {
                        results.push(Ok(visit(object)));
                        continue;
                    }
                    Part::Document(document, text)
                }
            };
            part.open(&mut |part| match part {
                Part::Document(document, json) => {
                    results.push(document.object(json, projection).map(visit));
                }
                Part::Listed(items) => {
                    listed.extend(items.map(|it| (it.api_version.clone(), it.kind.clone())));
                }
                Part::Unreadable(error) => results.push(Err(error)),
            });
        }
        Contents { results, listed }
    }
}
