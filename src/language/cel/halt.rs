//! How an evaluation ends without a value.
//!
//! `||` and `exists` swallow errors all the time, so an error is a few words in the arena, and
//! becomes text only if it is reported.

use std::fmt;
use std::ops::Range;

use super::{Context, Definition, Issue, Value};
use crate::Error;
use crate::base::redact::Redactor;

pub(crate) type Evaluation<'a> = Result<Value<'a>, Halt<'a>>;

/// Its text may quote cluster data in full: redact it, then cut it.
#[derive(Clone, Copy)]
pub(crate) enum Halt<'a> {
    /// An ordinary error. Only this can be absorbed by `||`, `&&`, `exists` and `all`.
    Error(&'a Fault<'a>),
    Exhausted(Budget),
    /// A variable could not be given. The host knows why.
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)] // So that a `Halt` is two whole words.
pub(crate) enum Budget {
    Cost,
    Memory,
    Depth,
}

#[derive(Clone, Copy)]
pub(crate) struct Fault<'a> {
    cause: Cause<'a>,
    /// The whole expression, and the part of it that failed.
    place: Option<(&'a str, Span)>,
    /// The function whose body that expression is.
    function: Option<&'a Definition>,
}

#[derive(Clone, Copy)]
pub(super) enum Cause<'a> {
    Text(&'a str),
    NoSuchKey(Value<'a>),
    NoSuchIndex {
        index: Value<'a>,
        len: usize,
    },
    Expected {
        wanted: &'static str,
        found: Value<'a>,
    },
    /// The evaluator fills in the call.
    NoOverload,
    NoOverloadOf {
        name: &'static str,
        args: &'a [Value<'a>],
    },
}

/// A `Range` that is `Copy`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    start: usize,
    end: usize,
}

impl From<&Range<usize>> for Span {
    fn from(&Range { start, end }: &Range<usize>) -> Self {
        Self { start, end }
    }
}

impl<'a> Context<'a> {
    #[cold]
    pub(crate) fn error(&self, message: &'a str) -> Halt<'a> {
        self.fault(Cause::Text(message))
    }

    /// An error whose message is formatted now.
    #[cold]
    pub(crate) fn fail(&self, message: fmt::Arguments<'_>) -> Halt<'a> {
        self.format(message)
            .map_or_else(|halt| halt, |message| self.error(message))
    }

    /// The error of a function that does not take arguments of these types.
    #[cold]
    pub(crate) fn no_overload(&self) -> Halt<'a> {
        self.fault(Cause::NoOverload)
    }

    /// The error for a value of the wrong type. `wanted` is such as "a bool".
    #[cold]
    pub(crate) fn expected(&self, wanted: &'static str, found: Value<'a>) -> Halt<'a> {
        self.fault(Cause::Expected { wanted, found })
    }

    #[cold]
    pub(super) fn fault(&self, cause: Cause<'a>) -> Halt<'a> {
        self.raise(Fault {
            cause,
            place: None,
            function: None,
        })
    }

    /// Says where an error arose, unless that is known.
    #[cold]
    pub(super) fn place(&self, halt: Halt<'a>, source: &'a str, span: Span) -> Halt<'a> {
        match halt {
            Halt::Error(fault @ Fault { place: None, .. }) => self.raise(Fault {
                place: Some((source, span)),
                ..*fault
            }),
            _ => halt,
        }
    }

    /// Adds `function` to an error that arose in its body, and not in one of its arguments.
    #[cold]
    pub(super) fn name_function(&self, halt: Halt<'a>, function: &'a Definition) -> Halt<'a> {
        let is_inside = |(source, _): (&str, Span)| std::ptr::eq(source, &*function.body.source);
        match halt {
            Halt::Error(fault) if fault.place.is_some_and(is_inside) => self.raise(Fault {
                function: Some(function),
                ..*fault
            }),
            _ => halt,
        }
    }

    /// Adds the call to an error from [`Self::no_overload`].
    #[cold]
    pub(super) fn name_call(
        &self,
        halt: Halt<'a>,
        name: &'static str,
        args: &[Value<'a>],
    ) -> Halt<'a> {
        let Halt::Error(Fault {
            cause: Cause::NoOverload,
            ..
        }) = halt
        else {
            return halt;
        };
        if let Err(halt) = self.reserve(size_of_val(args)) {
            return halt;
        }
        let args = self.bump().alloc_slice_copy(args);
        self.fault(Cause::NoOverloadOf { name, args })
    }

    fn raise(&self, fault: Fault<'a>) -> Halt<'a> {
        self.alloc(fault).map_or_else(|halt| halt, Halt::Error)
    }
}

impl Fault<'_> {
    /// What went wrong, without where.
    pub(crate) fn cause(&self) -> String {
        self.cause.to_string()
    }
}

impl Halt<'_> {
    /// A redacted error that underlines the part of the expression that failed.
    #[cold]
    pub(super) fn to_error(self) -> Error {
        const MESSAGE_BYTES: usize = 1024;

        let redacted = |message: String| Redactor::base().redact_within(&message, MESSAGE_BYTES);
        match self {
            Self::Error(&Fault {
                cause,
                place: Some((source, span)),
                ..
            }) => {
                let hint = matches!(cause, Cause::NoSuchKey(_))
                    .then(|| "for a field that may be absent, use `has(a.b)` or `a.?b`".to_owned());
                let issue = Issue::new(span.start..span.end, redacted(cause.to_string()));
                issue.with_hint(hint).into_error(source)
            }
            _ => Error::invalid(redacted(self.to_string())),
        }
    }
}

/// One line: the cause, and the part of the expression that failed if that is short.
impl fmt::Display for Fault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const QUOTED_BYTES: usize = 120;

        self.cause.fmt(f)?;
        if let Some((source, span)) = self.place
            && let Some(text) = source.get(span.start..span.end)
            && text.len() <= QUOTED_BYTES
            && !text.contains('\n')
        {
            write!(f, ", in `{text}`")?;
        }
        if let Some(function) = self.function {
            write!(f, ", within {function}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Halt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exhausted(Budget::Cost) => "the evaluation is over its cost limit",
            Self::Exhausted(Budget::Memory) => "the evaluation is over its memory limit",
            Self::Exhausted(Budget::Depth) => "the evaluation nests too deeply",
            Self::Stopped => "the evaluation was stopped",
            Self::Error(fault) => return fault.fmt(f),
        })
    }
}

impl fmt::Debug for Halt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Cause<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = |key| match key {
            Value::String(text) => text.to_owned(),
            Value::Bool(bool) => bool.to_string(),
            Value::Int(int) => int.to_string(),
            Value::Uint(uint) => uint.to_string(),
            Value::Double(double) => format!("{double:?}"),
            other => format!("a {}", other.type_name()),
        };
        match *self {
            Self::Text(text) => f.write_str(text),
            Self::NoSuchKey(missing) => write!(f, "no such key: {}", key(missing)),
            Self::NoSuchIndex { index, len } => {
                write!(
                    f,
                    "index {} is out of range for a list of {len}",
                    key(index)
                )
            }
            Self::Expected { wanted, found } => {
                write!(f, "expected {wanted}, found {}", found.type_name())
            }
            Self::NoOverload => f.write_str("no such overload"),
            Self::NoOverloadOf { name, args } => {
                let types: Vec<_> = args.iter().map(|arg| arg.type_name()).collect();
                write!(f, "no such overload: `{name}` on ({})", types.join(", "))
            }
        }
    }
}
