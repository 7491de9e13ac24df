//! The methods of optionals.

use super::{Eval, Frame, Maybe, Node, Test, Tested, Unwrapped};
use crate::cel::Outcome;

pub(crate) struct HasValue(pub(crate) Node);

impl Test for HasValue {
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        Ok(self.0.maybe(frame)?.is_some())
    }
}

/// `orValue`, or with no fallback, `value`.
pub(crate) struct OrValue {
    pub(crate) optional: Node,
    pub(crate) fallback: Option<Node>,
}

impl Eval for OrValue {
    #[inline]
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Outcome<'a> {
        match (self.optional.maybe(frame)?, &self.fallback) {
            (Some(value), _) => Ok(value),
            (None, Some(fallback)) => fallback.eval(frame),
            (None, None) => Err(frame.cx.error("the optional has no value")),
        }
    }
}

pub(crate) struct Or {
    pub(crate) optional: Node,
    pub(crate) fallback: Node,
}

impl Maybe for Or {
    fn maybe<'a>(&'a self, frame: &Frame<'a, '_>) -> Unwrapped<'a> {
        match self.optional.maybe(frame)? {
            None => self.fallback.maybe(frame),
            some => Ok(some),
        }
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
        match self.is_flat {
            true => self.body.maybe(&inner),
            false => self.body.eval(&inner).map(Some),
        }
    }
}
