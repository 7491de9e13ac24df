//! Kubernetes quantities.

use super::extension::{Extension, QUANTITY};
use super::from;
use crate::base::quantity::{InvalidQuantity, Quantity};
use crate::language::cel::function::Type::{Bool, Double, Int, String};
use crate::language::cel::function::{Function, Signature, signature};
use crate::language::cel::{Context, Evaluation, Halt, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::global("quantity", from!(String => QUANTITY), quantity),
    Function::global("isQuantity", from!(String => Bool), is_quantity),
    Function::global("sign", from!(QUANTITY => Int), |cx, args| Ok(Value::Int(only(cx, args)?.cmp(&0.into()) as i64))),
    Function::receiver("isInteger", from!(QUANTITY => Bool), |cx, args| Ok(Value::Bool(only(cx, args)?.to_i64_as_spelt().is_some()))),
    Function::receiver("asInteger", from!(QUANTITY => Int), as_integer),
    Function::receiver("asApproximateFloat", from!(QUANTITY => Double), |cx, args| Ok(Value::Double(only(cx, args)?.to_f64()))),
    Function::receiver("add", COMBINES, |cx, args| combine(cx, args, Quantity::checked_add)),
    Function::receiver("sub", COMBINES, |cx, args| combine(cx, args, Quantity::checked_sub)),
];

const COMBINES: &[Signature] = &[
    signature(&[QUANTITY, QUANTITY], QUANTITY),
    signature(&[QUANTITY, Int], QUANTITY),
];

/// Each digit may take a step of 128-bit arithmetic.
const PARSE_COST: u64 = 4;
const ARITHMETIC_COST: u64 = 16;

fn quantity<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let text = cx.text_to_parse(args, PARSE_COST)?;
    match text.parse() {
        Ok(quantity) => cx.extension(Extension::Quantity(quantity)),
        Err(why) => Err(cx.fail(format_args!("'{text}': {why}"))),
    }
}

fn is_quantity<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let parsed = cx.text_to_parse(args, PARSE_COST)?.parse::<Quantity>();
    Ok(Value::Bool(parsed != Err(InvalidQuantity::Syntax)))
}

fn as_integer<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let why = "the quantity is not held as an integer (nor are 1.5Gi and 1000m): use `asApproximateFloat()`";
    only(cx, args)?
        .to_i64_as_spelt()
        .map(Value::Int)
        .ok_or_else(|| cx.error(why))
}

fn combine<'a>(
    cx: &Context<'a>,
    args: &[Value<'a>],
    apply: fn(Quantity, Quantity) -> Option<Quantity>,
) -> Evaluation<'a> {
    let (left, right) = match *args {
        [left, Value::Int(right)] => (only(cx, &[left])?, right.into()),
        [left, right] => (only(cx, &[left])?, only(cx, &[right])?),
        _ => return Err(cx.no_overload()),
    };
    cx.extension(Extension::Quantity(
        apply(left, right).ok_or_else(|| cx.overflow())?,
    ))
}

fn only<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<Quantity, Halt<'a>> {
    match args {
        [Value::Extension(Extension::Quantity(quantity))] => {
            cx.charge(ARITHMETIC_COST).map(|()| *quantity)
        }
        _ => Err(cx.no_overload()),
    }
}
