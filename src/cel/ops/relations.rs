//! `==`, `<`, `in` and their kin.

use std::cmp::Ordering;

use super::{Frame, Node, Test, Tested};
use crate::cel::Value;
use crate::cel::ast::Operator;

pub(crate) struct Equals {
    pub(crate) left: Node,
    pub(crate) right: Node,
    pub(crate) is_negated: bool,
}

impl Test for Equals {
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        let (left, right) = (self.left.eval(frame)?, self.right.eval(frame)?);
        Ok(frame.cx.equal(left, right)? != self.is_negated)
    }
}

/// A comparison with a string literal, the commonest test of all.
pub(crate) struct EqualsText {
    pub(crate) operand: Node,
    pub(crate) text: Box<str>,
    pub(crate) is_negated: bool,
}

impl Test for EqualsText {
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        let is_equal = self.operand.eval(frame)?.as_str() == Some(&self.text);
        Ok(is_equal != self.is_negated)
    }
}

pub(crate) struct Ordered {
    pub(crate) operator: Operator,
    pub(crate) left: Node,
    pub(crate) right: Node,
}

impl Test for Ordered {
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        let (left, right) = (self.left.eval(frame)?, self.right.eval(frame)?);
        let order = match (left, right) {
            (Value::Int(a), Value::Int(b)) => Some(a.cmp(&b)),
            _ => (frame.cx.compare(left, right)).map_err(|halt| {
                frame
                    .cx
                    .name_call(halt, self.operator.symbol(), &[left, right])
            })?,
        };
        Ok(match self.operator {
            Operator::Less => order.is_some_and(Ordering::is_lt),
            Operator::LessOrEqual => order.is_some_and(Ordering::is_le),
            Operator::Greater => order.is_some_and(Ordering::is_gt),
            _ => order.is_some_and(Ordering::is_ge),
        })
    }
}

pub(crate) struct In {
    pub(crate) wanted: Node,
    pub(crate) among: Node,
}

impl Test for In {
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        let wanted = self.wanted.eval(frame)?;
        match self.among.eval(frame)? {
            Value::List(list) => frame.cx.contains(list, wanted),
            Value::Map(map) => Ok(frame.cx.look_up(map, wanted)?.is_some()),
            other => Err(self.among.is_not("a list or a map", other, frame)),
        }
    }
}
