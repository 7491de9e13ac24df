//! The methods of optionals.

use super::{Eval, Frame, Maybe, Node, Path, Test, Tested, Unwrapped};
use crate::language::cel::{Constant, Evaluation, Value};

pub(crate) struct HasValue(pub(crate) Node);

impl Test for HasValue {
    #[inline(always)]
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        Ok(self.0.maybe(frame)?.is_some())
    }
}

pub(crate) struct Unwrap(pub(crate) Node);

impl Eval for Unwrap {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        (self.0.maybe(frame)?).ok_or_else(|| frame.cx.error("the optional has no value"))
    }
}

/// `orValue` if it `unwraps`, and otherwise `or`. As on the API server, an operand that is not an
/// optional is its own result.
pub(crate) struct Or {
    pub(crate) operand: Node,
    pub(crate) fallback: Node,
    pub(crate) unwraps: bool,
}

impl Eval for Or {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        if self.unwraps && self.operand.is_optional() {
            return match self.operand.maybe(frame)? {
                Some(value) => Ok(value),
                None => self.fallback.eval(frame),
            };
        }
        match self.operand.eval(frame)? {
            Value::Optional(None) => self.fallback.eval(frame),
            Value::Optional(Some(value)) if self.unwraps => Ok(*value),
            other => Ok(other),
        }
    }
}

/// `a.?b.orValue(constant)`, which is how most rules read a field.
pub(crate) struct Defaulted {
    pub(crate) path: Path,
    pub(crate) default: Constant,
}

impl Defaulted {
    pub(super) fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        self.path.follow(
            frame,
            |found| Ok(found.map_or_else(|| self.default.value(), Value::from)),
            |root| self.eval_from(root, frame),
        )
    }

    /// Whether the value is a string, and one that `accepts`.
    #[inline(always)]
    pub(super) fn is_text<'a>(
        &'a self,
        frame: &Frame<'a, '_>,
        accepts: impl Fn(&[u8]) -> bool,
    ) -> Tested<'a> {
        let is_accepted =
            |value: Value<'_>| value.as_str().is_some_and(|text| accepts(text.as_bytes()));
        self.path.follow(
            frame,
            |found| match found {
                Some(found) => Ok(found.text().is_some_and(&accepts)),
                None => Ok(is_accepted(self.default.value())),
            },
            |root| self.eval_from(root, frame).map(is_accepted),
        )
    }

    #[inline(never)]
    fn eval_from<'a>(&'a self, root: &Evaluation<'a>, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        let found = self.path.walk(root, frame, &mut false)?;
        Ok(found.unwrap_or_else(|| self.default.value()))
    }
}

/// `optMap` and `optFlatMap`.
pub(crate) struct OptionalMap {
    pub(crate) optional: Node,
    pub(crate) body: Node,
    pub(crate) is_flat: bool,
}

impl Maybe for OptionalMap {
    fn maybe<'a>(&'a self, frame: &Frame<'a, '_>) -> Unwrapped<'a> {
        let Some(value) = self.optional.maybe(frame)? else {
            return Ok(None);
        };
        let inner = frame.inner(Ok(value));
        if self.is_flat {
            self.body.maybe(&inner)
        } else {
            self.body.eval(&inner).map(Some)
        }
    }
}
