//! cel-go's `math` functions.

use std::cmp::Ordering;

use super::from;
use crate::language::cel::function::Type::{A, Bool, Double, Dyn, Int, List, Uint};
use crate::language::cel::function::{Function, Signature, signature};
use crate::language::cel::{Context, Evaluation, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::global("math.greatest", PICKS, |cx, args| extreme(cx, args, Ordering::Greater)).variadic(),
    Function::global("math.least", PICKS, |cx, args| extreme(cx, args, Ordering::Less)).variadic(),
    Function::global("math.abs", KEEPS_TYPE, abs),
    Function::global("math.sign", KEEPS_TYPE, sign),
    Function::global("math.sqrt", from!(Int, Uint, Double => Double), sqrt),
    Function::global("math.ceil", ROUNDS, |cx, args| of_double(cx, args, |x| Value::Double(x.ceil()))),
    Function::global("math.floor", ROUNDS, |cx, args| of_double(cx, args, |x| Value::Double(x.floor()))),
    Function::global("math.round", ROUNDS, |cx, args| of_double(cx, args, |x| Value::Double(x.round()))),
    Function::global("math.trunc", ROUNDS, |cx, args| of_double(cx, args, |x| Value::Double(x.trunc()))),
    Function::global("math.isFinite", TESTS, |cx, args| of_double(cx, args, |x| Value::Bool(x.is_finite()))),
    Function::global("math.isInf", TESTS, |cx, args| of_double(cx, args, |x| Value::Bool(x.is_infinite()))),
    Function::global("math.isNaN", TESTS, |cx, args| of_double(cx, args, |x| Value::Bool(x.is_nan()))),
    Function::global("math.bitAnd", COMBINES, |cx, args| combine(cx, args, |a, b| a & b)),
    Function::global("math.bitOr", COMBINES, |cx, args| combine(cx, args, |a, b| a | b)),
    Function::global("math.bitXor", COMBINES, |cx, args| combine(cx, args, |a, b| a ^ b)),
    Function::global("math.bitNot", &[signature(&[Int], Int), signature(&[Uint], Uint)], not),
    Function::global("math.bitShiftLeft", SHIFTS, |cx, args| shift(cx, args, u64::unbounded_shl)),
    Function::global("math.bitShiftRight", SHIFTS, |cx, args| shift(cx, args, u64::unbounded_shr)),
];

const PICKS: &[Signature] = &[
    signature(&[List(&A)], A),
    signature(&[Int], Int),
    signature(&[Uint], Uint),
    signature(&[Double], Double),
    signature(&[Dyn, Dyn], Dyn),
];
const KEEPS_TYPE: &[Signature] = &[
    signature(&[Int], Int),
    signature(&[Uint], Uint),
    signature(&[Double], Double),
];
const ROUNDS: &[Signature] = from!(Double => Double);
const TESTS: &[Signature] = from!(Double => Bool);
const COMBINES: &[Signature] = &[signature(&[Int, Int], Int), signature(&[Uint, Uint], Uint)];
const SHIFTS: &[Signature] = &[signature(&[Int, Int], Int), signature(&[Uint, Int], Uint)];

fn extreme<'a>(cx: &Context<'a>, args: &[Value<'a>], better: Ordering) -> Evaluation<'a> {
    let mut best = None;
    let mut consider = |next: Value<'a>| {
        if !matches!(next, Value::Int(_) | Value::Uint(_) | Value::Double(_)) {
            return Err(cx.expected("a number", next));
        }
        match best.map(|best| cx.compare(next, best)).transpose()? {
            Some(None) => return Err(cx.error("NaN has no order")),
            Some(Some(order)) if order != better => {}
            _ => best = Some(next),
        }
        Ok(())
    };
    match *args {
        [Value::List(list)] => list.iter().try_for_each(&mut consider)?,
        _ => args.iter().copied().try_for_each(&mut consider)?,
    }
    best.ok_or_else(|| cx.error("the list is empty"))
}

fn abs<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    match *args {
        [Value::Int(int)] => int
            .checked_abs()
            .map(Value::Int)
            .ok_or_else(|| cx.overflow()),
        [uint @ Value::Uint(_)] => Ok(uint),
        _ => of_double(cx, args, |x| Value::Double(x.abs())),
    }
}

fn sign<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    match *args {
        [Value::Int(int)] => Ok(Value::Int(int.signum())),
        [Value::Uint(uint)] => Ok(Value::Uint(uint.min(1))),
        _ => of_double(cx, args, |x| {
            Value::Double(if x == 0.0 { 0.0 } else { x.signum() })
        }),
    }
}

fn sqrt<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    match *args {
        [Value::Int(int)] => Ok(Value::Double((int as f64).sqrt())),
        [Value::Uint(uint)] => Ok(Value::Double((uint as f64).sqrt())),
        _ => of_double(cx, args, |x| Value::Double(x.sqrt())),
    }
}

fn of_double<'a>(
    cx: &Context<'a>,
    args: &[Value<'a>],
    apply: fn(f64) -> Value<'a>,
) -> Evaluation<'a> {
    match *args {
        [Value::Double(double)] => Ok(apply(double)),
        _ => Err(cx.no_overload()),
    }
}

fn combine<'a>(cx: &Context<'a>, args: &[Value<'a>], apply: fn(u64, u64) -> u64) -> Evaluation<'a> {
    match *args {
        [Value::Int(a), Value::Int(b)] => Ok(Value::Int(apply(a as u64, b as u64) as i64)),
        [Value::Uint(a), Value::Uint(b)] => Ok(Value::Uint(apply(a, b))),
        _ => Err(cx.no_overload()),
    }
}

fn not<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    match *args {
        [Value::Int(int)] => Ok(Value::Int(!int)),
        [Value::Uint(uint)] => Ok(Value::Uint(!uint)),
        _ => Err(cx.no_overload()),
    }
}

/// Both shifts fill with zeros, even to the right of a negative int.
fn shift<'a>(cx: &Context<'a>, args: &[Value<'a>], apply: fn(u64, u32) -> u64) -> Evaluation<'a> {
    let places = |by: i64| by.min(64) as u32;
    match *args {
        [_, Value::Int(..0)] => Err(cx.error("the shift is negative")),
        [Value::Int(int), Value::Int(by)] => Ok(Value::Int(apply(int as u64, places(by)) as i64)),
        [Value::Uint(uint), Value::Int(by)] => Ok(Value::Uint(apply(uint, places(by)))),
        _ => Err(cx.no_overload()),
    }
}
