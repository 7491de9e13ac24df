//! The named functions: CEL's own, those of Kubernetes and cel-go, and celpack's helpers.
//!
//! Each module is a table of functions, followed by their code. Where the specification and the
//! API server disagree, the server wins.

#[cfg(test)]
mod conformance;
mod conversions;
mod cron;
mod encoding;
mod extension;
mod formats;
mod go;
mod lenient;
mod lists;
mod math;
mod net;
mod objects;
mod optionals;
mod patterns;
mod printf;
mod quantities;
mod re2;
mod scheduling;
mod selectors;
mod strings;
mod time;
mod urls;
mod versions;

use std::sync::LazyLock;

use foldhash::HashMap;

pub(crate) use self::conversions::to_text;
pub(crate) use self::extension::Extension;
pub(crate) use self::selectors::Selector;
use super::function::{Function, Style};
use super::{Context, Evaluation, Halt, Value};

static TABLES: &[&[Function]] = &[
    conversions::FUNCTIONS,
    cron::FUNCTIONS,
    encoding::FUNCTIONS,
    extension::FUNCTIONS,
    formats::FUNCTIONS,
    lenient::FUNCTIONS,
    lists::FUNCTIONS,
    math::FUNCTIONS,
    net::FUNCTIONS,
    objects::FUNCTIONS,
    optionals::FUNCTIONS,
    patterns::FUNCTIONS,
    printf::FUNCTIONS,
    quantities::FUNCTIONS,
    scheduling::FUNCTIONS,
    strings::FUNCTIONS,
    time::FUNCTIONS,
    urls::FUNCTIONS,
    versions::FUNCTIONS,
];

pub(crate) fn functions() -> impl Iterator<Item = &'static Function> {
    TABLES.iter().copied().flatten()
}

pub(crate) fn find(name: &str, style: Style) -> Option<&'static Function> {
    static INDEX: LazyLock<HashMap<(&str, Style), &Function>> = LazyLock::new(|| {
        functions()
            .map(|function| ((function.name, function.style), function))
            .collect()
    });
    INDEX.get(&(name, style)).copied()
}

/// What the functions share.
impl<'a> Context<'a> {
    /// Pays for a simple loop over some bytes, such as a search for a substring.
    #[inline]
    fn charge_scan(&self, bytes: usize) -> Result<(), Halt<'a>> {
        self.charge(1 + bytes as u64 / 4)
    }

    /// Pays for `per_byte` units of work on each byte of `text`, and a little to begin.
    #[inline]
    fn charge_parse(&self, text: &str, per_byte: u64) -> Result<(), Halt<'a>> {
        self.charge(per_byte * (text.len() as u64 + 4))
    }

    /// The argument of a function that takes one string, paid for as by [`Self::charge_parse`].
    #[inline]
    fn text_to_parse(&self, args: &[Value<'a>], per_byte: u64) -> Result<&'a str, Halt<'a>> {
        let [Value::String(text)] = *args else {
            return Err(self.no_overload());
        };
        self.charge_parse(text, per_byte).map(|()| text)
    }

    /// A copy of `text` in the arena.
    fn string(&self, text: &str) -> Evaluation<'a> {
        self.concat(&[text]).map(Value::String)
    }

    fn extension(&self, extension: Extension<'a>) -> Evaluation<'a> {
        self.alloc(extension).map(Value::Extension)
    }

    /// The error for text that does not parse as `what`, such as "an int".
    ///
    /// The text is quoted whole and unescaped, so that redaction can recognise a secret in it.
    #[cold]
    fn invalid(&self, text: &str, what: &str) -> Halt<'a> {
        self.fail(format_args!("'{text}' is not {what}"))
    }

    #[cold]
    fn overflow(&self) -> Halt<'a> {
        self.error("overflow: the result is out of range")
    }
}

/// The signatures of a function of one argument that always gives `$result`.
macro_rules! from {
    ($($param:expr),+ => $result:expr) => { &[$(signature(&[$param], $result)),+] };
}
use from;

/// A count or an index as a value.
fn int(count: usize) -> Value<'static> {
    Value::Int(count as i64)
}

/// The optional last argument of `split`, `replace` and `findAll`. A negative one is no limit.
fn limit<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<usize, Halt<'a>> {
    match *args {
        [] => Ok(usize::MAX),
        [Value::Int(limit)] => Ok(limit.try_into().unwrap_or(usize::MAX)),
        _ => Err(cx.no_overload()),
    }
}
