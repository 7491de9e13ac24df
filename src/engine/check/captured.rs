//! A CEL value that outlives its evaluation, and the process.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::base::redact::Redactor;
use crate::base::time::Moment;
use crate::language::cel::{Context, Evaluation, Halt, Value};

/// The most bytes of JSON in one captured value, which an operator has to store.
const MAX_BYTES: usize = 16 << 10;

/// Keeps the types that JSON would lose, at the top of the value. Inside a list or a map, they
/// become text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Captured {
    Json(Json),
    Optional(Option<Box<Self>>),
    Timestamp(Moment),
    Nanoseconds(i64),
    /// As text, since JSON has no NaN.
    Double(String),
}

impl Captured {
    pub(super) fn new<'a>(
        value: Value<'a>,
        cx: &Context<'a>,
        redactor: &Redactor,
    ) -> Result<Self, Halt<'a>> {
        Ok(match value {
            Value::Optional(_) => {
                let inner = value.present().map(|inner| Self::new(inner, cx, redactor));
                Self::Optional(inner.transpose()?.map(Box::new))
            }
            Value::Timestamp(time) => {
                let time = time
                    .to_system_time()
                    .ok_or_else(|| cx.error("the time is out of range"));
                Self::Timestamp(Moment(time?))
            }
            Value::Duration(nanos) => Self::Nanoseconds(nanos),
            Value::Double(double) => Self::Double(double.to_string()),
            Value::Extension(_) | Value::Bytes(_) | Value::Type(_) => {
                return Err(cx.expected("a value that can be stored, such as its text", value));
            }
            _ => {
                let mut json = cx.to_json(value)?;
                if json.to_string().len() > MAX_BYTES {
                    return Err(cx.error("a captured value has at most 16 KiB"));
                }
                redactor.redact_json(&mut json, usize::MAX);
                Self::Json(json)
            }
        })
    }

    pub(super) fn restore<'a>(&'a self, cx: &Context<'a>) -> Evaluation<'a> {
        match self {
            Self::Json(json) => cx.borrow_json(json),
            Self::Optional(inner) => {
                cx.optional(inner.as_ref().map(|it| it.restore(cx)).transpose()?)
            }
            Self::Timestamp(moment) => Ok(moment.0.into()),
            Self::Nanoseconds(nanos) => Ok(Value::Duration(*nanos)),
            Self::Double(text) => text
                .parse()
                .map(Value::Double)
                .map_err(|_| cx.error("a stored number is damaged")),
        }
    }
}
