//! Conversions between CEL's own types, and `size`, `type` and `dyn`.

use super::extension::{CIDR, Extension, IP};
use super::go::{duration, float, rfc3339};
use super::{from, int};
use crate::language::cel::function::Type::{
    A, B, Bool, Bytes, Double, Duration, Dyn, Int, List, Map, Meta, String, Timestamp, Uint,
};
use crate::language::cel::function::{Function, Reading, Signature, signature};
use crate::language::cel::{Context, Evaluation, Halt, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::global("bool", from!(Bool, String => Bool), to_bool),
    Function::global("bytes", from!(Bytes, String => Bytes), to_bytes),
    Function::global("double", from!(Double, Int, Uint, String => Double), to_double),
    Function::global("int", from!(Int, Uint, Double, String, Timestamp, Duration => Int), to_int),
    Function::global("uint", from!(Uint, Int, Double, String => Uint), to_uint),
    Function::global("string", TO_STRING, to_string),
    Function::global("dyn", from!(A => Dyn), to_dyn).reading(Reading::Passes),
    Function::global("type", from!(A => Meta), type_of).reading(Reading::Surface),
    Function::global("size", SIZE, size).reading(Reading::Size),
    Function::receiver("size", SIZE, size).reading(Reading::Size),
];

const TO_STRING: &[Signature] =
    from!(String, Bool, Int, Uint, Double, Bytes, Timestamp, Duration, IP, CIDR => String);
const SIZE: &[Signature] = from!(String, Bytes, List(&A), Map(&A, &B) => Int);

/// 2^63 and 2^64, the first doubles past the integer types.
const INT_END: f64 = i64::MAX as f64;
const UINT_END: f64 = u64::MAX as f64;

/// The text of any scalar but null.
pub(crate) fn to_text<'a>(cx: &Context<'a>, value: Value<'a>) -> Result<&'a str, Halt<'a>> {
    /// For what goes through the heap and several rounds of formatting.
    const SLOW: u64 = 50;

    let slow = |text: &dyn Fn() -> std::string::String| {
        cx.charge(SLOW)?;
        cx.concat(&[&text()])
    };
    match value {
        Value::String(text) | Value::Type(text) => Ok(text),
        Value::Bool(bool) => Ok(if bool { "true" } else { "false" }),
        Value::Int(int) => cx.format(format_args!("{int}")),
        Value::Uint(uint) => cx.format(format_args!("{uint}")),
        Value::Double(double) => slow(&|| float::print(double)),
        Value::Timestamp(time) => slow(&|| rfc3339::print(time)),
        Value::Duration(nanos) => slow(&|| duration::print(nanos)),
        Value::Extension(extension) => slow(&|| extension.to_string()),
        Value::Bytes(bytes) => {
            cx.charge_scan(bytes.len())?;
            str::from_utf8(bytes).map_err(|_| cx.error("the bytes are not UTF-8"))
        }
        Value::Null | Value::List(_) | Value::Map(_) | Value::Optional(_) => Err(cx.no_overload()),
    }
}

fn to_string<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    match *args {
        [value @ Value::Extension(Extension::Ip(_) | Extension::Cidr(_))] => to_text(cx, value),
        [value] if !matches!(value, Value::Type(_) | Value::Extension(_)) => to_text(cx, value),
        _ => Err(cx.no_overload()),
    }
    .map(Value::String)
}

fn to_bool<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    Ok(Value::Bool(match *args {
        [Value::Bool(bool)] => bool,
        [Value::String("1" | "t" | "T" | "true" | "True" | "TRUE")] => true,
        [Value::String("0" | "f" | "F" | "false" | "False" | "FALSE")] => false,
        [Value::String(text)] => return Err(cx.invalid(text, "a bool")),
        _ => return Err(cx.no_overload()),
    }))
}

fn to_bytes<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    match *args {
        [Value::Bytes(bytes)] => Ok(Value::Bytes(bytes)),
        [Value::String(text)] => Ok(Value::Bytes(text.as_bytes())),
        _ => Err(cx.no_overload()),
    }
}

fn to_double<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    Ok(Value::Double(match *args {
        [Value::Double(double)] => double,
        [Value::Int(int)] => int as f64,
        [Value::Uint(uint)] => uint as f64,
        _ => {
            // A number halfway between two doubles takes a slow path through big decimals.
            let text = cx.text_to_parse(args, 20)?;
            float::parse(text).ok_or_else(|| cx.invalid(text, "a double"))?
        }
    }))
}

fn to_int<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let in_range = match *args {
        [Value::Int(int) | Value::Duration(int)] => Some(int),
        [Value::Uint(uint)] => uint.try_into().ok(),
        [Value::Double(double)] => (double.abs() < INT_END).then_some(double as i64),
        [Value::Timestamp(time)] => Some(time.seconds()),
        _ => {
            let text = cx.text_to_parse(args, 1)?;
            Some(text.parse().map_err(|_| cx.invalid(text, "an int"))?)
        }
    };
    in_range.map(Value::Int).ok_or_else(|| cx.overflow())
}

fn to_uint<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let in_range = match *args {
        [Value::Uint(uint)] => Some(uint),
        [Value::Int(int)] => int.try_into().ok(),
        [Value::Double(double)] => (0.0..UINT_END).contains(&double).then_some(double as u64),
        _ => {
            let text = cx.text_to_parse(args, 1)?;
            let unsigned = text.parse().ok().filter(|_| !text.starts_with('+'));
            Some(unsigned.ok_or_else(|| cx.invalid(text, "a uint"))?)
        }
    };
    in_range.map(Value::Uint).ok_or_else(|| cx.overflow())
}

fn to_dyn<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    args.first().copied().ok_or_else(|| cx.no_overload())
}

fn type_of<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    Ok(Value::Type(to_dyn(cx, args)?.type_name()))
}

fn size<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    Ok(int(match *args {
        [Value::List(list)] => list.len(),
        [Value::Map(map)] => map.len(),
        [Value::Bytes(bytes)] => bytes.len(),
        [Value::String(text)] => cx.charge_bytes(text.len()).map(|()| text.chars().count())?,
        _ => return Err(cx.no_overload()),
    }))
}
