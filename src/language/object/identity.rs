//! Where an object's type and name lie, found once since every stage asks for them.

use super::node::{Node, Tag};
use super::{Cursor, Key, Problem, Tape};

/// It holds for every object of one template.
#[derive(Clone, Copy)]
pub(super) struct Identity {
    pub(super) api_version: Span,
    pub(super) kind: Span,
    pub(super) namespace: Span,
    pub(super) name: Span,
}

impl Identity {
    pub(super) fn find(tape: &Tape) -> Result<Self, Problem> {
        let is_map = |cursor: &Cursor<'_>| cursor.is_map();
        let root = Some(tape.root()).filter(is_map).ok_or(Problem::NotAMap)?;
        let metadata = root.field(Key::METADATA).filter(is_map);
        let in_metadata = |key| Span::find(metadata?, key);
        let required = |key| Span::find(root, key).filter(|it| !it.of(tape).is_empty());
        Ok(Self {
            api_version: required(Key::API_VERSION).ok_or(Problem::NoApiVersion)?,
            kind: required(Key::KIND).ok_or(Problem::NoKind)?,
            namespace: in_metadata(Key::NAMESPACE).unwrap_or_default(),
            name: in_metadata(Key::NAME).unwrap_or_default(),
        })
    }
}

/// The [payload](Node::payload) of a string's node. The default is an empty string.
#[derive(Clone, Copy, Default)]
pub(super) struct Span(u64);

impl Span {
    fn find(map: Cursor<'_>, key: &Key) -> Option<Self> {
        let node = map.field(key)?.node;
        (node.tag() == Tag::String).then_some(Self(node.payload))
    }

    #[inline]
    pub(super) fn of(self, tape: &Tape) -> &str {
        let node = Node::scalar(Tag::String, self.0);
        let edited = tape.edits.as_ref().and_then(|it| it.get(node.slot()));
        edited.unwrap_or_else(|| tape.text.get(node.range()).unwrap_or_default())
    }
}
