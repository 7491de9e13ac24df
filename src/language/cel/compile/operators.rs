//! Picks the operation that suits an operator's operands.

use super::{Compiler, Emitted, are_constant, eval, placed, test};
use crate::language::cel::Value;
use crate::language::cel::ast::{Expr, Operator};
use crate::language::cel::context::BYTES_PER_COST;
use crate::language::cel::ops::{self, Node, Op};
use crate::language::object::Key;

impl<'e> Compiler<'e> {
    pub(super) fn negate(&mut self, operand: &'e Expr, whole: &Expr) -> Emitted {
        let before = self.cost;
        let operand = self.node(operand)?;
        Ok(self.fold_if(
            are_constant([&operand]),
            eval(placed(ops::Negate(operand), whole)),
            before,
            whole,
        ))
    }

    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: &'e Expr,
        right: &'e Expr,
        whole: &Expr,
    ) -> Emitted {
        let before = self.cost;
        let (left, right) = (self.node(left)?, self.node(right)?);
        let is_constant = are_constant([&left, &right]);
        let op = self.operation(operator, left, right, whole);
        Ok(self.fold_if(is_constant, op, before, whole))
    }

    fn operation(&mut self, operator: Operator, left: Node, right: Node, whole: &Expr) -> Op {
        use Operator::{Equal, Greater, GreaterOrEqual, In, Less, LessOrEqual, NotEqual};
        let is_negated = operator == NotEqual;
        if let Some(texts) = right
            .constant()
            .and_then(|right| literal_texts(operator, right))
        {
            let bytes: usize = texts.iter().map(|text| text.len()).sum();
            self.cost += (texts.len() / 2 + bytes / BYTES_PER_COST) as u64;
            return test(ops::AmongTexts {
                operand: left,
                texts,
                is_negated,
            });
        }
        self.cost += 1;
        match operator {
            Equal | NotEqual => test(ops::Equals {
                left,
                right,
                is_negated,
            }),
            Less | LessOrEqual | Greater | GreaterOrEqual => test(placed(
                ops::Ordered {
                    operator,
                    left,
                    right,
                },
                whole,
            )),
            In => membership(left, right),
            _ => eval(placed(
                ops::Arithmetic {
                    operator,
                    left,
                    right,
                },
                whole,
            )),
        }
    }
}

fn membership(wanted: Node, among: Node) -> Op {
    let literal = wanted.constant().and_then(Value::as_str);
    let key = literal.filter(|it| it.len() < BYTES_PER_COST).map(Key::new);
    let general = ops::In { wanted, among };
    match key {
        Some(key) => test(ops::HasKey { key, test: general }),
        None => test(general),
    }
}

/// The strings that `operator` compares its left side with, if that is all that it does.
fn literal_texts(operator: Operator, right: Value<'_>) -> Option<Vec<Box<[u8]>>> {
    let text = |value: Value<'_>| Some(value.as_str()?.as_bytes().into());
    match (operator, right) {
        (Operator::Equal | Operator::NotEqual, _) => Some(vec![text(right)?]),
        (Operator::In, Value::List(list)) => list.iter().map(text).collect(),
        _ => None,
    }
}
