//! Semantic versions.

use semver::Version;

use super::extension::{Extension, SEMVER};
use super::from;
use crate::language::cel::function::Type::{Bool, Int, String};
use crate::language::cel::function::{Function, signature};
use crate::language::cel::{Context, Evaluation, Halt, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::global("semver", &[signature(&[String], SEMVER), signature(&[String, Bool], SEMVER)], semver),
    Function::global("isSemver", &[signature(&[String], Bool), signature(&[String, Bool], Bool)], is_semver),
    Function::receiver("major", from!(SEMVER => Int), |cx, args| part(cx, args, |version| version.major)),
    Function::receiver("minor", from!(SEMVER => Int), |cx, args| part(cx, args, |version| version.minor)),
    Function::receiver("patch", from!(SEMVER => Int), |cx, args| part(cx, args, |version| version.patch)),
];

const PARSE_COST: u64 = 2;

pub(super) fn parse<'a>(cx: &Context<'a>, text: &str) -> Result<Version, Halt<'a>> {
    cx.charge_parse(text, PARSE_COST)?;
    strict(text).ok_or_else(|| cx.invalid(text, "a version such as 1.2.3"))
}

fn semver<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let text = written(cx, args)?;
    parse(cx, text)?;
    let precedence = text.split_once('+').map_or(text, |(before, _)| before);
    cx.extension(Extension::Semver(precedence))
}

fn is_semver<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let text = written(cx, args)?;
    cx.charge_parse(text, PARSE_COST)?;
    Ok(Value::Bool(strict(text).is_some()))
}

fn part<'a>(cx: &Context<'a>, args: &[Value<'a>], get: fn(Version) -> u64) -> Evaluation<'a> {
    match args {
        [Value::Extension(Extension::Semver(text))] => Ok(Value::Int(get(parse(cx, text)?) as i64)),
        _ => Err(cx.no_overload()),
    }
}

/// The server also needs the numbers of a pre-release to fit 64 bits.
fn strict(text: &str) -> Option<Version> {
    let fits =
        |part: &str| !part.bytes().all(|b| b.is_ascii_digit()) || part.parse::<u64>().is_ok();
    let version = Version::parse(text).ok()?;
    (version.pre.is_empty() || version.pre.split('.').all(fits)).then_some(version)
}

/// The text of the version, normalised if the second argument asks for that.
fn written<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<&'a str, Halt<'a>> {
    match *args {
        [Value::String(text)] | [Value::String(text), Value::Bool(false)] => Ok(text),
        [Value::String(text), Value::Bool(true)] => normalized(cx, text),
        _ => Err(cx.no_overload()),
    }
}

/// Drops a leading `v` and leading zeros, and fills in a missing minor or patch number.
fn normalized<'a>(cx: &Context<'a>, text: &str) -> Result<&'a str, Halt<'a>> {
    cx.charge_parse(text, 1)?;
    let mut parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.');
    let mut next = || {
        let part = parts.next().unwrap_or("0");
        let digits = part.trim_start_matches('0');
        match part.len() {
            0 | 1 => ("", part),
            _ if digits.starts_with(|c: char| c.is_ascii_digit()) => ("", digits),
            _ => ("0", digits),
        }
    };
    let (major, minor, patch) = (next(), next(), next());
    cx.concat(&[
        major.0, major.1, ".", minor.0, minor.1, ".", patch.0, patch.1,
    ])
}
