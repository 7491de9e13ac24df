//! JSON data in two allocations: one array of nodes and one buffer of text.

use std::cmp::Ordering;
use std::ops::Range;

use serde::{Serialize, Serializer};

use super::key::{self, Key};

/// Up to this many entries, a scan finds a key sooner than a binary search.
const SCANNED_ENTRIES: usize = 32;

/// The children of a list or map lie side by side, a map's sorted by key.
#[derive(Clone, Debug)]
pub(crate) struct Tape {
    pub(super) root: Node,
    pub(super) nodes: Box<[Node]>,
    pub(super) text: Box<str>,
}

/// A borrowed view of one value.
#[derive(Clone, Copy)]
pub(crate) enum Item<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Double(f64),
    String(&'a str),
    List(Children<'a>),
    Map(Children<'a>),
}

/// The elements of a list, or the entries of a map.
#[derive(Clone, Copy)]
pub(crate) struct Children<'a> {
    tape: &'a Tape,
    start: u32,
    len: u32,
}

impl Tape {
    #[inline]
    pub(crate) fn root(&self) -> Item<'_> {
        self.item(&self.root)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.nodes) + self.text.len()
    }

    #[inline]
    fn item(&self, node: &Node) -> Item<'_> {
        let children = Children {
            tape: self,
            start: node.payload as u32,
            len: (node.payload >> 32) as u32,
        };
        match node.tag() {
            Tag::Null => Item::Null,
            Tag::Bool => Item::Bool(node.payload != 0),
            Tag::Int => Item::Int(node.payload.cast_signed()),
            Tag::Double => Item::Double(f64::from_bits(node.payload)),
            Tag::String => Item::String(self.text.get(node.range()).unwrap_or_default()),
            Tag::List => Item::List(children),
            Tag::Map => Item::Map(children),
        }
    }

    fn key(&self, node: &Node) -> &str {
        let stored = || self.text.get(node.label().range());
        key::common(node.key).or_else(stored).unwrap_or_default()
    }
}

impl<'a> Item<'a> {
    /// A map's value; `None` for any other item.
    #[inline]
    pub(crate) fn field(self, key: &Key) -> Option<Self> {
        match self {
            Self::Map(entries) => entries.field(key),
            _ => None,
        }
    }

    /// The value at the end of a chain of keys.
    pub(crate) fn at(self, path: &[&str]) -> Option<Self> {
        path.iter().try_fold(self, |item, key| match item {
            Self::Map(entries) => entries.find(key),
            _ => None,
        })
    }

    pub(crate) fn as_str(self) -> Option<&'a str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn as_i64(self) -> Option<i64> {
        match self {
            Self::Int(int) => Some(int),
            _ => None,
        }
    }

    /// A list's elements; none for any other item.
    pub(crate) fn elements(self) -> impl Iterator<Item = Self> {
        let list = match self {
            Self::List(elements) => Some(elements),
            _ => None,
        };
        list.into_iter().flat_map(Children::values)
    }

    /// A map's entries in key order; none for any other item.
    pub(crate) fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let map = match self {
            Self::Map(entries) => Some(entries),
            _ => None,
        };
        map.into_iter().flat_map(Children::entries)
    }
}

impl PartialEq for Item<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Double(a), Self::Double(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::List(a), Self::List(b)) => a.values().eq(b.values()),
            (Self::Map(a), Self::Map(b)) => a.entries().eq(b.entries()),
            _ => false,
        }
    }
}

impl Serialize for Item<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(bool) => serializer.serialize_bool(bool),
            Self::Int(int) => serializer.serialize_i64(int),
            Self::Double(double) => serializer.serialize_f64(double),
            Self::String(text) => serializer.serialize_str(text),
            Self::List(elements) => serializer.collect_seq(elements.values()),
            Self::Map(entries) => serializer.collect_map(entries.entries()),
        }
    }
}

impl<'a> Children<'a> {
    #[inline]
    pub(crate) fn len(self) -> usize {
        self.len as usize
    }

    #[inline]
    pub(crate) fn value(self, index: usize) -> Option<Item<'a>> {
        self.nodes().get(index).map(|node| self.tape.item(node))
    }

    #[inline]
    pub(crate) fn entry(self, index: usize) -> Option<(&'a str, Item<'a>)> {
        let node = self.nodes().get(index)?;
        Some((self.tape.key(node), self.tape.item(node)))
    }

    #[inline]
    pub(crate) fn field(self, key: &Key) -> Option<Item<'a>> {
        let node = match key.number() {
            Some(number) if self.len() <= SCANNED_ENTRIES => {
                self.nodes().iter().find(|node| node.key == number)
            }
            _ => self.search(key.as_str()),
        };
        node.map(|node| self.tape.item(node))
    }

    /// As [`Self::field`], for a key that was not known in advance.
    pub(crate) fn find(self, key: &str) -> Option<Item<'a>> {
        self.search(key).map(|node| self.tape.item(node))
    }

    fn search(self, key: &str) -> Option<&'a Node> {
        let nodes = self.nodes();
        let key_of = |node: &Node| node.label().bytes(self.tape.text.as_bytes());
        if nodes.len() <= SCANNED_ENTRIES {
            let mut candidates = nodes.iter().filter(|node| node.key_len() == key.len());
            return candidates.find(|node| key_of(node) == key.as_bytes());
        }
        let index = nodes.binary_search_by(|node| key_of(node).cmp(key.as_bytes()));
        nodes.get(index.ok()?)
    }

    fn values(self) -> impl Iterator<Item = Item<'a>> {
        self.nodes().iter().map(|node| self.tape.item(node))
    }

    fn entries(self) -> impl Iterator<Item = (&'a str, Item<'a>)> {
        (0..self.len()).filter_map(move |index| self.entry(index))
    }

    #[inline]
    fn nodes(self) -> &'a [Node] {
        let start = self.start as usize;
        let nodes = self.tape.nodes.get(start..start + self.len());
        nodes.unwrap_or_default()
    }
}

/// One value and its key, in 16 bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    /// A common key's number, or [`Label::STORED`] plus the offset of the key's text.
    key: u32,
    /// The key's length, above three bits of [`Tag`].
    head: u32,
    /// A scalar's bits, or the start and length of a string's text or a container's children.
    payload: u64,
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
        Self::scalar(tag, range.start as u64 | (range.len() as u64) << 32)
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
        let start = self.payload as u32 as usize;
        start..start + (self.payload >> 32) as usize
    }

    pub(super) fn label(&self) -> Label {
        Label {
            key: self.key,
            len: self.head >> 3,
        }
    }

    /// Whether the node's key is this common one.
    pub(super) fn is(&self, key: &Key) -> bool {
        key.number() == Some(self.key)
    }

    fn key_len(&self) -> usize {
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

    pub(super) fn number(self) -> Option<u32> {
        (self.key < Self::STORED).then_some(self.key)
    }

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

    fn range(self) -> Range<usize> {
        let start = (self.key & !Self::STORED) as usize;
        start..start + self.len as usize
    }
}
