//! From the YAML of cluster objects to JSON text.

use super::node::{Content, Node};
use super::parse::{self, Dialect};
use super::scalar::{write_scalar, write_text};
use super::{Copies, block};
use crate::Error;

/// The documents of `yaml` as JSON, in which each map starts on the same line as in the YAML, so
/// that later errors name the right one. Messages quote none of the text.
pub(crate) fn to_json_text(yaml: &[u8]) -> Result<Vec<u8>, Error> {
    let quick = str::from_utf8(yaml).ok().and_then(block::to_json_text);
    quick.map_or_else(|| through_tree(yaml), Ok)
}

pub(super) fn through_tree(yaml: &[u8]) -> Result<Vec<u8>, Error> {
    let mut writer = Writer {
        json: Vec::with_capacity(yaml.len()),
        lines_up_to: 0,
    };
    for document in parse::documents_in(Dialect::Cluster, &mut Copies::default(), "", yaml)? {
        writer.node(&document);
        writer.json.push(b' ');
    }
    Ok(writer.json)
}

struct Writer {
    json: Vec<u8>,
    /// The line breaks before this offset in the YAML have been written.
    lines_up_to: usize,
}

impl Writer {
    fn node(&mut self, node: &Node) {
        let passed = self.lines_up_to..node.span.range.start;
        if let Some(text) = node.span.source.text.as_bytes().get(passed) {
            self.json
                .extend(memchr::memchr_iter(b'\n', text).map(|_| b'\n'));
            self.lines_up_to = node.span.range.start;
        }
        match &node.content {
            Content::Scalar(text, meaning) => write_scalar(&mut self.json, text, *meaning),
            Content::List(items) => self.joined(*b"[]", items, Self::node),
            Content::Map(entries) => self.joined(*b"{}", entries, |writer, (key, value)| {
                write_text(&mut writer.json, key.key());
                writer.json.push(b':');
                writer.node(value);
            }),
        }
    }

    fn joined<T>(&mut self, [open, close]: [u8; 2], items: &[T], write: fn(&mut Self, &T)) {
        self.json.push(open);
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.json.push(b',');
            }
            write(self, item);
        }
        self.json.push(close);
    }
}
