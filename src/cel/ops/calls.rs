//! Calls to the library, and list and map literals.

use super::{Eval, Frame, Node, Unwrapped};
use crate::cel::function::{Prepared, Run};
use crate::cel::{Context, ListBuilder, Outcome, Value};

pub(crate) struct Call {
    pub(crate) name: &'static str,
    pub(crate) callee: Callee,
    pub(crate) args: Vec<Node>,
}

pub(crate) enum Callee {
    Plain(Run),
    Prepared(Prepared),
}

impl Eval for Call {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Outcome<'a> {
        match &*self.args {
            [a] => self.run(frame.cx, &[a.eval(frame)?]),
            [a, b] => self.run(frame.cx, &[a.eval(frame)?, b.eval(frame)?]),
            _ => self.eval_many(frame),
        }
    }
}

impl Call {
    #[inline(never)]
    fn eval_many<'a>(&'a self, frame: &Frame<'a, '_>) -> Outcome<'a> {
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
        self.run(frame.cx, values)
    }

    #[inline]
    fn run<'a>(&self, cx: &Context<'a>, args: &[Value<'a>]) -> Outcome<'a> {
        let outcome = match &self.callee {
            Callee::Plain(run) => run(cx, args),
            Callee::Prepared(run) => run(cx, args),
        };
        outcome.map_err(|halt| cx.name_call(halt, self.name, args))
    }
}

/// Each value says whether it was marked with `?`.
pub(crate) struct ListLiteral(pub(crate) Vec<(Node, bool)>);

impl Eval for ListLiteral {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Outcome<'a> {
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
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Outcome<'a> {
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
    match is_optional {
        true => node.maybe(frame),
        false => node.eval(frame).map(Some),
    }
}
