//! The first stage of redaction: what no rule gets to see.
//!
//! It runs on each map as it is completed, so it holds at any depth and for any order of keys.

use super::key::Key;
use super::node::{Node, Tag};
use crate::base::redact::{self, MASK};

const ANNOTATIONS: &Key = &Key::fixed("annotations");
const DATA: &Key = &Key::fixed("data");
const ENV: &Key = &Key::fixed("env");
const KIND: &Key = &Key::fixed("kind");
const NAME: &Key = &Key::fixed("name");
const STRING_DATA: &Key = &Key::fixed("stringData");
const VALUE: &Key = &Key::fixed("value");

/// The sibling that decides whether `key` is masked, and so must be kept whenever `key` is.
pub(super) fn deciding_sibling(key: &str) -> Option<&'static str> {
    match key {
        "value" => Some("name"),
        "data" | "stringData" => Some("kind"),
        _ => None,
    }
}

/// Whether an entry under this key may be masked.
#[inline(always)]
pub(super) fn looks_at(entry: &Node) -> bool {
    let keys = [VALUE, DATA, STRING_DATA, ANNOTATIONS, ENV];
    keys.iter().fold(false, |any, key| any | entry.is(key))
}

/// Masks within the map whose entries are `nodes[start..]`, and says whether anything was.
pub(super) fn apply(nodes: &mut [Node], start: usize, text: &mut Vec<u8>) -> bool {
    let length = text.len();
    let (below, entries) = nodes.split_at_mut(start);
    for index in 0..entries.len() {
        let Some(&entry) = entries.get(index) else {
            break;
        };
        let sibling = |key| {
            let found = (entries.iter()).find(|node| node.is(key) && node.tag() == Tag::String);
            found.and_then(|node| text.get(node.range()))
        };
        let hides: fn(&[u8]) -> bool = if entry.is(VALUE) && is_scalar(entry) {
            if sibling(NAME).is_some_and(is_secret_name) {
                |_| true
            } else {
                continue;
            }
        } else if (entry.is(DATA) || entry.is(STRING_DATA)) && sibling(KIND) == Some(b"Secret") {
            |_| true
        } else if entry.is(ANNOTATIONS) && entry.tag() == Tag::Map {
            holds_applied_copy
        } else if entry.is(ENV) && entry.tag() == Tag::Map {
            is_secret_name
        } else {
            continue;
        };

        // Of a map, the keys stay.
        let targets = match entry.tag() {
            Tag::Map => below.get_mut(entry.range()),
            _ => entries.get_mut(index..=index),
        };
        for target in targets.into_iter().flatten() {
            if hides(target.label().bytes(text)) {
                let start = text.len();
                text.extend_from_slice(MASK.as_bytes());
                *target = Node::spanning(Tag::String, start..text.len()).labelled(target.label());
            }
        }
    }
    text.len() > length
}

fn is_scalar(node: Node) -> bool {
    !matches!(node.tag(), Tag::List | Tag::Map)
}

/// Annotations in which a tool keeps the whole manifest, secrets and all.
fn holds_applied_copy(annotation: &[u8]) -> bool {
    memchr::memmem::find(annotation, b"last-applied").is_some()
        || matches!(
            annotation,
            b"kapp.k14s.io/original" | b"objectset.rio.cattle.io/applied"
        )
}

fn is_secret_name(name: &[u8]) -> bool {
    str::from_utf8(name).is_ok_and(redact::is_secret_name)
}
