//! Lists, and lists as sets.

use std::cmp::Ordering;

use super::{int, strings};
use crate::language::cel::function::Type::{
    self, A, Bool, Double, Duration, Dyn, Int, Optional, String, Uint,
};
use crate::language::cel::function::{Function, Reading, Signature, signature};
use crate::language::cel::{Context, Evaluation, Halt, List, ListBuilder, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::receiver("sum", SUMS, sum),
    Function::receiver("min", &[signature(&[LIST], A)], |cx, args| extreme(cx, args, Ordering::Less)),
    Function::receiver("max", &[signature(&[LIST], A)], |cx, args| extreme(cx, args, Ordering::Greater)),
    Function::receiver("isSorted", &[signature(&[LIST], Bool)], is_sorted),
    Function::receiver("first", PICKS, |cx, args| cx.optional(only(cx, args)?.iter().next())).reading(Reading::Element),
    Function::receiver("last", PICKS, |cx, args| cx.optional(only(cx, args)?.iter().next_back())).reading(Reading::Element),
    Function::receiver("slice", &[signature(&[LIST, Int, Int], LIST)], slice).reading(Reading::Elements),
    Function::receiver("reverse", &[signature(&[LIST], LIST), signature(&[String], String)], reverse).reading(Reading::Elements),
    Function::receiver("sort", &[signature(&[LIST], LIST)], sort),
    Function::receiver("distinct", &[signature(&[LIST], LIST)], distinct),
    Function::receiver("flatten", FLATTENS, flatten).reading(Reading::Flattens),
    Function::global("lists.range", &[signature(&[Int], Type::List(&Int))], range),
    Function::global("sets.contains", RELATES, |cx, args| relate(cx, args, includes)),
    Function::global("sets.equivalent", RELATES, |cx, args| relate(cx, args, equivalent)),
    Function::global("sets.intersects", RELATES, |cx, args| relate(cx, args, |cx, a, b| any_is(cx, b, a, true))),
];

const LIST: Type = Type::List(&A);
const PICKS: &[Signature] = &[signature(&[LIST], Optional(&A))];
const RELATES: &[Signature] = &[signature(&[LIST, LIST], Bool)];
const SUMS: &[Signature] = &[
    signature(&[Type::List(&Int)], Int),
    signature(&[Type::List(&Uint)], Uint),
    signature(&[Type::List(&Double)], Double),
    signature(&[Type::List(&Duration)], Duration),
];
const FLATTENS: &[Signature] = &[
    signature(&[Type::List(&Dyn)], Type::List(&Dyn)),
    signature(&[Type::List(&Dyn), Int], Type::List(&Dyn)),
];

fn sum<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let list = only(cx, args)?;
    cx.charge(list.len() as u64)?;
    let zero = match list.get(0) {
        Some(Value::Uint(_)) => Value::Uint(0),
        Some(Value::Double(_)) => Value::Double(0.0),
        Some(Value::Duration(_)) => Value::Duration(0),
        _ => Value::Int(0),
    };
    list.iter().try_fold(zero, |sum, term| {
        let in_range = match (sum, term) {
            (Value::Int(a), Value::Int(b)) => a.checked_add(b).map(Value::Int),
            (Value::Uint(a), Value::Uint(b)) => a.checked_add(b).map(Value::Uint),
            (Value::Double(a), Value::Double(b)) => Some(Value::Double(a + b)),
            (Value::Duration(a), Value::Duration(b)) => a.checked_add(b).map(Value::Duration),
            _ => return Err(cx.expected("numbers or durations of one type", term)),
        };
        in_range.ok_or_else(|| cx.overflow())
    })
}

fn extreme<'a>(cx: &Context<'a>, args: &[Value<'a>], better: Ordering) -> Evaluation<'a> {
    let list = only(cx, args)?;
    let first = list.get(0).ok_or_else(|| cx.error("the list is empty"))?;
    list.iter().try_fold(first, |best, next| {
        Ok(if loose_order(cx, next, best)? == Some(better) {
            next
        } else {
            best
        })
    })
}

fn is_sorted<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let mut previous = Value::Null;
    for next in only(cx, args)?.iter() {
        if loose_order(cx, next, previous)? == Some(Ordering::Less) {
            return Ok(Value::Bool(false));
        }
        previous = next;
    }
    Ok(Value::Bool(true))
}

/// As on the server, `next` must have an order, but need not have one with `other`.
fn loose_order<'a>(
    cx: &Context<'a>,
    next: Value<'a>,
    other: Value<'a>,
) -> Result<Option<Ordering>, Halt<'a>> {
    cx.charge(2 * next.comparison_cost())?;
    match next.order(other).or_else(|| next.order(next).map(|_| None)) {
        Some(order) => Ok(order),
        None => Err(cx.expected("a value that has an order", next)),
    }
}

