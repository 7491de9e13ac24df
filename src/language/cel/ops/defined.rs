//! A call of a function that is written in CEL.

use std::cell::Cell;
use std::sync::Arc;

use super::{Eval, Frame, Node};
use crate::language::cel::defined::MAX_INPUTS;
use crate::language::cel::{Context, Definition, Evaluation, Halt, Variables};
use crate::language::object::Cursor;

pub(crate) struct Apply {
    pub(crate) definition: Arc<Definition>,
    pub(crate) args: Vec<Node>,
    /// Compiled for this call. Its variables are the arguments.
    pub(crate) body: Node,
}

impl Eval for Apply {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        let arguments = Arguments {
            nodes: &self.args,
            caller: frame,
            known: Default::default(),
        };
        let inner = Frame::new(frame.cx, &arguments, &self.definition.body.source);
        let outcome = self.body.eval(&inner);
        outcome.map_err(|halt| frame.cx.name_function(halt, &self.definition))
    }
}

/// Each is evaluated in the caller's frame, when the body first reads it.
struct Arguments<'a, 'f> {
    nodes: &'a [Node],
    caller: &'f Frame<'a, 'f>,
    known: [Cell<Option<Evaluation<'a>>>; MAX_INPUTS],
}

impl<'a> Variables<'a> for Arguments<'a, '_> {
    fn get(&self, slot: usize, _: &Context<'a>) -> Evaluation<'a> {
        let (Some(node), Some(known)) = (self.nodes.get(slot), self.known.get(slot)) else {
            return Err(Halt::Stopped);
        };
        let outcome = known.get().unwrap_or_else(|| node.eval(self.caller));
        known.set(Some(outcome));
        outcome
    }

    #[inline]
    fn object(&self) -> Option<Cursor<'a>> {
        let first = self.nodes.first()?.peek(self.caller);
        first.filter(|it| it.is_map())
    }
}
