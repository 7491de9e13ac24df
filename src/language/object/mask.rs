//! The first stage of redaction: what no rule gets to see.
//!
//! It runs on each map as it is completed, so it holds at any depth and for any order of keys.

use std::borrow::Cow;

use super::key::Key;
use super::node::{Label, Node, Tag};
use crate::base::redact::{self, MASK};

const VALUE: &Key = &Key::fixed("value");

/// Every key under which something may be masked, and what it holds.
const MASKED: [(&Key, Holds); 8] = [
    (&Key::fixed("annotations"), Holds::Annotations),
    (&Key::fixed("args"), Holds::Arguments),
    (&Key::fixed("binaryData"), Holds::Data),
    (&Key::fixed("command"), Holds::Arguments),
    (&Key::fixed("data"), Holds::Data),
    (&Key::fixed("env"), Holds::Variables),
    (&Key::fixed("stringData"), Holds::Data),
    (VALUE, Holds::Value),
];

#[derive(Clone, Copy)]
enum Holds {
    Annotations,
    Arguments,
    /// The content of a Secret or a ConfigMap, if the `kind` beside it says so.
    Data,
    /// The value of the variable that the `name` beside it names.
    Value,
    /// Environment variables as a map, which many custom resources use.
    Variables,
}

impl Holds {
    fn deciding_sibling(self) -> Option<&'static Key> {
        match self {
            Self::Data => Some(Key::KIND),
            Self::Value => Some(Key::NAME),
            Self::Annotations | Self::Arguments | Self::Variables => None,
        }
    }
}

/// The sibling that decides whether `key` is masked, and so must be kept whenever `key` is.
pub(super) fn deciding_sibling(key: &str) -> Option<&'static str> {
    let (_, holds) = MASKED.iter().find(|(masked, _)| masked.as_str() == key)?;
    holds.deciding_sibling().map(Key::as_str)
}

/// Whether an entry under this key may be masked.
#[inline(always)]
pub(super) fn looks_at(entry: &Node) -> bool {
    // Every entry of every map comes here, and this compiles to no branch.
    (MASKED.iter()).fold(false, |any, (key, _)| any | entry.is(key))
}

/// Whether the strings under this key bear on what is masked. Of annotations, only the keys do.
#[inline]
pub(super) fn reads_under(label: Label) -> bool {
    let reads = |(key, holds): &(&Key, Holds)| label.is(key) & !matches!(holds, Holds::Annotations);
    (MASKED.iter()).fold(label.is(Key::KIND), |any, masked| any | reads(masked))
}

/// Whether the `name` beside this key does.
#[inline]
pub(super) fn reads_beside(label: Label) -> bool {
    label.is(VALUE)
}

/// Masks within the map whose entries are `nodes[start..]`, and says whether anything was.
pub(super) fn apply(nodes: &mut [Node], start: usize, text: &mut Vec<u8>) -> bool {
    let length = text.len();
    let (below, entries) = nodes.split_at_mut(start);
    for index in 0..entries.len() {
        let Some(&entry) = entries.get(index) else {
            break;
        };
        let Some(&(_, holds)) = MASKED.iter().find(|(key, _)| entry.is(key)) else {
            continue;
        };
        let sibling = holds.deciding_sibling().and_then(|key| {
            let found = entries.iter().find(|node| node.is(key))?;
            string(found, text)
        });

        let (tag, is_map) = (entry.tag(), entry.tag() == Tag::Map);
        let hide: Hide = match (holds, sibling) {
            (Holds::Arguments, _) if tag == Tag::List => {
                mask_arguments(below.get_mut(entry.range()).unwrap_or_default(), text);
                continue;
            }
            (Holds::Arguments, _) => secrets_within,
            (Holds::Annotations, _) if is_map => applied_copy,
            (Holds::Data, Some("Secret")) => all,
            (Holds::Data, Some("ConfigMap")) => setting,
            (Holds::Value, Some(name)) if !is_map && tag != Tag::List => {
                if redact::is_secret_name(name) {
                    all
                } else {
                    secrets_within
                }
            }
            (Holds::Variables, _) if is_map => variable,
            _ => continue,
        };

        // Of a map, the keys stay.
        let targets = if is_map {
            below.get_mut(entry.range())
        } else {
            entries.get_mut(index..=index)
        };
        for target in targets.into_iter().flatten() {
            let key = str::from_utf8(target.label().bytes(text)).unwrap_or_default();
            if let Some(masked) = hide(key, string(target, text)) {
                replace(target, &masked, text);
            }
        }
    }
    text.len() > length
}

/// Given an entry's key, and its value if that is a string: what stands in its place, if anything.
type Hide = fn(&str, Option<&str>) -> Option<Cow<'static, str>>;

fn all(_: &str, _: Option<&str>) -> Option<Cow<'static, str>> {
    Some(MASK.into())
}

fn secrets_within(_: &str, value: Option<&str>) -> Option<Cow<'static, str>> {
    redact::mask_setting(value?).map(Cow::Owned)
}

fn variable(name: &str, value: Option<&str>) -> Option<Cow<'static, str>> {
    if redact::is_secret_name(name) {
        return all(name, value);
    }
    secrets_within(name, value)
}

/// A switch such as `enable-auth: "false"` only says whether there is a secret.
fn setting(key: &str, value: Option<&str>) -> Option<Cow<'static, str>> {
    if value.is_some_and(redact::is_placeholder) {
        return None;
    }
    variable(key, value)
}

/// In these annotations a tool keeps the whole manifest, secrets and all.
fn applied_copy(key: &str, _: Option<&str>) -> Option<Cow<'static, str>> {
    let is_copy = key.contains("last-applied")
        || matches!(
            key,
            "kapp.k14s.io/original" | "objectset.rio.cattle.io/applied"
        );
    is_copy.then_some(MASK.into())
}

fn mask_arguments(nodes: &mut [Node], text: &mut Vec<u8>) {
    let arguments = nodes.iter().map(|it| string(it, text).unwrap_or_default());
    for (index, masked) in redact::mask_arguments(arguments) {
        if let Some(node) = nodes.get_mut(index) {
            replace(node, &masked, text);
        }
    }
}

fn string<'t>(node: &Node, text: &'t [u8]) -> Option<&'t str> {
    if node.tag() != Tag::String {
        return None;
    }
    str::from_utf8(text.get(node.range())?).ok()
}

fn replace(node: &mut Node, masked: &str, text: &mut Vec<u8>) {
    let start = text.len();
    text.extend_from_slice(masked.as_bytes());
    *node = Node::spanning(Tag::String, start..text.len()).labelled(node.label());
}
