//! Builds an object from a recent one that it resembles.
//!
//! The Pods of one ReplicaSet differ only in some strings: names, uids, times and addresses. So the
//! first is parsed, and serves as a template. The JSON of the others is compared with its JSON, and
//! only the values in which they differ are read. They share the template's tape, and hold just
//! their [edits](super::edits).

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use super::edits::{Draft, Edits, NO_SLOT, Slot, Slots};
use super::scanner::Scanner;
use super::{Object, Projection, parse};
use crate::Error;

/// Enough for each kind in a file that mixes them.
pub(crate) const RECENT_TEMPLATES: usize = 16;
/// A larger object is seldom one of many.
const MAX_TEMPLATE_BYTES: usize = 60 << 10;

/// Builds the same objects as its projection does, but sooner and smaller if they resemble each other.
pub(crate) struct Templates<'p> {
    projection: &'p Projection,
    /// The last to be used comes first.
    recent: VecDeque<Template>,
    draft: Draft,
    scratch: Vec<u8>,
}

impl<'p> Templates<'p> {
    pub(crate) fn new(projection: &'p Projection) -> Self {
        Self {
            projection,
            recent: VecDeque::new(),
            draft: Draft::default(),
            scratch: Vec::new(),
        }
    }

    /// As [`Projection::object_from_slice`].
    pub(crate) fn object(&mut self, json: &[u8]) -> Result<Object, Error> {
        if json.len() > MAX_TEMPLATE_BYTES {
            return self.projection.object_from_slice(json);
        }
        if let Some(object) = self.imitate(json) {
            return Ok(object);
        }

        let is_full = self.recent.len() == RECENT_TEMPLATES;
        let oldest = self.recent.pop_back_if(|_| is_full);
        let (mut copy, mut blanks) = oldest.map(|it| (it.json, it.blanks)).unwrap_or_default();
        let object = parse::object(self.projection, json, Some(&mut blanks))?;
        json.clone_into(&mut copy);
        self.recent.push_front(Template {
            json: copy,
            blanks,
            kept: object.0.tape.slots(),
            object: object.clone(),
        });
        Ok(object)
    }

    fn imitate(&mut self, json: &[u8]) -> Option<Object> {
        // Objects that resemble nothing must not pay for every template.
        let mut compared = 0;
        for (position, template) in self.recent.iter().enumerate() {
            if template.json.len().abs_diff(json.len()) > json.len() / 16 {
                continue;
            }
            let mut scanner = Scanner::new(json);
            let found = template.fill(&mut scanner, &mut self.draft, &mut self.scratch);
            if found.is_some() {
                let used = self.recent.remove(position)?;
                self.recent.push_front(used);
                return found;
            }
            compared += scanner.at;
            if compared > json.len() / 2 {
                break;
            }
        }
        None
    }
}

struct Template {
    json: Vec<u8>,
    blanks: Blanks,
    /// The slots that the object has. Masking and repeated keys drop some.
    kept: Slots,
    object: Object,
}

impl Template {
    /// The object that `scanner` is about to read, if it is sound and differs only in the blanks.
    fn fill(
        &self,
        scanner: &mut Scanner<'_>,
        draft: &mut Draft,
        scratch: &mut Vec<u8>,
    ) -> Option<Object> {
        draft.clear();
        let (mut blanks, mut from) = (self.blanks.all.iter(), 0);
        loop {
            let (ours, theirs) = (self.json.get(from..)?, scanner.rest());
            let same = common_length(ours, theirs);
            if same == ours.len() && same == theirs.len() {
                return Some(self.object.edited(draft.finish()?));
            }
            // A number that goes on for longer differs just after its end.
            let blank = blanks.find(|blank| blank.end >= from + same)?;
            if blank.start > from + same {
                scanner.at += same;
                return None;
            }
            scanner.at += blank.start - from;
            match blank.takes {
                Takes::Anything { depth } => {
                    match past_container_like(self.json.get(blank.start..blank.end)?, *scanner) {
                        Some(past) => *scanner = past,
                        None => scanner.skip(depth.into()).ok()?,
                    }
                }
                Takes::String(_) if scanner.peek().ok()? != b'"' => return None,
                Takes::String(slot) => {
                    let text = scanner.string(scratch).ok()?;
                    if self.kept.contains(slot) {
                        draft.push(slot, text);
                    }
                }
            }
            from = blank.end;
        }
    }
}