/// The index of the first of `elements` that equals `wanted`, or -1.
pub(super) fn position<'a>(
    cx: &Context<'a>,
    elements: impl Iterator<Item = (usize, Value<'a>)>,
    wanted: Value<'a>,
) -> Evaluation<'a> {
    for (index, element) in elements {
        cx.charge(1)?;
        if cx.equal(element, wanted)? {
            return Ok(int(index));
        }
    }
    Ok(Value::Int(-1))
}

fn slice<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let [Value::List(list), Value::Int(start), Value::Int(end)] = *args else {
        return Err(cx.no_overload());
    };
    if ![0, start, end, list.len() as i64].is_sorted() {
        let len = list.len();
        return Err(cx.fail(format_args!(
            "{start} to {end} is out of range for a list of {len}"
        )));
    }
    cx.list((start as usize..end as usize).map(|index| list.get(index).unwrap_or(Value::Null)))
}

fn reverse<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    match *args {
        [Value::List(list)] => cx.list(list.iter().rev()),
        _ => strings::reverse(cx, args),
    }
}

fn sort<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let list = only(cx, args)?;
    let first_type = list.get(0).map(Value::type_name);
    let mut pairs = ListBuilder::with_capacity(cx, list.len())?;
    for element in list.iter() {
        if cx.compare(element, element)?.is_none() || Some(element.type_name()) != first_type {
            return Err(cx.expected("values of one ordered type", element));
        }
        pairs.push((element, Value::Null))?;
    }
    pairs.sort_by_first(|a, b| a.order(b).flatten().unwrap_or(Ordering::Equal))?;
    cx.list(pairs.as_mut_slice().iter().map(|pair| pair.0))
}

fn distinct<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let mut kept = ListBuilder::new(cx);
    for element in only(cx, args)?.iter() {
        let earlier = kept.as_mut_slice().iter().copied().enumerate();
        if let Value::Int(-1) = position(cx, earlier, element)? {
            kept.push(element)?;
        }
    }
    kept.finish()
}

fn flatten<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let (list, levels) = match *args {
        [Value::List(list)] => (list, 1),
        [Value::List(_), Value::Int(..0)] => return Err(cx.error("the depth is negative")),
        [Value::List(list), Value::Int(levels)] => (list, levels),
        _ => return Err(cx.no_overload()),
    };
    let mut flat = ListBuilder::new(cx);
    flatten_into(cx, &mut flat, list, levels, 0)?;
    flat.finish()
}

fn flatten_into<'a>(
    cx: &Context<'a>,
    flat: &mut ListBuilder<'_, 'a>,
    list: List<'a>,
    levels: i64,
    depth: usize,
) -> Result<(), Halt<'a>> {
    cx.charge(2 * list.len() as u64)?;
    list.iter().try_for_each(|element| match element {
        Value::List(inner) if levels > 0 => {
            flatten_into(cx, flat, inner, levels - 1, cx.deeper(depth)?)
        }
        _ => flat.push(element),
    })
}

fn range<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    match *args {
        [Value::Int(end)] => cx.list((0..end).map(Value::Int)),
        _ => Err(cx.no_overload()),
    }
}

type Relation<'a> = fn(&Context<'a>, List<'a>, List<'a>) -> Result<bool, Halt<'a>>;

fn relate<'a>(cx: &Context<'a>, args: &[Value<'a>], relation: Relation<'a>) -> Evaluation<'a> {
    match *args {
        [Value::List(a), Value::List(b)] => relation(cx, a, b).map(Value::Bool),
        _ => Err(cx.no_overload()),
    }
}

fn includes<'a>(cx: &Context<'a>, set: List<'a>, subset: List<'a>) -> Result<bool, Halt<'a>> {
    Ok(!any_is(cx, subset, set, false)?)
}

fn equivalent<'a>(cx: &Context<'a>, a: List<'a>, b: List<'a>) -> Result<bool, Halt<'a>> {
    Ok(includes(cx, a, b)? && includes(cx, b, a)?)
}

/// Whether any of `elements` is `inside` `set`, or else outside it.
fn any_is<'a>(
    cx: &Context<'a>,
    elements: List<'a>,
    set: List<'a>,
    inside: bool,
) -> Result<bool, Halt<'a>> {
    for element in elements.iter() {
        cx.charge(1)?;
        if cx.contains(set, element)? == inside {
            return Ok(true);
        }
    }
    Ok(false)
}

#[inline]
fn only<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<List<'a>, Halt<'a>> {
    match *args {
        [Value::List(list)] => Ok(list),
        _ => Err(cx.no_overload()),
    }
}
