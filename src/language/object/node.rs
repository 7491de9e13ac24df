//! The cells of a tape.

use std::cmp::Ordering;
use std::ops::Range;

use super::edits::Slot;
use super::key::{self, Key};

/// Enough for any offset or length within the limits.
const SPAN_BITS: u32 = 28;
const SPAN_MASK: u64 = (1 << SPAN_BITS) - 1;

/// One value and its key, in 16 bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    /// A common key's number, or [`Label::STORED`] plus the offset of the key's text.
    pub(super) key: u32,
    /// The key's length, above three bits of [`Tag`].
    head: u32,
    /// A scalar's bits, or the start and length of a string's text or a container's children.
    /// Above those, a string has its [`Slot`].
    pub(super) payload: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tag {
    Null,
    Bool,
    Int,
    Double,
    String,
    List,
    Map,
}

impl Node {
    pub(super) fn scalar(tag: Tag, bits: u64) -> Self {
        Self {
            key: Label::STORED,
            head: tag as u32,
            payload: bits,
        }
    }

    pub(super) fn spanning(tag: Tag, range: Range<usize>) -> Self {
        Self::scalar(tag, range.start as u64 | (range.len() as u64) << SPAN_BITS)
    }

    /// For a string that has no slot yet.
    #[inline]
    pub(super) fn in_slot(self, slot: Slot) -> Self {
        let payload = self.payload | u64::from(slot) << (2 * SPAN_BITS);
        Self { payload, ..self }
    }

    /// Of a string.
    #[inline]
    pub(super) fn slot(&self) -> Slot {
        (self.payload >> (2 * SPAN_BITS)) as Slot
    }

    pub(super) fn labelled(self, label: Label) -> Self {
        Self {
            key: label.key,
            head: label.len << 3 | self.head & 7,
            ..self
        }
    }

    #[inline]
    pub(super) fn tag(&self) -> Tag {
        match self.head & 7 {
            1 => Tag::Bool,
            2 => Tag::Int,
            3 => Tag::Double,
            4 => Tag::String,
            5 => Tag::List,
            6 => Tag::Map,
            _ => Tag::Null,
        }
    }

    #[inline]
    pub(super) fn range(&self) -> Range<usize> {
        let start = (self.payload & SPAN_MASK) as usize;
        start..start + self.len()
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        (self.payload >> SPAN_BITS & SPAN_MASK) as usize
    }

    pub(super) fn label(&self) -> Label {
        Label {
            key: self.key,
            len: self.head >> 3,
        }
    }

    /// Whether the node's key is this common one.
    #[inline(always)]
    pub(super) fn is(&self, key: &Key) -> bool {
        self.label().is(key)
    }

    pub(super) fn key_len(&self) -> usize {
        (self.head >> 3) as usize
    }
}

/// A key as a node holds it.
#[derive(Clone, Copy)]
pub(super) struct Label {
    key: u32,
    len: u32,
}

impl Label {
    const STORED: u32 = 1 << 31;

    /// The label of `key`, whose text is added to `text` unless it has a number.
    #[inline]
    pub(super) fn new(number: Option<u32>, key: &[u8], text: &mut Vec<u8>) -> Self {
        let store = || {
            let start = text.len() as u32;
            text.extend_from_slice(key);
            Self::STORED | start
        };
        Self {
            key: number.unwrap_or_else(store),
            len: key.len() as u32,
        }
    }

    /// Whether this is that common key.
    #[inline(always)]
    pub(super) fn is(self, key: &Key) -> bool {
        key.number() == Some(self.key)
    }

    pub(super) fn number(self) -> Option<u32> {
        (self.key < Self::STORED).then_some(self.key)
    }

    #[inline]
    pub(super) fn bytes(self, text: &[u8]) -> &[u8] {
        match key::common(self.key) {
            Some(common) => common.as_bytes(),
            None => text.get(self.range()).unwrap_or_default(),
        }
    }

    #[inline]
    pub(super) fn compare(self, other: Self, text: &[u8]) -> Ordering {
        match (self.number(), other.number()) {
            (Some(a), Some(b)) => a.cmp(&b),
            _ => self.bytes(text).cmp(other.bytes(text)),
        }
    }

    pub(super) fn range(self) -> Range<usize> {
        let start = (self.key & !Self::STORED) as usize;
        start..start + self.len as usize
    }
}
