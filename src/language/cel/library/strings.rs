//! Strings. Indexes count characters, not bytes.

use super::go::quote::short_escape;
use super::{int, limit, lists};
use crate::language::cel::function::Type::{A, Bool, Int, List, String};
use crate::language::cel::function::{Function, Signature, signature};
use crate::language::cel::{Context, Evaluation, Halt, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::receiver("contains", TESTS, contains),
    Function::receiver("startsWith", TESTS, |cx, args| has_affix(cx, args, |text, part| text.starts_with(part))),
    Function::receiver("endsWith", TESTS, |cx, args| has_affix(cx, args, |text, part| text.ends_with(part))),
    Function::receiver("indexOf", SEARCHES, index_of),
    Function::receiver("lastIndexOf", SEARCHES, last_index_of),
    Function::receiver("charAt", &[signature(&[String, Int], String)], char_at),
    Function::receiver("substring", &[signature(&[String, Int], String), signature(&[String, Int, Int], String)], substring),
    Function::receiver("trim", MAPS, |cx, args| Ok(Value::String(scanned(cx, args)?.trim()))),
    Function::receiver("lowerAscii", MAPS, |cx, args| recased(cx, args, str::make_ascii_lowercase)),
    Function::receiver("upperAscii", MAPS, |cx, args| recased(cx, args, str::make_ascii_uppercase)),
    Function::receiver("replace", REPLACES, replace),
    Function::receiver("split", SPLITS, split),
    Function::receiver("join", JOINS, join),
    Function::global("strings.quote", MAPS, quote),
];

pub(super) const TESTS: &[Signature] = &[signature(&[String, String], Bool)];
pub(super) const SPLITS: &[Signature] = &[
    signature(&[String, String], List(&String)),
    signature(&[String, String, Int], List(&String)),
];
const MAPS: &[Signature] = &[signature(&[String], String)];
const SEARCHES: &[Signature] = &[
    signature(&[String, String], Int),
    signature(&[String, String, Int], Int),
    signature(&[List(&A), A], Int),
];
const REPLACES: &[Signature] = &[
    signature(&[String, String, String], String),
    signature(&[String, String, String, Int], String),
];
const JOINS: &[Signature] = &[
    signature(&[List(&String)], String),
    signature(&[List(&String), String], String),
];

const NOT_FOUND: Value<'static> = Value::Int(-1);

fn contains<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let (text, part, _) = searched(cx, args)?;
    Ok(Value::Bool(text.contains(part)))
}

#[inline]
fn has_affix<'a>(
    cx: &Context<'a>,
    args: &[Value<'a>],
    test: impl Fn(&str, &str) -> bool,
) -> Evaluation<'a> {
    let [Value::String(text), Value::String(part)] = *args else {
        return Err(cx.no_overload());
    };
    cx.charge_bytes(part.len())?;
    Ok(Value::Bool(test(text, part)))
}

fn index_of<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    if let [Value::List(list), wanted] = *args {
        return lists::position(cx, list.iter().enumerate(), wanted);
    }
    search(cx, args, |text, part, from| {
        Some(from + text.get(from..)?.find(part)?)
    })
}

fn last_index_of<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    match *args {
        [Value::List(list), wanted] => lists::position(cx, list.iter().enumerate().rev(), wanted),
        [Value::String(text), Value::String(_)] => {
            let (_, part, _) = searched(cx, args)?;
            Ok(char_index(text, text.rfind(part)))
        }
        _ => search(cx, args, |text, part, from| {
            text.get(..text.floor_char_boundary(from + part.len()))?
                .rfind(part)
        }),
    }
}

/// Runs `find`, which works in bytes, from the index that the arguments give.
fn search<'a>(
    cx: &Context<'a>,
    args: &[Value<'a>],
    find: fn(&str, &str, usize) -> Option<usize>,
) -> Evaluation<'a> {
    let (text, part, from) = match searched(cx, args)? {
        (text, part, []) => (text, part, 0),
        (text, part, [Value::Int(from)]) => (text, part, *from),
        _ => return Err(cx.no_overload()),
    };
    // The server finds the empty string at any index, and nothing else past the end.
    match byte_offset(text, from) {
        _ if part.is_empty() => Ok(Value::Int(from)),
        _ if from < 0 => Err(out_of_range(cx, from)),
        Some(from) if from < text.len() => Ok(char_index(text, find(text, part, from))),
        _ => Ok(NOT_FOUND),
    }
}

