//! Builds an object straight from a Rust value, without visiting the fields that no rule reads.

use std::fmt;
use std::sync::{Arc, LazyLock};

use serde::ser::{self, Impossible, Serialize};
use serde_json::Value as Json;

use super::builder::Builder;
use super::fields::Fields;
use super::node::{Node, Tag};
use super::{Object, Problem, Projection};
use crate::Error;

pub(super) fn object(projection: &Projection, value: &impl Serialize) -> Result<Object, Error> {
    static IDENTITY: LazyLock<Projection> =
        LazyLock::new(|| Projection::uniform(Fields::identity()));

    let build = |fields: &Arc<Fields>| -> Result<Object, Error> {
        let mut builder = Builder::for_object();
        let root = Place::new(&mut builder, fields, 0).fill(value)?;
        Ok(Object::new(builder.finish(root)?, fields)?)
    };
    let identity = build(IDENTITY.fields("", ""))?;
    build(projection.fields(identity.group(), identity.kind()))
}

/// Where one value goes, and what to keep of it.
struct Place<'b> {
    builder: &'b mut Builder,
    fields: &'b Fields,
    depth: usize,
}

impl<'b> Place<'b> {
    fn new(builder: &'b mut Builder, fields: &'b Fields, depth: usize) -> Self {
        Self {
            builder,
            fields,
            depth,
        }
    }

    fn fill(self, value: &(impl Serialize + ?Sized)) -> Result<Node, Error> {
        match value.serialize(Place::new(self.builder, self.fields, self.depth)) {
            Ok(node) => Ok(node),
            Err(Stop::Failed(error)) => Err(error),
            Err(Stop::LeftToJson) => {
                let json = serde_json::to_vec(value).and_then(|it| serde_json::from_slice(&it));
                let json = json.map_err(unwritable)?;
                Ok(self.builder.json(&json, self.fields, self.depth)?)
            }
        }
    }

    fn open(self) -> Result<Container<'b>, Stop> {
        Ok(Container {
            first: self.builder.open(self.depth)?,
            place: self,
            key: String::new(),
        })
    }
}

#[derive(Debug)]
enum Stop {
    /// The value is of a rare shape, whose JSON only serde_json should decide.
    LeftToJson,
    Failed(Error),
}

macro_rules! integers {
    ($($method:ident $type:ty),*) => {$(
        fn $method(self, int: $type) -> Result<Node, Stop> {
            let int = i64::try_from(int).map_err(|_| Stop::LeftToJson)?;
            Ok(Node::scalar(Tag::Int, int.cast_unsigned()))
        }
    )*};
}

macro_rules! left_to_json {
    ($($method:ident($($argument:ty),*) -> $result:ty;)*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$result, Stop> {
            Err(Stop::LeftToJson)
        }
    )*};
}

type Never = Impossible<Node, Stop>;

impl<'b> ser::Serializer for Place<'b> {
    type Ok = Node;
    type Error = Stop;
    type SerializeSeq = Container<'b>;
    type SerializeMap = Container<'b>;
    type SerializeStruct = Container<'b>;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeStructVariant = Never;

    integers!(
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64,
        serialize_i128 i128, serialize_u8 u8, serialize_u16 u16, serialize_u32 u32,
        serialize_u64 u64, serialize_u128 u128
    );

    left_to_json! {
        serialize_f32(f32) -> Node;
        serialize_f64(f64) -> Node;
        serialize_char(char) -> Node;
        serialize_bytes(&[u8]) -> Node;
        serialize_unit_struct(&str) -> Node;
        serialize_tuple(usize) -> Never;
        serialize_tuple_struct(&str, usize) -> Never;
        serialize_tuple_variant(&str, u32, &str, usize) -> Never;
        serialize_struct_variant(&str, u32, &str, usize) -> Never;
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        _: &str,
        _: &T,
    ) -> Result<Node, Stop> {
        Err(Stop::LeftToJson)
    }

    fn serialize_bool(self, bool: bool) -> Result<Node, Stop> {
        Ok(Node::scalar(Tag::Bool, bool.into()))
    }

    fn serialize_str(self, text: &str) -> Result<Node, Stop> {
        Ok(self.builder.string(text.as_bytes()))
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<Node, Stop> {
        self.serialize_str(variant)
    }

    fn serialize_unit(self) -> Result<Node, Stop> {
        Ok(Node::scalar(Tag::Null, 0))
    }

    fn serialize_none(self) -> Result<Node, Stop> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Node, Stop> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<Node, Stop> {
        value.serialize(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Container<'b>, Stop> {
        self.open()
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Container<'b>, Stop> {
        self.open()
    }

    fn serialize_struct(self, name: &str, _: usize) -> Result<Container<'b>, Stop> {
        // Raw values and exact numbers pose as structs.
        if name.starts_with("$serde_json::") {
            return Err(Stop::LeftToJson);
        }
        self.open()
    }
}

/// A list or a map that is being filled.
struct Container<'b> {
    place: Place<'b>,
    first: usize,
    /// The key whose value comes next.
    key: String,
}

impl Container<'_> {
    fn entry(&mut self, key: &str, value: &(impl Serialize + ?Sized)) -> Result<(), Stop> {
        let builder = &mut *self.place.builder;
        if let Some((label, fields)) = builder.admit(key.as_bytes(), self.place.fields) {
            let node = Place::new(builder, fields, self.place.depth + 1).fill(value)?;
            builder.push(node.labelled(label))?;
        }
        Ok(())
    }
}

impl ser::SerializeSeq for Container<'_> {
    type Ok = Node;
    type Error = Stop;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Stop> {
        let builder = &mut *self.place.builder;
        if let Some(fields) = self.place.fields.of_elements() {
            let node = Place::new(builder, fields, self.place.depth + 1).fill(value)?;
            builder.push(node)?;
        }
        Ok(())
    }

    fn end(self) -> Result<Node, Stop> {
        Ok(self.place.builder.close_list(self.first))
    }
}

impl ser::SerializeMap for Container<'_> {
    type Ok = Node;
    type Error = Stop;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Stop> {
        self.key = match serde_json::to_value(key).map_err(unwritable)? {
            Json::String(text) => text,
            scalar @ (Json::Number(_) | Json::Bool(_)) => scalar.to_string(),
            _ => return Err(unwritable("key must be a string").into()),
        };
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Stop> {
        let key = std::mem::take(&mut self.key);
        self.entry(&key, value)
    }

    fn end(self) -> Result<Node, Stop> {
        Ok(self.place.builder.close_map(self.first))
    }
}

impl ser::SerializeStruct for Container<'_> {
    type Ok = Node;
    type Error = Stop;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> Result<(), Stop> {
        self.entry(key, value)
    }

    fn end(self) -> Result<Node, Stop> {
        ser::SerializeMap::end(self)
    }
}

fn unwritable(cause: impl fmt::Display) -> Error {
    Error::invalid(format!("cannot write the object as JSON: {cause}"))
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Failed(problem.into())
    }
}

impl ser::Error for Stop {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        unwritable(cause).into()
    }
}

impl std::error::Error for Stop {}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LeftToJson => f.write_str("the value is left to serde_json"),
            Self::Failed(error) => error.fmt(f),
        }
    }
}
