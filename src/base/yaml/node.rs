//! The tree of one document.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::scalar::Plain;
use super::span::Span;
use crate::{Error, Location};

/// A scalar, list or map, and where it was written. Aliases and merge keys are already expanded.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(super) content: Content,
    pub(super) span: Span,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    /// The text is kept beside its meaning, since `5` is a fine string where a string is wanted.
    Scalar(Box<str>, Plain),
    List(Vec<Node>),
    /// Keys are distinct scalars.
    Map(Vec<(Node, Node)>),
}

impl Node {
    /// Reads the node as a `T`. Errors point at the part that is to blame.
    pub(crate) fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Error> {
        super::de::from_node(self)
    }

    /// The value of a map's key.
    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        let mut entries = self.as_map()?.iter();
        entries.find_map(|(name, value)| (name.key() == key).then_some(value))
    }

    /// The text of any scalar but null.
    pub(crate) fn as_str(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar(text, meaning) if *meaning != Plain::Null => Some(text),
            _ => None,
        }
    }

    pub(crate) fn as_list(&self) -> Option<&[Self]> {
        match &self.content {
            Content::List(items) => Some(items),
            _ => None,
        }
    }

    /// A map's keys and values, in file order.
    pub(crate) fn as_map(&self) -> Option<&[(Self, Self)]> {
        match &self.content {
            Content::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// A map with those entries of `defaults` whose keys it lacks.
    pub(crate) fn with_defaults(mut self, defaults: &Self) -> Self {
        if let Content::Map(entries) = &mut self.content {
            for (name, value) in defaults.as_map().unwrap_or_default() {
                if entries.iter().all(|(own, _)| own.key() != name.key()) {
                    entries.push((name.clone(), value.clone()));
                }
            }
        }
        self
    }

    pub(crate) fn to_json(&self) -> Value {
        match &self.content {
            Content::Scalar(text, meaning) => meaning.to_json(text),
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(entries) => entries
                .iter()
                .map(|(name, value)| (name.key(), value.to_json()))
                .collect(),
        }
    }

    pub(crate) fn location(&self) -> Location {
        self.span.location()
    }

    /// An error that underlines this node.
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        self.span.error(message)
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.content, Content::Scalar(_, Plain::Null))
    }

    /// The text of a map's key, which is a string whatever it looks like.
    pub(super) fn key(&self) -> &str {
        match &self.content {
            Content::Scalar(text, _) => text,
            _ => "",
        }
    }
}
