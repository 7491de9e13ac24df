//! The first stage of redaction: what no rule gets to see.
//!
//! It runs on each map as it is completed, so it holds at any depth and for any order of keys.

use super::key::Key;
use super::tape::{Node, Tag};

/// What stands in for a hidden value.
pub(crate) const MASK: &str = "[REDACTED]";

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
            match sibling(NAME).is_some_and(is_secret_name) {
                true => |_| true,
                false => continue,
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
    contains(annotation, "last-applied")
        || matches!(
            annotation,
            b"kapp.k14s.io/original" | b"objectset.rio.cattle.io/applied"
        )
}

/// Whether a variable's name suggests that its value is a credential.
fn is_secret_name(name: &[u8]) -> bool {
    /// Telling even inside a word, as in `PGPASSWORD`.
    #[rustfmt::skip]
    const STEMS: [&str; 13] = [
        "accesskey", "apikey", "authorization", "connectionstring", "connection_string",
        "credential", "masterkey", "passphrase", "passwd", "password", "privatekey", "secret",
        "token",
    ];
    /// Telling only as a word: `BYPASS` and `KEYSPACE` are harmless.
    #[rustfmt::skip]
    const WORDS: [&str; 12] = [
        "auth", "cookie", "creds", "dsn", "jwt", "key", "keys", "pass", "pat", "pw", "pwd", "salt",
    ];
    /// A last word which says that the value is about a secret, and is not one.
    const ABOUT: [&str; 8] = [
        "dir",
        "enabled",
        "file",
        "name",
        "namespace",
        "path",
        "timeout",
        "ttl",
    ];

    let is_among = |word: &[u8], among: &[&str]| {
        (among.iter()).any(|other| word.eq_ignore_ascii_case(other.as_bytes()))
    };
    let mut words = name.chunk_by(|a, b| {
        let is_camel_hump = a.is_ascii_lowercase() && b.is_ascii_uppercase();
        a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && !is_camel_hump
    });
    !words
        .clone()
        .next_back()
        .is_some_and(|last| is_among(last, &ABOUT))
        && (words.any(|word| is_among(word, &WORDS))
            || STEMS.iter().any(|stem| contains(name, stem)))
}

fn contains(text: &[u8], part: &str) -> bool {
    (text.windows(part.len())).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}
