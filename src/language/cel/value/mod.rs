//! The values that expressions work on. They are `Copy`, and borrow from objects, from programs
//! and from one evaluation's [`Arena`](super::Arena).

mod collections;
mod compare;
mod constant;
mod json;
mod time;

pub(crate) use self::collections::{List, ListBuilder, Map};
pub(crate) use self::constant::Constant;
pub(crate) use self::time::Timestamp;
use super::library::Extension;
use crate::language::object::{Cursor, Item, Key, Object};

/// How deep the functions that walk a value go. An object always fits, even inside a few lists.
pub(crate) const MAX_VALUE_DEPTH: usize = 160;

// With a whole word for the tag, a value moves as three aligned words, and not as odd bytes.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(crate) enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(&'a str),
    Bytes(&'a [u8]),
    Timestamp(Timestamp),
    /// Nanoseconds, as in Go.
    Duration(i64),
    /// A type, by its name.
    Type(&'static str),
    List(List<'a>),
    Map(Map<'a>),
    Optional(Option<&'a Value<'a>>),
    Extension(&'a Extension<'a>),
}

impl<'a> Value<'a> {
    pub(crate) const NONE: Self = Self::Optional(None);

    pub(crate) fn type_name(self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::String(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Timestamp(_) => "google.protobuf.Timestamp",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::Type(_) => "type",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Optional(_) => "optional_type",
            Self::Extension(extension) => extension.type_name(),
        }
    }

    pub(crate) fn as_str(self) -> Option<&'a str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// A map's value; `None` for any other value.
    pub(crate) fn field(self, name: &str) -> Option<Self> {
        match self {
            Self::Map(map) => map.find(name),
            _ => None,
        }
    }

    /// As [`Self::field`], and quicker.
    #[inline]
    pub(crate) fn at(self, key: &Key) -> Option<Self> {
        match self {
            Self::Map(map) => map.field(key),
            _ => None,
        }
    }

    /// What an optional holds, if anything; any other value is itself.
    pub(crate) fn present(mut self) -> Option<Self> {
        while let Self::Optional(inner) = self {
            self = *inner?;
        }
        Some(self)
    }
}

/// The type that `name` stands for in an expression, such as `int` or `net.IP`.
pub(crate) fn type_named(name: &str) -> Option<&'static str> {
    #[rustfmt::skip]
    const CORE: [&str; 13] = [
        "bool", "bytes", "double", "google.protobuf.Duration", "google.protobuf.Timestamp", "int",
        "list", "map", "null_type", "optional_type", "string", "type", "uint",
    ];
    let mut names = CORE.iter().chain(Extension::TYPE_NAMES);
    names.find(|&&known| known == name).copied()
}

impl<'a> From<Item<'a>> for Value<'a> {
    #[inline(always)]
    fn from(item: Item<'a>) -> Self {
        match item {
            Item::Null => Self::Null,
            Item::Bool(bool) => Self::Bool(bool),
            Item::Int(int) => Self::Int(int),
            Item::Double(double) => Self::Double(double),
            Item::String(text) => Self::String(text),
            Item::List(elements) => Self::List(List::Stored(elements)),
            Item::Map(entries) => Self::Map(Map::Stored(entries)),
        }
    }
}

impl<'a> From<Cursor<'a>> for Value<'a> {
    #[inline(always)]
    fn from(cursor: Cursor<'a>) -> Self {
        cursor.item().into()
    }
}

impl<'a> From<&'a Object> for Value<'a> {
    #[inline]
    fn from(object: &'a Object) -> Self {
        object.root().into()
    }
}

impl From<std::time::SystemTime> for Value<'_> {
    fn from(time: std::time::SystemTime) -> Self {
        Self::Timestamp(time.into())
    }
}
