//! What a program is compiled to: a tree of small operations, each specialised for its operands.
//!
//! Operations do not pay for themselves. A program pays for all its nodes at once when it starts,
//! and a loop for its body on each turn; only work that grows with the data is paid for here.

mod access;
mod answer;
mod arithmetic;
mod calls;
mod defined;
mod logic;
mod loops;
mod optionals;
mod relations;

pub(crate) use self::access::{Has, Index, Path, Root, Selector};
use self::answer::{Answer, Answering};
pub(crate) use self::arithmetic::{Arithmetic, Negate};
pub(crate) use self::calls::{Call, Callee, HasPrefix, ListLiteral, MapLiteral};
pub(crate) use self::defined::Apply;
pub(crate) use self::logic::{Conditional, Junction, Not};
pub(crate) use self::loops::{Bind, Collect, Count, ExistsOne, Loop, Quantifier};
pub(crate) use self::optionals::{Defaulted, HasValue, OptionalMap, Or, Unwrap};
pub(crate) use self::relations::{AmongTexts, Equals, HasKey, In, Ordered};
use super::halt::Span;
use super::{Constant, Context, Evaluation, Halt, Value, Variables};
use crate::language::object::Cursor;

type Tested<'a> = Result<bool, Halt<'a>>;
type Unwrapped<'a> = Result<Option<Value<'a>>, Halt<'a>>;

/// An operation with any result.
pub(crate) trait Eval: Send + Sync {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a>;
}

/// An operation that gives a bool.
pub(crate) trait Test: Send + Sync {
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a>;
}

/// An operation that gives an optional, which most callers unwrap without its ever being built.
pub(crate) trait Maybe: Send + Sync {
    fn maybe<'a>(&'a self, frame: &Frame<'a, '_>) -> Unwrapped<'a>;
}

pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) span: Span,
}

// A plain tag is quicker to read than one that is folded into a field.
#[repr(u8)]
pub(crate) enum Op {
    Constant(Constant),
    Path(Path),
    Defaulted(Box<Defaulted>),
    Eval(Box<dyn Eval>),
    Test(Box<dyn Answering>),
    Maybe(Box<dyn Maybe>),
}

impl Node {
    #[inline(always)]
    pub(super) fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        match &self.op {
            Op::Constant(constant) => Ok(constant.value()),
            Op::Path(path) => path.eval(frame),
            Op::Defaulted(path) => path.eval(frame),
            Op::Eval(op) => op.eval(frame),
            Op::Test(_) | Op::Maybe(_) => self.wrap(frame),
        }
    }

    #[inline(always)]
    pub(super) fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        let answer = match &self.op {
            Op::Test(op) => op.answer(frame),
            _ => self.eval_to_bool(frame),
        };
        answer.into()
    }

    #[inline]
    fn maybe<'a>(&'a self, frame: &Frame<'a, '_>) -> Unwrapped<'a> {
        match &self.op {
            Op::Path(path) if path.is_optional() => path.maybe(frame),
            Op::Maybe(op) => op.maybe(frame),
            _ => self.eval_to_optional(frame),
        }
    }

    /// The result, if it is a part of an object that can be had without evaluating anything.
    #[inline(always)]
    fn peek<'a>(&self, frame: &Frame<'a, '_>) -> Option<Cursor<'a>> {
        match &self.op {
            Op::Path(path) if !path.is_optional() => path.peek(frame),
            _ => None,
        }
    }

    /// As [`Self::peek`], for an int, which may also be a constant.
    #[inline(always)]
    fn peek_int(&self, frame: &Frame<'_, '_>) -> Option<i64> {
        match self.op {
            Op::Constant(Constant::Plain(Value::Int(int))) => Some(int),
            _ => self.peek(frame)?.item().as_i64(),
        }
    }

    /// Whether the result is an optional whatever the input.
    #[inline]
    fn is_optional(&self) -> bool {
        match &self.op {
            Op::Path(path) => path.is_optional(),
            op => matches!(op, Op::Maybe(_)),
        }
    }

    pub(super) fn constant(&self) -> Option<Value<'_>> {
        match &self.op {
            Op::Constant(constant) => Some(constant.value()),
            _ => None,
        }
    }

    #[inline(never)]
    fn wrap<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        match self.op {
            Op::Test(_) => self.test(frame).map(Value::Bool),
            _ => frame.cx.optional(self.maybe(frame)?),
        }
    }

    #[inline(never)]
    fn eval_to_bool<'a>(&'a self, frame: &Frame<'a, '_>) -> Answer<'a> {
        Answer::from(match self.eval(frame) {
            Ok(Value::Bool(bool)) => Ok(bool),
            Ok(other) => Err(self.is_not("a bool", other, frame)),
            Err(halt) => Err(halt),
        })
    }

    #[inline(never)]
    fn eval_to_optional<'a>(&'a self, frame: &Frame<'a, '_>) -> Unwrapped<'a> {
        match self.eval(frame)? {
            Value::Optional(inner) => Ok(inner.copied()),
            other => Err(self.is_not("an optional", other, frame)),
        }
    }

    #[cold]
    fn is_not<'a>(
        &self,
        wanted: &'static str,
        found: Value<'a>,
        frame: &Frame<'a, '_>,
    ) -> Halt<'a> {
        frame.blame(frame.cx.expected(wanted, found), self.span)
    }
}

/// An operation whose errors point at its text. Doing this inside the dynamic call lets a result
/// be written once, to where the caller wants it.
pub(crate) struct Placed<T>(pub(crate) T, pub(crate) Span);

impl<T: Eval> Eval for Placed<T> {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        self.0.eval(frame).map_err(|halt| frame.blame(halt, self.1))
    }
}

impl<T: Test> Test for Placed<T> {
    #[inline(always)]
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        self.0.test(frame).map_err(|halt| frame.blame(halt, self.1))
    }
}

/// What an operation can see. Each macro adds a frame, on the stack, for its variables.
pub(crate) struct Frame<'a, 'f> {
    cx: &'f Context<'a>,
    variables: &'f dyn Variables<'a>,
    object: Option<Cursor<'a>>,
    source: &'a str,
    /// An error can be a variable's value, because `cel.bind` raises it only if it is used.
    locals: [Evaluation<'a>; 2],
    outer: Option<&'f Frame<'a, 'f>>,
}

impl<'a, 'f> Frame<'a, 'f> {
    #[inline]
    pub(super) fn new(
        cx: &'f Context<'a>,
        variables: &'f impl Variables<'a>,
        source: &'a str,
    ) -> Self {
        Self {
            cx,
            variables,
            object: variables.object(),
            source,
            locals: [Ok(Value::Null); 2],
            outer: None,
        }
    }

    #[inline]
    fn inner(&'f self, first: Evaluation<'a>) -> Self {
        Self {
            locals: [first, Ok(Value::Null)],
            outer: Some(self),
            ..*self
        }
    }

    #[inline]
    fn local(&self, frames_out: usize, is_second: bool) -> &Evaluation<'a> {
        let frame = match frames_out {
            0 => self,
            _ => self.enclosing(frames_out),
        };
        let [first, second] = &frame.locals;
        if is_second { second } else { first }
    }

    #[inline(never)]
    fn enclosing(&self, frames_out: usize) -> &Self {
        (0..frames_out).fold(self, |frame, _| frame.outer.unwrap_or(frame))
    }

    #[cold]
    fn blame(&self, halt: Halt<'a>, span: Span) -> Halt<'a> {
        self.cx.place(halt, self.source, span)
    }
}
