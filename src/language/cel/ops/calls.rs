//! Calls to the library, and list and map literals.

use super::{Eval, Frame, Node, Test, Tested, Unwrapped};
use crate::language::cel::function::{Prepared, Run};
use crate::language::cel::halt::Span;
use crate::language::cel::{Evaluation, ListBuilder, Value};

pub(crate) struct Call {
    pub(crate) name: &'static str,
    pub(crate) callee: Callee,
    pub(crate) args: Vec<Node>,
    pub(crate) span: Span,
}

pub(crate) enum Callee {
    Plain(Run),
    Prepared(Prepared),
}

impl Eval for Call {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        match &*self.args {
            [a] => self.run(frame, &[a.eval(frame)?]),
            [a, b] => self.run(frame, &[a.eval(frame)?, b.eval(frame)?]),
            _ => self.eval_many(frame),
        }
    }
}

impl Call {
    #[inline(never)]
    fn eval_many<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        let mut few = [Value::Null; 4];
        let mut many;
        let values = match few.get_mut(..self.args.len()) {
            Some(few) => few,
            None => {
                many = vec![Value::Null; self.args.len()];
                &mut *many
            }
        };
        for (value, arg) in values.iter_mut().zip(&self.args) {
            *value = arg.eval(frame)?;
        }
        self.run(frame, values)
    }

    #[inline(always)]
    fn run<'a>(&self, frame: &Frame<'a, '_>, args: &[Value<'a>]) -> Evaluation<'a> {
        let mut outcome = match &self.callee {
            Callee::Plain(run) => run(frame.cx, args),
            Callee::Prepared(run) => run(frame.cx, args),
        };
        if let Err(halt) = &mut outcome {
            *halt = frame.blame(frame.cx.name_call(*halt, self.name, args), self.span);
        }
        outcome
    }
}

/// `a.b.startsWith('literal')`.
pub(crate) struct HasPrefix {
    pub(crate) prefix: Box<[u8]>,
    pub(crate) call: Call,
}

impl Test for HasPrefix {
    #[inline(always)]
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        let text = || self.call.args.first()?.peek(frame)?.text();
        match text() {
            Some(text) => Ok(text.starts_with(&self.prefix)),
            None => Ok(matches!(self.call.eval(frame)?, Value::Bool(true))),
        }
    }
}

/// Each value says whether it was marked with `?`.
pub(crate) struct ListLiteral(pub(crate) Vec<(Node, bool)>);

impl Eval for ListLiteral {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        let mut list = ListBuilder::with_capacity(frame.cx, self.0.len())?;
        for element in &self.0 {
            if let Some(value) = eval_element(element, frame)? {
                list.push(value)?;
            }
        }
        list.finish()
    }
}

pub(crate) struct MapLiteral(pub(crate) Vec<(Node, (Node, bool))>);

impl Eval for MapLiteral {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        let mut map = ListBuilder::with_capacity(frame.cx, self.0.len())?;
        for (key, element) in &self.0 {
            let key = key.eval(frame)?;
            if let Some(value) = eval_element(element, frame)? {
                map.push((key, value))?;
            }
        }
        map.into_map()
    }
}

fn eval_element<'a>((node, is_optional): &'a (Node, bool), frame: &Frame<'a, '_>) -> Unwrapped<'a> {
    if *is_optional {
        node.maybe(frame)
    } else {
        node.eval(frame).map(Some)
    }
}
