//! `matches`, `find`, `findAll`, `captures` and `capturesAll`.

use std::ops::Range;

use super::limit;
use super::re2::{Groups, Invalid, Regex};
use super::strings::{SPLITS, TESTS};
use crate::language::cel::function::Type::{Int, List, String};
use crate::language::cel::function::{Function, Prepared, signature};
use crate::language::cel::{Context, Evaluation, Halt, ListBuilder, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::global("matches", TESTS, run::<Matches>).prepared_by(prepare::<Matches>),
    Function::receiver("matches", TESTS, run::<Matches>).prepared_by(prepare::<Matches>),
    Function::receiver("find", &[signature(&[String, String], String)], run::<Find>).prepared_by(prepare::<Find>),
    Function::receiver("findAll", SPLITS, run::<FindAll>).prepared_by(prepare::<FindAll>),
    Function::receiver("captures", &[signature(&[String, String], List(&String))], run::<Captures>).prepared_by(prepare::<Captures>),
    Function::receiver("capturesAll", &[
        signature(&[String, String], List(&List(&String))),
        signature(&[String, String, Int], List(&List(&String))),
    ], run::<CapturesAll>).prepared_by(prepare::<CapturesAll>),
];

/// What a literal pattern pays at load for the DFA that its first search builds.
const DFA_COST: u64 = 200_000;
/// Once this little of an expression's load budget is left, its patterns do without a DFA.
const DFA_RESERVE: u64 = 5_000_000;

trait Search {
    const GROUPS: Groups = Groups::Ignored;

    /// `rest` is the arguments after the pattern.
    fn search<'a>(
        cx: &Context<'a>,
        regex: &Regex,
        text: &'a str,
        rest: &[Value<'a>],
    ) -> Evaluation<'a>;
}

struct Matches;

impl Search for Matches {
    #[inline]
    fn search<'a>(
        cx: &Context<'a>,
        regex: &Regex,
        text: &'a str,
        _: &[Value<'a>],
    ) -> Evaluation<'a> {
        regex
            .is_match(text, |cost| cx.charge(cost as u64))
            .map(Value::Bool)
    }
}

struct Find;

impl Search for Find {
    fn search<'a>(
        cx: &Context<'a>,
        regex: &Regex,
        text: &'a str,
        _: &[Value<'a>],
    ) -> Evaluation<'a> {
        let found = regex.find(text, 0, |cost| cx.charge(cost as u64))?;
        Ok(part(text, found))
    }
}

struct FindAll;

impl Search for FindAll {
    fn search<'a>(
        cx: &Context<'a>,
        regex: &Regex,
        text: &'a str,
        rest: &[Value<'a>],
    ) -> Evaluation<'a> {
        all_matches(cx, text, limit(cx, rest)?, |from| {
            let found = regex.find(text, from, |cost| cx.charge(cost as u64))?;
            Ok(found.map(|found| (found.clone(), part(text, Some(found)))))
        })
    }
}

struct Captures;

impl Search for Captures {
    const GROUPS: Groups = Groups::Captured;

    fn search<'a>(
        cx: &Context<'a>,
        regex: &Regex,
        text: &'a str,
        _: &[Value<'a>],
    ) -> Evaluation<'a> {
        match captures(cx, regex, text, 0)? {
            Some((_, groups)) => Ok(groups),
            None => cx.list([]),
        }
    }
}

struct CapturesAll;

impl Search for CapturesAll {
    const GROUPS: Groups = Groups::Captured;

    fn search<'a>(
        cx: &Context<'a>,
        regex: &Regex,
        text: &'a str,
        rest: &[Value<'a>],
    ) -> Evaluation<'a> {
        all_matches(cx, text, limit(cx, rest)?, |from| {
            captures(cx, regex, text, from)
        })
    }
}

/// Where the next match is, and the value that stands for it.
type Found<'a> = Result<Option<(Range<usize>, Value<'a>)>, Halt<'a>>;

fn captures<'a>(cx: &Context<'a>, regex: &Regex, text: &'a str, from: usize) -> Found<'a> {
    let groups = regex.captures(text, from, |cost| cx.charge(cost as u64))?;
    let Some(found) = groups.first().cloned().flatten() else {
        return Ok(None);
    };
    let groups = cx.list(groups.into_iter().map(|group| part(text, group)))?;
    Ok(Some((found, groups)))
}

fn all_matches<'a>(
    cx: &Context<'a>,
    text: &str,
    mut wanted: usize,
    next: impl Fn(usize) -> Found<'a>,
) -> Evaluation<'a> {
    let mut matches = ListBuilder::new(cx);
    let (mut from, mut last_end) = (0, None);
    while wanted > 0
        && from <= text.len()
        && let Some((found, value)) = next(from)?
    {
        // An empty match that touches the one before it does not count.
        if last_end != Some(found.end) {
            matches.push(value)?;
            wanted -= 1;
        }
        last_end = Some(found.end);
        from = if found.is_empty() {
            text.ceil_char_boundary(found.end + 1).max(found.end + 1)
        } else {
            found.end
        };
    }
    matches.finish()
}

/// What matched, or `''`.
fn part(text: &str, found: Option<Range<usize>>) -> Value<'_> {
    Value::String(found.and_then(|found| text.get(found)).unwrap_or_default())
}

/// Searches with a pattern that was not known at load.
fn run<'a, S: Search>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let [Value::String(text), Value::String(pattern), rest @ ..] = args else {
        return Err(cx.no_overload());
    };
    S::search(
        cx,
        &compile(cx, pattern, S::GROUPS)?.without_dfa(),
        text,
        rest,
    )
}

fn prepare<'a, S: Search>(
    cx: &Context<'a>,
    args: &[Option<Value<'a>>],
) -> Result<Option<Prepared>, Halt<'a>> {
    let [_, Some(Value::String(pattern)), ..] = *args else {
        return Ok(None);
    };
    let mut regex = compile(cx, pattern, S::GROUPS)?;
    if cx.remaining().cost > DFA_RESERVE {
        cx.charge(DFA_COST)?
    } else {
        regex = regex.without_dfa()
    }
    cx.reserve(regex.bytes())?;
    Ok(Some(Box::new(move |cx, args| match args {
        [Value::String(text), _, rest @ ..] => S::search(cx, &regex, text, rest),
        _ => Err(cx.no_overload()),
    })))
}

fn compile<'a>(cx: &Context<'a>, pattern: &str, groups: Groups) -> Result<Regex, Halt<'a>> {
    // The work is known only afterwards, but the limits on a pattern keep it to milliseconds.
    let mut cost = 0;
    let regex = Regex::new(pattern, groups, &mut cost);
    cx.charge(cost as u64)?;
    regex.map_err(|why: Invalid| cx.fail(format_args!("invalid regex: {why}")))
}
