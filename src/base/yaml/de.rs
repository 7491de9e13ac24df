//! Serde over a tree of nodes, with errors that point at the node to blame.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer};
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Expected, MapAccess, SeqAccess, Unexpected, Visitor,
};

use super::node::{Content, Node};
use super::scalar::Plain;
use super::spanned;
use crate::Error;
use crate::base::error::did_you_mean;

pub(super) fn from_node<T: DeserializeOwned>(node: &Node) -> Result<T, Error> {
    blaming(node, || PhantomData.deserialize(Reader(node))).map_err(|Failure(error)| error)
}

/// Runs `read`, and puts at `node` any error that no inner node has claimed.
fn blaming<T>(node: &Node, read: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    spanned::reading(&node.span, read).map_err(|Failure(error)| match error.location() {
        Some(_) => Failure(error),
        None => Failure(error.at(node.location())),
    })
}

struct Reader<'de>(&'de Node);

impl Reader<'_> {
    /// Whether this is a key with nothing after it.
    fn is_blank(&self) -> bool {
        self.0.is_null() && self.0.span.range.is_empty()
    }
}

impl<'de> de::Deserializer<'de> for Reader<'de> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match &self.0.content {
            Content::Scalar(text, meaning) => match *meaning {
                Plain::Null => visitor.visit_unit(),
                Plain::Bool(value) => visitor.visit_bool(value),
                Plain::Int(value) => visitor.visit_i64(value),
                Plain::Uint(value) => visitor.visit_u64(value),
                Plain::Float(value) => visitor.visit_f64(value),
                Plain::Text => visitor.visit_borrowed_str(text),
            },
            Content::List(items) => {
                let mut items = Items(items.iter());
                let value = visitor.visit_seq(&mut items)?;
                match items.0.next() {
                    Some(extra) => Err(Failure(extra.error("the list has too many items"))),
                    None => Ok(value),
                }
            }
            Content::Map(entries) => visitor.visit_map(Entries::new(entries)),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.0.as_str() {
            Some(text) => visitor.visit_borrowed_str(text),
            None if self.0.is_null() => Err(mismatch(self.0, "a string")),
            None => Err(Failure(mismatch(self.0, "a string").0.with_hint(
                "text that starts with `[` or `{`, or holds `: `, needs quotes",
            ))),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        self.deserialize_str(visitor)
    }

    /// Only a spelt-out null is `None`. A list whose items were all commented out must read as
    /// empty, since an absent one often means "no restriction".
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        if self.0.is_null() && !self.is_blank() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.0.content {
            Content::List(_) => self.deserialize_any(visitor),
            _ if self.0.is_null() => visitor.visit_seq(Items([].iter())),
            _ => Err(Failure(mismatch(self.0, "a list").0.with_hint(
                "write `[a, b]`, or start each item on its own line with `- `",
            ))),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match &self.0.content {
            Content::Map(entries) => visitor.visit_map(Entries::new(entries)),
            _ if self.0.is_null() => visitor.visit_map(Entries::new(&[])),
            _ => Err(mismatch(self.0, "a map")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Failure> {
        if self.0.as_map().is_none() && !self.0.is_null() {
            let Failure(error) = mismatch(self.0, "a map");
            return Err(Failure(
                error.with_hint(format!("its keys are {}", listed(fields))),
            ));
        }
        self.deserialize_map(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Failure> {
        match (self.0.as_str(), self.0.as_map()) {
            (Some(name), _) => visitor.visit_enum(BorrowedStrDeserializer::new(name)),
            (_, Some(only @ [_])) => {
                visitor.visit_enum(MapAccessDeserializer::new(Entries::new(only)))
            }
            (_, Some([_, (second, _), ..])) => Err(Failure(
                second
                    .error(format!("expected only one of {}", listed(variants)))
                    .with_hint("check the indentation of this key"),
            )),
            _ => Err(mismatch(self.0, &format!("one of {}", listed(variants)))),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char bytes byte_buf
        unit unit_struct tuple tuple_struct identifier
    }
}

struct Items<'de>(std::slice::Iter<'de, Node>);

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = Failure;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        let read = |item| blaming(item, || seed.deserialize(Reader(item)));
        self.0.next().map(read).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

struct Entries<'de> {
    rest: std::slice::Iter<'de, (Node, Node)>,
    current: Option<&'de (Node, Node)>,
}

impl<'de> Entries<'de> {
    fn new(entries: &'de [(Node, Node)]) -> Self {
        Self {
            rest: entries.iter(),
            current: None,
        }
    }
}

impl<'de> MapAccess<'de> for Entries<'de> {
    type Error = Failure;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        self.current = self.rest.next();
        let Some((key, _)) = self.current else {
            return Ok(None);
        };
        blaming(key, || {
            seed.deserialize(BorrowedStrDeserializer::new(key.key()))
        })
        .map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Failure> {
        let Some((key, value)) = self.current else {
            return Err(de::Error::custom("a value was read before its key"));
        };
        let reader = Reader(value);
        let blame = if reader.is_blank() { key } else { value };
        blaming(blame, || seed.deserialize(reader))
    }
}

/// Keeps serde's error trait off the public [`Error`].
#[derive(Debug)]
struct Failure(Error);

impl de::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Error::invalid(message.to_string()))
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "u8" => "a whole number from 0 to 255",
            "u16" => "a whole number from 0 to 65535",
            "u32" => "a whole number from 0 to 4294967295",
            "u64" | "usize" => "a whole number, 0 or more",
            "i32" | "i64" => "a whole number",
            "f32" | "f64" => "a number",
            "a boolean" => "`true` or `false`",
            other => other,
        };
        let found = match found {
            Unexpected::Unit => "nothing".to_owned(),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Map => "a map".to_owned(),
            Unexpected::Str(_) => "a string".to_owned(),
            Unexpected::UnitVariant => "only a name".to_owned(),
            other => other.to_string(),
        };
        Self::custom(format_args!("expected {expected}, found {found}"))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        unknown("value", name, known)
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        unknown("field", name, known)
    }

    fn missing_field(name: &'static str) -> Self {
        let error = Error::invalid(format!("missing field `{name}`"));
        Self(error.with_hint(format!("add `{name}:` to the map that starts here")))
    }
}

fn mismatch(node: &Node, expected: &str) -> Failure {
    let found = match node.content {
        Content::Scalar(_, Plain::Null) => Unexpected::Unit,
        Content::Scalar(..) => Unexpected::Other("a single value"),
        Content::List(_) => Unexpected::Seq,
        Content::Map(_) => Unexpected::Map,
    };
    de::Error::invalid_type(found, &expected)
}

fn unknown(what: &str, name: &str, known: &[&str]) -> Failure {
    let hint = did_you_mean(name, known.iter().copied()).unwrap_or_else(|| match known {
        [] => "remove it".to_owned(),
        _ => format!("expected one of {}", listed(known)),
    });
    Failure(Error::invalid(format!("unknown {what} `{name}`")).with_hint(hint))
}

fn listed(names: &[&str]) -> String {
    format!("`{}`", names.join("`, `"))
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Failure {}
