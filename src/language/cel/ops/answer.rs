//! A condition's result, in a form that a dynamic call returns in registers.
//!
//! A `Result<bool, Halt>` goes through memory, where its bool is written as a byte and read back
//! as a word. The processor stalls on that for longer than most tests take.

use super::{Frame, Test, Tested};
use crate::language::cel::Halt;
use crate::language::cel::halt::{Budget, Fault};

pub(crate) enum Answer<'a> {
    No,
    Yes,
    Error(&'a Fault<'a>),
    Exhausted(Budget),
    Stopped,
}

/// A [`Test`] behind a pointer.
pub(crate) trait Answering: Send + Sync {
    fn answer<'a>(&'a self, frame: &Frame<'a, '_>) -> Answer<'a>;
}

impl<T: Test> Answering for T {
    fn answer<'a>(&'a self, frame: &Frame<'a, '_>) -> Answer<'a> {
        self.test(frame).into()
    }
}

impl<'a> From<Tested<'a>> for Answer<'a> {
    #[inline(always)]
    fn from(tested: Tested<'a>) -> Self {
        match tested {
            Ok(false) => Answer::No,
            Ok(true) => Answer::Yes,
            Err(Halt::Error(fault)) => Answer::Error(fault),
            Err(Halt::Exhausted(budget)) => Answer::Exhausted(budget),
            Err(Halt::Stopped) => Answer::Stopped,
        }
    }
}

impl<'a> From<Answer<'a>> for Tested<'a> {
    #[inline(always)]
    fn from(answer: Answer<'a>) -> Self {
        match answer {
            Answer::No => Ok(false),
            Answer::Yes => Ok(true),
            Answer::Error(fault) => Err(Halt::Error(fault)),
            Answer::Exhausted(budget) => Err(Halt::Exhausted(budget)),
            Answer::Stopped => Err(Halt::Stopped),
        }
    }
}
