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
/// The thread that splits never waits for the others. When they have enough to do, it reads the
/// next batch itself, with no copy, so one thread does it all in a pool of one.
pub(super) fn read<T: Send>(
    projection: &Projection,
    visit: impl Fn(Object) -> T + Sync,
    split: impl FnOnce(Sink<'_>) -> Result<(), Error> + Send,
) -> Result<Contents<T>, Error> {
    let capacity = QUEUED_BATCHES * (rayon::current_num_threads() - 1);
    let queued = &AtomicUsize::new(0);
    let (sender, finished) = mpsc::channel();
    let visit = &visit;
    // The receiver outlives the scope.
    let finish =
        &|batch: Batch<T>| drop(sender.send((batch.number, batch.read(projection, visit))));

    within_scope(|scope| {
        let start = |number| Batch::new(number, queued.load(Ordering::Relaxed) < capacity);
        let mut batch = start(0);
        split(&mut |part| {
            batch.push(part, projection, visit);
            if batch.bytes < BATCH_BYTES {
                return;
            }
            queued.fetch_add(usize::from(batch.is_for_others), Ordering::Relaxed);
            let next = start(batch.number + 1);
            match std::mem::replace(&mut batch, next) {
                full if full.is_for_others => scope.spawn(move |_| {
                    finish(full);
                    queued.fetch_sub(1, Ordering::Relaxed);
                }),
                full => finish(full),
            }
        })?;
        finish(batch);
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

/// A scope on the current pool. With one thread there is nothing to share, so the caller's does the
/// work, and the memory that it allocates and frees stays its own.
fn within_scope<'s, R: Send>(work: impl FnOnce(&rayon::Scope<'s>) -> R + Send) -> R {
    match rayon::current_num_threads() {
        1 => rayon::in_place_scope(work),
        _ => rayon::scope(work),
    }
}

/// Consecutive parts. They are read as they come, or copied for another thread.
struct Batch<T> {
    number: usize,
    is_for_others: bool,
    bytes: usize,
    text: Vec<u8>,
    entries: Vec<Entry>,
    contents: Contents<T>,
}

enum Entry {
    /// A document, and the length of its text.
    Document(Document, usize),
    Other(Part<'static>),
}

impl<T> Batch<T> {
    fn new(number: usize, is_for_others: bool) -> Self {
        Self {
            number,
            is_for_others,
            bytes: 0,
            text: Vec::with_capacity(if is_for_others { 2 * BATCH_BYTES } else { 0 }),
            entries: Vec::new(),
            contents: Contents {
                results: Vec::new(),
                listed: Vec::new(),
            },
        }
    }

    fn push(&mut self, part: Part<'_>, projection: &Projection, visit: &impl Fn(Object) -> T) {
        self.bytes += size_of::<Entry>();
        if let Part::Document(_, text) = part {
            self.bytes += text.len();
        }
        if !self.is_for_others {
            return self.contents.add(part, projection, visit);
        }
        self.entries.push(match part {
            Part::Document(document, text) => {
                self.text.extend_from_slice(text);
                Entry::Document(document, text.len())
            }
            Part::Listed(items) => Entry::Other(Part::Listed(items)),
            Part::Unreadable(error) => Entry::Other(Part::Unreadable(error)),
        });
    }

    fn read(mut self, projection: &Projection, visit: &impl Fn(Object) -> T) -> Contents<T> {
        let mut rest = self.text.as_slice();
        for entry in self.entries {
            let part = match entry {
                Entry::Other(part) => part,
                Entry::Document(document, length) => {
                    Part::Document(document, rest.split_off(..length).unwrap_or_default())
                }
            };
            self.contents.add(part, projection, visit);
        }
        self.contents
    }
}

impl<T> Contents<T> {
    fn add(&mut self, part: Part<'_>, projection: &Projection, visit: &impl Fn(Object) -> T) {
        let Self { results, listed } = self;
        if let Part::Document(document, text) = &part
            && let Some(object) = document.plain_object(text, projection)
        {
            return results.push(Ok(visit(object)));
        }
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
}