fn char_at<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let [Value::String(text), Value::Int(index)] = *args else {
        return Err(cx.no_overload());
    };
    let (_, rest) = split_at(cx, text, index)?;
    Ok(Value::String(rest.split_at(rest.ceil_char_boundary(1)).0))
}

fn substring<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let (text, start) = match *args {
        [Value::String(text), Value::Int(start)] => (text, start),
        [Value::String(text), Value::Int(start), Value::Int(end)] => {
            (split_at(cx, text, end)?.0, start)
        }
        _ => return Err(cx.no_overload()),
    };
    Ok(Value::String(split_at(cx, text, start)?.1))
}

fn recased<'a>(cx: &Context<'a>, args: &[Value<'a>], recase: fn(&mut str)) -> Evaluation<'a> {
    let text = scanned(cx, args)?;
    cx.reserve(text.len())?;
    let copy = cx.bump().alloc_str(text);
    recase(copy);
    Ok(Value::String(copy))
}

fn replace<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let (text, old, [Value::String(new), rest @ ..]) = searched(cx, args)? else {
        return Err(cx.no_overload());
    };
    joined(
        cx,
        text.splitn(limit(cx, rest)?.saturating_add(1), old)
            .map(Value::String),
        new,
    )
}

fn split<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let (text, separator, rest) = searched(cx, args)?;
    let limit = limit(cx, rest)?;
    // Rust also finds an empty separator at both ends, where Go does not.
    let ends = usize::from(separator.is_empty());
    let pieces = text.splitn(limit.saturating_add(ends), separator);
    let pieces = pieces.filter(|piece| ends == 0 || !piece.is_empty());
    cx.list(pieces.take(limit).map(Value::String))
}

fn join<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    match *args {
        [Value::List(list)] => joined(cx, list.iter(), ""),
        [Value::List(list), Value::String(separator)] => joined(cx, list.iter(), separator),
        _ => Err(cx.no_overload()),
    }
}

fn joined<'a>(
    cx: &Context<'a>,
    pieces: impl Iterator<Item = Value<'a>>,
    separator: &str,
) -> Evaluation<'a> {
    let mut text = cx.text_builder();
    for (index, piece) in pieces.enumerate() {
        text.push_str(if index == 0 { "" } else { separator })?;
        text.push_str(
            piece
                .as_str()
                .ok_or_else(|| cx.expected("a string", piece))?,
        )?;
    }
    Ok(Value::String(text.finish()))
}

fn quote<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let mut quoted = cx.text_builder();
    quoted.push('"')?;
    for c in scanned(cx, args)?.chars() {
        match short_escape(c) {
            Some(escape) => quoted.push_str(escape)?,
            None => quoted.push(c)?,
        }
    }
    quoted.push('"')?;
    Ok(Value::String(quoted.finish()))
}

pub(super) fn reverse<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let mut reversed = cx.text_builder();
    (scanned(cx, args)?.chars().rev()).try_for_each(|c| reversed.push(c))?;
    Ok(Value::String(reversed.finish()))
}

/// The only argument, paid for one pass.
fn scanned<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<&'a str, Halt<'a>> {
    let [Value::String(text)] = *args else {
        return Err(cx.no_overload());
    };
    cx.charge_scan(text.len()).map(|()| text)
}

/// A text, a part to look for and the other arguments, paid for one search.
#[inline]
fn searched<'a, 'r>(
    cx: &Context<'a>,
    args: &'r [Value<'a>],
) -> Result<(&'a str, &'a str, &'r [Value<'a>]), Halt<'a>> {
    let [Value::String(text), Value::String(part), rest @ ..] = args else {
        return Err(cx.no_overload());
    };
    cx.charge_scan(text.len() + 2 * part.len())?;
    Ok((text, part, rest))
}

fn split_at<'a>(
    cx: &Context<'a>,
    text: &'a str,
    index: i64,
) -> Result<(&'a str, &'a str), Halt<'a>> {
    cx.charge_scan(text.len())?;
    let offset = byte_offset(text, index).ok_or_else(|| out_of_range(cx, index))?;
    Ok(text.split_at(offset))
}

fn byte_offset(text: &str, index: i64) -> Option<usize> {
    let offsets = text.char_indices().map(|(offset, _)| offset);
    offsets.chain([text.len()]).nth(index.try_into().ok()?)
}

fn char_index(text: &str, offset: Option<usize>) -> Value<'static> {
    let before = offset.and_then(|offset| text.get(..offset));
    before.map_or(NOT_FOUND, |before| int(before.chars().count()))
}

fn out_of_range<'a>(cx: &Context<'a>, index: i64) -> Halt<'a> {
    cx.fail(format_args!("index {index} is out of range"))
}
