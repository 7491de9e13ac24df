//! Why some data is not an object. No message quotes the data, which may be secret.

use std::fmt;

use super::{MAX_BYTES, MAX_DEPTH, MAX_VALUES};
use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Problem {
    /// The input ended within a value.
    Incomplete,
    ExpectedValue,
    ExpectedKey,
    ExpectedColon,
    ExpectedComma,
    BadEscape,
    BadNumber,
    ControlCharacter,
    NotUtf8,
    TrailingText,
    TooDeep,
    TooLarge,
    NotAMap,
    NoApiVersion,
    NoKind,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Incomplete => "the JSON ends too soon",
            Self::ExpectedValue => "expected a JSON value",
            Self::ExpectedKey => "expected a key in double quotes",
            Self::ExpectedColon => "expected `:` after a key",
            Self::ExpectedComma => "expected `,` or a closing bracket",
            Self::BadEscape => "invalid escape in a string",
            Self::BadNumber => "invalid or out-of-range number",
            Self::ControlCharacter => "unescaped control character in a string",
            Self::NotUtf8 => "invalid UTF-8",
            Self::TrailingText => "unexpected text after the object",
            Self::NotAMap => "expected a Kubernetes object, which is a map",
            Self::NoApiVersion => "the object has no `apiVersion`",
            Self::NoKind => "the object has no `kind`",
            Self::TooDeep => return write!(f, "the object nests more than {MAX_DEPTH} deep"),
            Self::TooLarge => {
                let mebibytes = MAX_BYTES >> 20;
                return write!(
                    f,
                    "the object is larger than {mebibytes} MiB or {MAX_VALUES} values"
                );
            }
        })
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::invalid(problem.to_string())
    }
}
