//! JSON data in two allocations: one array of nodes and one buffer of text.

use std::sync::Arc;

use super::edits::{Edits, Slots};
use super::item::Item;
use super::key::{self, Key};
use super::node::{Node, Tag};

/// Up to this many entries, a scan finds a key sooner than a binary search.
const SCANNED_ENTRIES: usize = 32;
/// The same for a key that must be compared as text.
const SCANNED_TEXTS: usize = 8;

pub(super) const REFERENCE_COUNTS: usize = 2 * size_of::<usize>();

/// The children of a list or map lie side by side, a map's sorted by key.
#[derive(Clone, Debug)]
pub(crate) struct Tape {
    pub(super) root: Node,
    pub(super) nodes: Arc<[Node]>,
    pub(super) text: Arc<str>,
    /// If the nodes and the text are a template's, the strings that differ from those.
    pub(super) edits: Option<Edits>,
}

impl Tape {
    #[inline]
    pub(crate) fn root(&self) -> Cursor<'_> {
        Cursor {
            tape: self,
            node: &self.root,
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let edits = self.edits.as_ref().map_or(0, Edits::heap_bytes);
        2 * REFERENCE_COUNTS + size_of_val(&*self.nodes) + self.text.len() + edits
    }

    /// The slots of its strings.
    pub(super) fn slots(&self) -> Slots {
        let mut slots = Slots::default();
        for node in self.nodes.iter().chain([&self.root]) {
            if node.tag() == Tag::String {
                slots.insert(node.slot());
            }
        }
        slots
    }

    /// A tape that shares these nodes and this text.
    pub(super) fn with_edits(&self, edits: Option<Edits>) -> Self {
        Self {
            root: self.root,
            nodes: Arc::clone(&self.nodes),
            text: Arc::clone(&self.text),
            edits,
        }
    }
}

/// One value of a tape, not yet decoded. It fits two registers, so following a chain of keys
/// writes nothing to memory.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub(super) tape: &'a Tape,
    pub(super) node: &'a Node,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(crate) fn item(self) -> Item<'a> {
        let Self { tape, node } = self;
        match node.tag() {
            Tag::Null => Item::Null,
            Tag::Bool => Item::Bool(node.payload != 0),
            Tag::Int => Item::Int(node.payload.cast_signed()),
            Tag::Double => Item::Double(f64::from_bits(node.payload)),
            Tag::String => Item::String(match self.edited() {
                Some(text) => text,
                None => tape.text.get(node.range()).unwrap_or_default(),
            }),
            Tag::List => Item::List(self),
            Tag::Map => Item::Map(self),
        }
    }

    /// The bytes of a string.
    #[inline]
    pub(crate) fn text(self) -> Option<&'a [u8]> {
        if self.node.tag() != Tag::String {
            return None;
        }
        match self.edited() {
            Some(text) => Some(text.as_bytes()),
            None => Some(self.unedited()),
        }
    }

    #[inline(always)]
    fn edited(self) -> Option<&'a str> {
        self.tape.edits.as_ref()?.read(self.node.slot())
    }

    /// The bytes of a string as the template has them.
    #[inline(always)]
    pub(super) fn unedited(self) -> &'a [u8] {
        let text = self.tape.text.as_bytes();
        text.get(self.node.range()).unwrap_or_default()
    }

    /// Whether this is a map in which a look-up takes a small, fixed time.
    #[inline]
    pub(crate) fn is_small_map(self) -> bool {
        self.is_map() && self.len() <= SCANNED_ENTRIES
    }

    /// The number of a list's or a map's children.
    #[inline]
    pub(crate) fn len(self) -> usize {
        self.node.len()
    }

    /// One of a list's or a map's children.
    #[inline]
    pub(crate) fn child(self, index: usize) -> Option<Self> {
        self.children().get(index).map(|node| Self { node, ..self })
    }

    /// The key of a map's child.
    pub(crate) fn key(self) -> &'a str {
        let stored = || self.tape.text.get(self.node.label().range());
        key::common(self.node.key)
            .or_else(stored)
            .unwrap_or_default()
    }

    #[inline]
    pub(super) fn key_bytes(self) -> &'a [u8] {
        self.node.label().bytes(self.tape.text.as_bytes())
    }

    #[inline]
    pub(crate) fn is_map(self) -> bool {
        self.node.tag() == Tag::Map
    }

    /// Looks in a map.
    #[inline(always)]
    pub(crate) fn field(self, key: &Key) -> Option<Self> {
        match key.number() {
            Some(number) if self.len() <= SCANNED_ENTRIES => {
                let node = self.children().iter().find(|node| node.key == number)?;
                Some(Self { node, ..self })
            }
            _ => self.find(key.as_str()),
        }
    }

    /// As [`Self::field`], for a key that was not known in advance.
    pub(crate) fn find(self, key: &str) -> Option<Self> {
        let (nodes, key) = (self.children(), key.as_bytes());
        let key_of = |node: &Node| node.label().bytes(self.tape.text.as_bytes());
        let node = match nodes.len() {
            ..=SCANNED_TEXTS => nodes
                .iter()
                .find(|node| node.key_len() == key.len() && key_of(node) == key),
            _ => nodes.get(nodes.binary_search_by(|node| key_of(node).cmp(key)).ok()?),
        };
        node.map(|node| Self { node, ..self })
    }

    pub(super) fn values(self) -> impl Iterator<Item = Item<'a>> {
        self.cursors().map(Self::item)
    }

    pub(super) fn entries(self) -> impl Iterator<Item = (&'a str, Item<'a>)> {
        self.cursors().map(|entry| (entry.key(), entry.item()))
    }

    pub(super) fn cursors(self) -> impl Iterator<Item = Self> {
        self.children()
            .iter()
            .map(move |node| Self { node, ..self })
    }

    #[inline]
    fn children(self) -> &'a [Node] {
        self.tape.nodes.get(self.node.range()).unwrap_or_default()
    }
}
