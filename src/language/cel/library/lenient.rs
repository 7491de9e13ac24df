//! `parseJSON` and `parseTime`, for text that anyone may have written.
//!
//! Such text is often absent or malformed, so both take an optional, and give an empty one where
//! `timestamp` would fail.

use jiff::fmt::rfc2822;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use serde_json::Value as Json;

use super::from;
use super::go::rfc3339;
use crate::language::cel::function::Type::{Dyn, Optional, String, Timestamp};
use crate::language::cel::function::{Function, signature};
use crate::language::cel::{self, Context, Evaluation, Halt, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::receiver("parseJSON", from!(String, Optional(&String) => Optional(&Dyn)), parse_json),
    Function::receiver("parseTime", from!(String, Optional(&String) => Optional(&Timestamp)), parse_time),
];

/// All the annotations of an object fit. It bounds the tree that is built outside the arena.
const MAX_JSON_BYTES: usize = 256 << 10;

fn parse_json<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let text = text_if_any(cx, args, 8)?;
    if text.len() > MAX_JSON_BYTES {
        return Err(cx.error("`parseJSON` takes at most 256 KiB"));
    }
    match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(Json::Null) | Err(_) => Ok(Value::NONE),
        Ok(mut json) => {
            drop_null_fields(&mut json);
            cx.optional(Some(cx.copy_json(&json)?))
        }
    }
}

/// As in an object, so that `.?a.orValue(x)` never gives null. serde_json has bounded the depth.
fn drop_null_fields(json: &mut Json) {
    match json {
        Json::Array(elements) => elements.iter_mut().for_each(drop_null_fields),
        Json::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_null_fields);
        }
        _ => {}
    }
}

fn parse_time<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let text = text_if_any(cx, args, 4)?.trim();
    let time = rfc3339::parse(text).or_else(|| {
        let time = iso_8601(text)
            .or_else(|| spaced(text))
            .or_else(|| rfc2822::DateTimeParser::new().parse_timestamp(text).ok())?;
        let nanos = time.as_nanosecond();
        let seconds = nanos.div_euclid(1_000_000_000).try_into().ok()?;
        cel::Timestamp::new(seconds, nanos.rem_euclid(1_000_000_000) as u32)
    });
    cx.optional(time.map(Value::Timestamp))
}

/// A date, perhaps with a time, perhaps with an offset. What is missing is midnight, and UTC.
fn iso_8601(text: &str) -> Option<jiff::Timestamp> {
    let pieces = Pieces::parse(text).ok()?;
    let offset = match (pieces.to_numeric_offset(), pieces.time_zone_annotation()) {
        (Some(offset), _) => offset,
        (None, None) => Offset::UTC,
        (None, Some(_)) => return None,
    };
    let time = pieces.time().unwrap_or_default();
    offset.to_timestamp(pieces.date().to_datetime(time)).ok()
}

/// With a space before the zone, as Go prints: `2021-02-22 16:05:43 +0100 CET m=+0.01`.
fn spaced(text: &str) -> Option<jiff::Timestamp> {
    let mut words = text.split(' ');
    let (date, time) = (words.next()?, words.next()?);
    let offset = match words.next()? {
        "UTC" | "GMT" | "Z" => "Z",
        offset if offset.starts_with(['+', '-']) => offset,
        // An abbreviation such as `CST` names several zones.
        _ => return None,
    };
    iso_8601(&format!("{date}T{time}{offset}"))
}

/// The receiver, paid for. An empty optional is empty text, which neither function parses.
fn text_if_any<'a>(
    cx: &Context<'a>,
    args: &[Value<'a>],
    per_byte: u64,
) -> Result<&'a str, Halt<'a>> {
    match args.first().and_then(|receiver| receiver.present()) {
        Some(receiver) => cx.text_to_parse(&[receiver], per_byte),
        None => Ok(""),
    }
}
