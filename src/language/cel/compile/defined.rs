//! Expands a call of a function that is written in CEL.

use std::sync::Arc;

use super::{Compiler, Emitted, eval};
use crate::language::cel::ast::Expr;
use crate::language::cel::ops::{self, Node};
use crate::language::cel::{Arena, Constant, Context, Definition, Issue};

/// Setting up the arguments.
const CALL_COST: u64 = 2;

impl<'e> Compiler<'e> {
    pub(super) fn apply(
        &mut self,
        definition: &Arc<Definition>,
        args: &'e [Expr],
        whole: &Expr,
    ) -> Emitted {
        let args = self.nodes(args)?;
        let inputs: Vec<_> = definition.inputs.iter().map(String::as_str).collect();
        let mut inner = Compiler {
            source: &definition.body.source,
            variables: &inputs,
            arguments: &args,
            locals: Vec::new(),
            cost: self.cost + CALL_COST,
            folding: self.folding,
            preparing: self.preparing,
        };
        // The body has compiled alone, so only a constant argument can be at fault.
        let body = inner.node(&definition.body.root).map_err(|issue| {
            let message = format!("{}, within {definition}", issue.message);
            Issue::new(whole.span.clone(), message)
        })?;
        (self.cost, self.folding, self.preparing) = (inner.cost, inner.folding, inner.preparing);
        Ok(eval(ops::Apply {
            definition: Arc::clone(definition),
            args,
            body,
        }))
    }

    /// A copy of the argument in `slot`, if it is constant. With it, a regex that is passed to a
    /// function is still compiled at load.
    pub(super) fn constant_argument(&mut self, slot: usize) -> Option<Constant> {
        let value = self.arguments.get(slot).and_then(Node::constant)?;
        let arena = Arena::default();
        let cx = Context::new(&arena, &self.folding);
        // A body may use a large constant many times, and this pays for its size.
        let copy = cx.to_json(value).ok();
        let copy = copy.and_then(|_| Constant::capture(value, &cx));
        self.folding = cx.remaining();
        copy
    }
}
