//! Values that outlive an evaluation.

use serde_json::Value as Json;

use super::{MAX_VALUE_DEPTH, Value};
use crate::Error;
use crate::language::cel::Context;
use crate::language::cel::ast::Literal;
use crate::language::cel::library::Extension;
use crate::language::object::Tape;

/// An owned value, from which a [`Value`] is borrowed at no cost.
#[derive(Clone)]
pub(crate) enum Constant {
    Plain(Value<'static>),
    String(Box<str>),
    Bytes(Box<[u8]>),
    Json(Box<Tape>),
    Extension(Box<Extension<'static>>),
}

impl Constant {
    /// Holds JSON, such as a pack's settings. Nulls stay.
    pub(crate) fn from_json(json: &Json) -> Result<Self, Error> {
        Ok(Self::Json(Box::new(Tape::from_json(json)?)))
    }

    /// A copy of `value`, if it can be held exactly and `cx` can pay for it.
    pub(crate) fn capture<'a>(value: Value<'a>, cx: &Context<'a>) -> Option<Self> {
        Some(match value {
            Value::Null => Self::Plain(Value::Null),
            Value::Bool(bool) => Self::Plain(Value::Bool(bool)),
            Value::Int(int) => Self::Plain(Value::Int(int)),
            Value::Uint(uint) => Self::Plain(Value::Uint(uint)),
            Value::Double(double) => Self::Plain(Value::Double(double)),
            Value::Timestamp(time) => Self::Plain(Value::Timestamp(time)),
            Value::Duration(nanos) => Self::Plain(Value::Duration(nanos)),
            Value::Type(name) => Self::Plain(Value::Type(name)),
            Value::Optional(None) => Self::Plain(Value::NONE),
            Value::String(text) => Self::String(text.into()),
            Value::Bytes(bytes) => Self::Bytes(bytes.into()),
            Value::Extension(extension) => Self::Extension(Box::new(extension.detach()?)),
            _ if is_json(value, cx, 0) => Self::from_json(&cx.to_json(value).ok()?).ok()?,
            _ => return None,
        })
    }

    #[inline]
    pub(crate) fn value(&self) -> Value<'_> {
        match self {
            Self::Plain(value) => *value,
            Self::String(text) => Value::String(text),
            Self::Bytes(bytes) => Value::Bytes(bytes),
            Self::Json(tape) => tape.root().into(),
            Self::Extension(extension) => Value::Extension(extension),
        }
    }
}

impl From<&Literal> for Constant {
    fn from(literal: &Literal) -> Self {
        match literal {
            Literal::Null => Self::Plain(Value::Null),
            Literal::Bool(bool) => Self::Plain(Value::Bool(*bool)),
            Literal::Int(int) => Self::Plain(Value::Int(*int)),
            Literal::Uint(uint) => Self::Plain(Value::Uint(*uint)),
            Literal::Double(double) => Self::Plain(Value::Double(*double)),
            Literal::String(text) => Self::String(text.as_str().into()),
            Literal::Bytes(bytes) => Self::Bytes(bytes.as_slice().into()),
        }
    }
}

impl std::fmt::Debug for Constant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Constant({})", self.value().type_name())
    }
}

/// Whether a trip through JSON would give `value` back.
fn is_json<'a>(value: Value<'a>, cx: &Context<'a>, depth: usize) -> bool {
    let inner = |value| depth < MAX_VALUE_DEPTH && is_json(value, cx, depth + 1);
    cx.charge(1).is_ok()
        && match value {
            Value::Null | Value::Bool(_) | Value::Int(_) | Value::String(_) => true,
            Value::Double(double) => double.is_finite(),
            Value::List(list) => list.iter().all(inner),
            Value::Map(map) => {
                (map.iter()).all(|(key, value)| key.as_str().is_some() && inner(value))
            }
            _ => false,
        }
}
