//! `==`, `<`, `in` and their kin.

use std::cmp::Ordering;

use super::{Frame, Node, Op, Test, Tested};
use crate::language::cel::Value;
use crate::language::cel::ast::Operator;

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

/// `==`, `!=` or `in` against literal strings, the commonest test of all.
pub(crate) struct AmongTexts {
    pub(crate) operand: Node,
    pub(crate) texts: Vec<Box<[u8]>>,
    pub(crate) is_negated: bool,
}

impl Test for AmongTexts {
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        let is_among = |found: &[u8]| self.texts.iter().any(|text| **text == *found);
        let is_among = match &self.operand.op {
            Op::Path(path) => path.is_text(frame, is_among)?,
            Op::Defaulted(path) => path.is_text(frame, is_among)?,
            _ => self
                .operand
                .eval(frame)?
                .as_str()
                .is_some_and(|text| is_among(text.as_bytes())),
        };
        Ok(is_among != self.is_negated)
    }
}

pub(crate) struct Ordered {
    pub(crate) operator: Operator,
    pub(crate) left: Node,
    pub(crate) right: Node,
}

impl Test for Ordered {
    #[inline]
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
