//! Where an object's type and name lie, found once since every stage asks for them.

use super::node::Tag;
use super::{Cursor, Key, Problem, Tape};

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
        Ok(Self {
            api_version: Span::find(root, Key::API_VERSION).ok_or(Problem::NoApiVersion)?,
            kind: Span::find(root, Key::KIND).ok_or(Problem::NoKind)?,
            namespace: in_metadata(Key::NAMESPACE).unwrap_or_default(),
            name: in_metadata(Key::NAME).unwrap_or_default(),
        })
    }
}

/// A part of a tape's text, or of its edits.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    end: u32,
    is_edited: bool,
}

impl Span {
    /// The entry of `map` under `key`, if it is a string and is not empty.
    fn find(map: Cursor<'_>, key: &Key) -> Option<Self> {
        let node = Some(map.field(key)?.node).filter(|node| node.tag() == Tag::String)?;
        let edited = (map.tape.edits.as_ref()).and_then(|edits| edits.range(node.slot()));
        let is_edited = edited.is_some();
        let range = edited.unwrap_or(node.range());
        (!range.is_empty()).then_some(Self {
            start: range.start as u32,
            end: range.end as u32,
            is_edited,
        })
    }

    #[inline]
    pub(super) fn of(self, tape: &Tape) -> &str {
        let range = self.start as usize..self.end as usize;
        let text = match &tape.edits {
            Some(edits) if self.is_edited => &*edits.text,
            _ => &*tape.text,
        };
        text.get(range).unwrap_or_default()
    }
}
