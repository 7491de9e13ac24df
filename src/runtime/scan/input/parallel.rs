//! Parses and visits documents on every thread of the pool, and keeps their order.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use super::Collector;
use super::document::{Document, Part, Sink, is_something_else};
use crate::Error;
use crate::language::object::{Projection, Templates};

/// Enough work to be worth handing to another thread, and for many objects to share templates.
const BATCH_BYTES: usize = 512 << 10;
/// For each other thread. It bounds the memory of batches that wait, and keeps those threads busy
/// while the splitting thread works on a batch itself.
const QUEUED_BATCHES: usize = 4;

/// Collects the objects in the parts that `split` produces.
///
/// The thread that splits never waits for the others. When they have enough to do, it reads the
/// next batch itself, with no copy, so one thread does it all in a pool of one.
pub(super) fn read<C: Collector>(
    projection: &Projection,
    collector: impl Fn() -> C + Sync,
    split: impl FnOnce(Sink<'_>) -> Result<(), Error> + Send,
) -> Result<Vec<C>, Error> {
    let capacity = QUEUED_BATCHES * (rayon::current_num_threads() - 1);
    let queued = &AtomicUsize::new(0);
    let (sender, finished) = mpsc::channel();
    // The receiver outlives the scope.
    let finish = &|batch: Batch<'_, C>| drop(sender.send((batch.number, batch.read())));

    within_scope(|scope| {
        let start = |number| {
            Batch::new(
                number,
                queued.load(Ordering::Relaxed) < capacity,
                projection,
                collector(),
            )
        };
        let mut batch = start(0);
        split(&mut |part| {
            batch.push(part);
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
    Ok(batches
        .into_iter()
        .map(|(_, collector)| collector)
        .collect())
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
struct Batch<'p, C> {
    number: usize,
    is_for_others: bool,
    bytes: usize,
    text: Vec<u8>,
    entries: Vec<Entry>,
    templates: Templates<'p>,
    collector: C,
}

enum Entry {
    /// A document, and the length of its text.
    Document(Document, usize),
    Other(Part<'static>),
}

impl<'p, C: Collector> Batch<'p, C> {
    fn new(number: usize, is_for_others: bool, projection: &'p Projection, collector: C) -> Self {
        Self {
            number,
            is_for_others,
            bytes: 0,
            text: Vec::with_capacity(if is_for_others { 2 * BATCH_BYTES } else { 0 }),
            entries: Vec::new(),
            templates: Templates::new(projection),
            collector,
        }
    }

    fn push(&mut self, part: Part<'_>) {
        self.bytes += size_of::<Entry>();
        if let Part::Document(_, text) = part {
            self.bytes += text.len();
        }
        if !self.is_for_others {
            return collect(part, &mut self.templates, &mut self.collector);
        }
        self.entries.push(match part {
            Part::Document(document, text) => {
                self.text.extend_from_slice(text);
                Entry::Document(document, text.len())
            }
            Part::Listed(items) => Entry::Other(Part::Listed(items)),
            Part::Unreadable(error) => Entry::Other(Part::Unreadable(error)),
            Part::Opened(file) => Entry::Other(Part::Opened(file)),
            Part::Aside(aside) => Entry::Other(Part::Aside(aside)),
        });
    }

    fn read(mut self) -> C {
        let mut rest = self.text.as_slice();
        for entry in self.entries {
            let part = match entry {
                Entry::Other(part) => part,
                Entry::Document(document, length) => {
                    Part::Document(document, rest.split_off(..length).unwrap_or_default())
                }
            };
            collect(part, &mut self.templates, &mut self.collector);
        }
        self.collector.finish();
        self.collector
    }
}

fn collect(part: Part<'_>, templates: &mut Templates<'_>, collector: &mut impl Collector) {
    if let Part::Document(document, text) = &part
        && let Some(object) = document.plain_object(text, templates)
    {
        return collector.object(object, text);
    }
    part.open(&mut |part| match part {
        Part::Document(document, json) => match document.object(json, templates) {
            Ok(object) => collector.object(object, json),
            Err(error) => collector.unreadable(error, !is_something_else(json)),
        },
        Part::Listed(Some(items)) => collector.listed(&items.api_version, &items.kind),
        Part::Listed(None) | Part::Aside(_) => {}
        Part::Opened(file) => collector.opened(file),
        Part::Unreadable(error) => collector.unreadable(error, true),
    });
}
