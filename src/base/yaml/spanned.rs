//! A value that remembers where it was written.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt;
use std::ops::{Deref, Range};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::span::Span;
use crate::{Error, Location};

thread_local! {
    /// The node that is being deserialized. Serde has no channel for this that survives a
    /// hand-written visitor, which passes on a bare `&str` or `MapAccess`.
    static CURRENT: RefCell<Option<Span>> = const { RefCell::new(None) };
}

/// Makes `span` the place of each [`Spanned`] that `read` starts, but for those of inner nodes.
pub(super) fn reading<T>(span: &Span, read: impl FnOnce() -> T) -> T {
    let outer = CURRENT.replace(Some(span.clone()));
    let value = read();
    CURRENT.set(outer);
    value
}

/// A `T` and its place, which is ignored when comparing and printing.
///
/// Under `#[serde(flatten)]`, `untagged` or `tag`, serde buffers its input, and the place becomes
/// that of the enclosing map. A value that was not read from YAML has none.
#[derive(Clone, Default)]
pub(crate) struct Spanned<T> {
    value: T,
    span: Option<Span>,
}

impl<T> Spanned<T> {
    pub(crate) fn into_inner(self) -> T {
        self.value
    }

    /// Another value at the same place.
    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Spanned<U> {
        Spanned {
            value: convert(self.value),
            span: self.span,
        }
    }

    pub(crate) fn location(&self) -> Option<Location> {
        self.span.as_ref().map(Span::location)
    }

    /// An error that underlines this value.
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        match &self.span {
            Some(span) => span.error(message),
            None => Error::invalid(message),
        }
    }
}

impl Spanned<String> {
    /// An error that underlines the bytes `part` of this string, however it was quoted or folded.
    pub(crate) fn error_within(&self, part: Range<usize>, message: impl Into<String>) -> Error {
        let error = Error::invalid(message);
        match &self.span {
            Some(span) => error.at(span.location_within(&self.value, part)),
            None => error,
        }
    }
}

impl<T> From<T> for Spanned<T> {
    fn from(value: T) -> Self {
        Self { value, span: None }
    }
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for Spanned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Spanned<T> {}

impl<T: fmt::Debug> fmt::Debug for Spanned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<T: fmt::Display> fmt::Display for Spanned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Spanned<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let span = CURRENT.with_borrow(Clone::clone);
        T::deserialize(deserializer).map(|value| Self { value, span })
    }
}

impl<T: Serialize> Serialize for Spanned<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<T: JsonSchema> JsonSchema for Spanned<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}
