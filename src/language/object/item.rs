//! A convenient view of an object's values.

use std::hash::{Hash, Hasher};

use serde::{Serialize, Serializer};

use super::key::Key;
use super::tape::Cursor;

/// A borrowed view of one value.
#[derive(Clone, Copy)]
pub(crate) enum Item<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Double(f64),
    String(&'a str),
    List(Cursor<'a>),
    Map(Cursor<'a>),
}

impl<'a> Item<'a> {
    /// A map's value; `None` for any other item.
    #[inline]
    pub(crate) fn field(self, key: &Key) -> Option<Self> {
        match self {
            Self::Map(entries) => entries.field(key).map(Cursor::item),
            _ => None,
        }
    }

    /// The value at the end of a chain of keys.
    pub(crate) fn at(self, path: &[&str]) -> Option<Self> {
        path.iter().try_fold(self, |item, key| match item {
            Self::Map(entries) => entries.find(key).map(Cursor::item),
            _ => None,
        })
    }

    pub(crate) fn as_str(self) -> Option<&'a str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn as_i64(self) -> Option<i64> {
        match self {
            Self::Int(int) => Some(int),
            _ => None,
        }
    }

    /// A list's elements; none for any other item.
    pub(crate) fn elements(self) -> impl Iterator<Item = Self> {
        let list = match self {
            Self::List(elements) => Some(elements),
            _ => None,
        };
        list.into_iter().flat_map(Cursor::values)
    }

    /// A map's entries in key order; none for any other item.
    pub(crate) fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let map = match self {
            Self::Map(entries) => Some(entries),
            _ => None,
        };
        map.into_iter().flat_map(Cursor::entries)
    }
}

impl PartialEq for Item<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Double(a), Self::Double(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::List(a), Self::List(b)) => a.values().eq(b.values()),
            (Self::Map(a), Self::Map(b)) => a.entries().eq(b.entries()),
            _ => false,
        }
    }
}

impl Hash for Item<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match *self {
            Self::Null => {}
            Self::Bool(bool) => bool.hash(state),
            Self::Int(int) => int.hash(state),
            // Adding zero makes the two zeros one.
            Self::Double(double) => (double + 0.0).to_bits().hash(state),
            Self::String(text) => text.hash(state),
            Self::List(children) | Self::Map(children) => {
                children.len().hash(state);
                children.entries().for_each(|entry| entry.hash(state));
            }
        }
    }
}

impl Serialize for Item<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(bool) => serializer.serialize_bool(bool),
            Self::Int(int) => serializer.serialize_i64(int),
            Self::Double(double) => serializer.serialize_f64(double),
            Self::String(text) => serializer.serialize_str(text),
            Self::List(elements) => serializer.collect_seq(elements.values()),
            Self::Map(entries) => serializer.collect_map(entries.entries()),
        }
    }
}
