//! `==`, `<`, `in` and their kin.

use std::cmp::Ordering;

use super::{Frame, Node, Op, Test, Tested};
use crate::language::cel::ast::Operator;
use crate::language::cel::{Halt, Value};
use crate::language::object::Key;

pub(crate) struct Equals {
    pub(crate) left: Node,
    pub(crate) right: Node,
    pub(crate) is_negated: bool,
}

impl Test for Equals {
    #[inline(always)]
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
    #[inline(always)]
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        let is_among = match self.operand.peek(frame) {
            Some(found) => found.text().is_some_and(|text| self.holds(text)),
            None => self.evaluate(frame)?,
        };
        Ok(is_among != self.is_negated)
    }
}

impl AmongTexts {
    #[inline(always)]
    fn holds(&self, found: &[u8]) -> bool {
        self.texts.iter().any(|text| same_text(text, found))
    }

    #[inline(never)]
    fn evaluate<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        let holds = |found: &[u8]| self.holds(found);
        match &self.operand.op {
            Op::Defaulted(path) => path.is_text(frame, holds),
            _ => {
                let text = self.operand.eval(frame)?.as_str();
                Ok(text.is_some_and(|text| holds(text.as_bytes())))
            }
        }
    }
}

/// `==`, without a call for the short words that most fields hold.
#[inline(always)]
fn same_text(a: &[u8], b: &[u8]) -> bool {
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            4..8 => same_ends::<4>(a, b),
            8..=16 => same_ends::<8>(a, b),
            _ => a == b,
        }
}

pub(crate) struct Ordered {
    pub(crate) operator: Operator,
    pub(crate) left: Node,
    pub(crate) right: Node,
}

impl Test for Ordered {
    #[inline(always)]
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        let ints = || Some((self.left.peek_int(frame)?, self.right.peek_int(frame)?));
        let order = match ints() {
            Some((left, right)) => Some(left.cmp(&right)),
            None => self.order(frame)?,
        };
        Ok(match self.operator {
            Operator::Less => order.is_some_and(Ordering::is_lt),
            Operator::LessOrEqual => order.is_some_and(Ordering::is_le),
            Operator::Greater => order.is_some_and(Ordering::is_gt),
            _ => order.is_some_and(Ordering::is_ge),
        })
    }
}

impl Ordered {
    #[inline(never)]
    fn order<'a>(&'a self, frame: &Frame<'a, '_>) -> Result<Option<Ordering>, Halt<'a>> {
        let (left, right) = (self.left.eval(frame)?, self.right.eval(frame)?);
        if let (Value::Int(left), Value::Int(right)) = (left, right) {
            return Ok(Some(left.cmp(&right)));
        }
        let name_call = |halt| (frame.cx).name_call(halt, self.operator.symbol(), &[left, right]);
        frame.cx.compare(left, right).map_err(name_call)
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

/// `'literal' in a.b`, which is how a rule asks for a label.
pub(crate) struct HasKey {
    pub(crate) key: Key,
    pub(crate) test: In,
}

impl Test for HasKey {
    #[inline(always)]
    fn test<'a>(&'a self, frame: &Frame<'a, '_>) -> Tested<'a> {
        if let Some(map) = self.test.among.peek(frame)
            && map.is_small_map()
        {
            frame.cx.charge(map.len() as u64)?;
            return Ok(map.field(&self.key).is_some());
        }
        self.test.test(frame)
    }
}
