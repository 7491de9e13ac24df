//! The named functions.

mod optionals;

use std::sync::LazyLock;

use foldhash::HashMap;

use super::function::{Function, Style};
use super::{Context, Halt, Value};
use crate::quantity::Quantity;

static TABLES: &[&[Function]] = &[optionals::FUNCTIONS];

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

/// The text of a bool, an integer, a timestamp, a duration or an extension.
pub(crate) fn to_text<'a>(cx: &Context<'a>, value: Value<'a>) -> Result<&'a str, Halt<'a>> {
    match value {
        Value::Bool(bool) => cx.format(format_args!("{bool}")),
        Value::Int(int) => cx.format(format_args!("{int}")),
        Value::Uint(uint) => cx.format(format_args!("{uint}")),
        _ => Err(cx.no_overload()),
    }
}

/// A value of one of the libraries' own types.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extension<'a> {
    Quantity(Quantity),
    Url(&'a str),
}

impl Extension<'_> {
    /// The types that an expression can name.
    pub(crate) const TYPE_NAMES: &'static [&'static str] = &[];

    pub(crate) fn type_name(&self) -> &'static str {
        match self {
            Self::Quantity(_) => "kubernetes.Quantity",
            Self::Url(_) => "kubernetes.URL",
        }
    }

    /// The bytes of text that it borrows, which `==` may compare.
    pub(crate) fn text_len(&self) -> usize {
        match self {
            Self::Quantity(_) => 0,
            Self::Url(text) => text.len(),
        }
    }

    /// The same value, if it borrows nothing, so that a program can keep it as a constant.
    pub(crate) fn detach(&self) -> Option<Extension<'static>> {
        match *self {
            Self::Quantity(quantity) => Some(Extension::Quantity(quantity)),
            Self::Url(_) => None,
        }
    }
}
