//! Making and unwrapping optionals.

use crate::language::cel::function::Type::{A, Bool, List, Optional};
use crate::language::cel::function::{Body, Function, Reading, Signature, Style, signature};
use crate::language::cel::{Context, Evaluation, ListBuilder, Value};

const WRAPS: &[Signature] = &[signature(&[A], Optional(&A))];
const UNWRAPS: &[Signature] = &[signature(&[List(&Optional(&A))], List(&A))];

pub(super) const FUNCTIONS: &[Function] = &[
    Function::global("optional.none", &[signature(&[], Optional(&A))], none),
    Function::global("optional.of", WRAPS, of).reading(Reading::Passes),
    Function::global("optional.ofNonZeroValue", WRAPS, of_non_zero).reading(Reading::PassesBySize),
    method(
        "hasValue",
        &[signature(&[Optional(&A)], Bool)],
        Body::HasValue,
    )
    .reading(Reading::Surface),
    method("value", &[signature(&[Optional(&A)], A)], Body::Value),
    method(
        "or",
        &[signature(&[Optional(&A), Optional(&A)], Optional(&A))],
        Body::Or,
    ),
    method(
        "orValue",
        &[signature(&[Optional(&A), A], A)],
        Body::OrValue,
    ),
    Function::global("optional.unwrap", UNWRAPS, unwrap).reading(Reading::Elements),
    Function::receiver("unwrapOpt", UNWRAPS, unwrap).reading(Reading::Elements),
];

const fn method(name: &'static str, signatures: &'static [Signature], body: Body) -> Function {
    Function::new(name, Style::Receiver, signatures, body).reading(Reading::Passes)
}

fn none<'a>(_: &Context<'a>, _: &[Value<'a>]) -> Evaluation<'a> {
    Ok(Value::NONE)
}

fn of<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    cx.optional(args.first().copied())
}

fn of_non_zero<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let is_zero = |value: &Value<'_>| match *value {
        Value::Null | Value::Bool(false) | Value::Int(0) | Value::Uint(0) | Value::Duration(0) => {
            true
        }
        Value::Double(0.0) | Value::String("") | Value::Bytes([]) => true,
        Value::Timestamp(time) => time.checked_sub(1).is_none(),
        Value::List(list) => list.is_empty(),
        Value::Map(map) => map.is_empty(),
        _ => false,
    };
    cx.optional(args.first().copied().filter(|value| !is_zero(value)))
}

fn unwrap<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let [Value::List(optionals)] = *args else {
        return Err(cx.no_overload());
    };
    let mut values = ListBuilder::with_capacity(cx, optionals.len())?;
    for element in optionals.iter() {
        match element {
            Value::Optional(Some(value)) => values.push(*value)?,
            Value::Optional(None) => {}
            _ => return Err(cx.expected("an optional", element)),
        }
    }
    values.finish()
}