/// [Narrows](Object::narrowed) the objects of one template, so that they go on sharing a tape.
pub(crate) struct Narrowing {
    first: Object,
    narrowed: Object,
    kept: Slots,
}

impl Narrowing {
    /// `first` is any one of them.
    pub(crate) fn new(first: Object, narrowed: Object) -> Self {
        let kept = narrowed.0.tape.slots();
        Self {
            first,
            narrowed,
            kept,
        }
    }

    /// A later one that is held elsewhere too stays as it is, since a copy would only add memory.
    pub(crate) fn apply(&self, mut object: Object) -> Object {
        thread_local! {
            static DRAFT: RefCell<Draft> = RefCell::default();
        }

        if Arc::ptr_eq(&object.0, &self.first.0) {
            return self.narrowed.clone();
        }
        if let Some(own) = Arc::get_mut(&mut object.0) {
            let within = |all: Edits| DRAFT.with_borrow_mut(|draft| all.within(&self.kept, draft));
            *own = self
                .narrowed
                .0
                .with_edits(own.tape.edits.take().map(within));
        }
        object
    }
}

/// The values of some JSON that could be others without changing the rest of its object, in order.
#[derive(Default)]
pub(super) struct Blanks {
    all: Vec<Blank>,
    last_slot: Slot,
}

struct Blank {
    start: usize,
    end: usize,
    takes: Takes,
}

enum Takes {
    /// A string that is kept.
    String(Slot),
    /// A value that is only checked, and lies within `depth` containers.
    Anything { depth: u8 },
}

impl Blanks {
    /// Notes a string that is kept, and gives its slot, while there are any left.
    #[inline]
    pub(super) fn string(&mut self, start: usize, end: usize) -> Slot {
        let Some(slot) = self.last_slot.checked_add(1) else {
            return NO_SLOT;
        };
        self.last_slot = slot;
        let takes = Takes::String(slot);
        self.all.push(Blank { start, end, takes });
        slot
    }

    #[inline]
    pub(super) fn skipped(&mut self, start: usize, end: usize, depth: usize) {
        let depth = depth.try_into().unwrap_or(u8::MAX);
        let takes = Takes::Anything { depth };
        self.all.push(Blank { start, end, takes });
    }

    /// Takes back the blanks from this offset on.
    pub(super) fn forget_from(&mut self, start: usize) {
        while self.all.pop_if(|blank| blank.start >= start).is_some() {}
    }

    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.last_slot = NO_SLOT;
    }
}

/// Steps past a list or map that differs from the sound one in `model` only within strings, and
/// checks just those. The `managedFields` of replicas are long, and differ in a few times.
fn past_container_like<'j>(model: &[u8], mut theirs: Scanner<'j>) -> Option<Scanner<'j>> {
    model.last().filter(|last| matches!(last, b'}' | b']'))?;
    let mut ours = Scanner::new(model);
    loop {
        let same = common_length(ours.rest(), theirs.rest());
        if same == ours.rest().len() {
            theirs.at += same;
            return Some(theirs);
        }
        // No letter or digit follows a closing quote, so what follows this one is within a string.
        let quote = memchr::memrchr(b'"', ours.rest().get(..same)?)?;
        (ours.rest().get(quote + 1)).filter(|next| next.is_ascii_alphanumeric())?;
        ours.at += quote;
        theirs.at += quote;
        ours.skip_string().and(theirs.skip_string()).ok()?;
    }
}

/// How many bytes `a` and `b` start with in common.
#[inline]
fn common_length(a: &[u8], b: &[u8]) -> usize {
    const WORD: usize = size_of::<u128>();

    let mut length = 0;
    for (a, b) in a.as_chunks::<WORD>().0.iter().zip(b.as_chunks().0) {
        let difference = u128::from_le_bytes(*a) ^ u128::from_le_bytes(*b);
        if difference != 0 {
            return length + difference.trailing_zeros() as usize / 8;
        }
        length += WORD;
    }
    let rest = a.iter().skip(length).zip(b.iter().skip(length));
    length + rest.take_while(|(a, b)| a == b).count()
}
