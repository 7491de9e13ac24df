//! `!`, `&&`, `||` and `?:`.

use super::{Eval, Frame, Node, Test, Tested};
use crate::language::cel::{Evaluation, Halt};

pub(crate) struct Not(pub(crate) Node);

impl Test for Not {
    #[inline(always)]
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        Ok(!self.0.test(frame)?)
    }
}

/// `||` if `decisive` is true, and `&&` if it is false.
pub(crate) struct Junction {
    pub(crate) terms: Vec<Node>,
    pub(crate) decisive: bool,
}

impl Test for Junction {
    #[inline(always)]
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        decide(
            self.decisive,
            self.terms.iter().map(|term| term.test(frame)),
        )
    }
}

/// Looks for a `decisive` answer. Errors before it do not count, so the order of terms never
/// matters; but running out of cost, or a stop by the host, ends the search.
#[inline(always)]
pub(super) fn decide<'a>(decisive: bool, answers: impl Iterator<Item = Tested<'a>>) -> Tested<'a> {
    let mut first_error = None;
    for answer in answers {
        match answer {
            Ok(answer) if answer == decisive => return Ok(decisive),
            Ok(_) => {}
            Err(Halt::Error(error)) => first_error = first_error.or(Some(error)),
            Err(halt) => return Err(halt),
        }
    }
    first_error.map_or(Ok(!decisive), |error| Err(Halt::Error(error)))
}

pub(crate) struct Conditional {
    pub(crate) condition: Node,
    pub(crate) then: Node,
    pub(crate) otherwise: Node,
}

impl Eval for Conditional {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        if self.condition.test(frame)? {
            self.then.eval(frame)
        } else {
            self.otherwise.eval(frame)
        }
    }
}
