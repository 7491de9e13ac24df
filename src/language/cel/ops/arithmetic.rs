//! `+`, `-`, `*`, `/` and `%`. Numbers of different types do not mix, and integers do not wrap.

use super::{Eval, Frame, Node};
use crate::language::cel::ast::Operator::{self, Add, Divide, Multiply, Remainder, Subtract};
use crate::language::cel::{Context, Evaluation, Value};

pub(crate) struct Arithmetic {
    pub(crate) operator: Operator,
    pub(crate) left: Node,
    pub(crate) right: Node,
}

impl Eval for Arithmetic {
    #[inline]
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        let (left, right) = (self.left.eval(frame)?, self.right.eval(frame)?);
        apply(frame.cx, self.operator, left, right)
    }
}

#[inline]
fn apply<'a>(
    cx: &Context<'a>,
    operator: Operator,
    left: Value<'a>,
    right: Value<'a>,
) -> Evaluation<'a> {
    use Value::{Bytes, Double, Duration, Int, List, String, Timestamp, Uint};
    let in_range = match (left, operator, right) {
        (Int(_), Divide | Remainder, Int(0)) | (Uint(_), Divide | Remainder, Uint(0)) => {
            return Err(cx.error("division by zero"));
        }
        (Int(a), Add, Int(b)) => a.checked_add(b).map(Int),
        (Int(a), Subtract, Int(b)) => a.checked_sub(b).map(Int),
        (Int(a), Multiply, Int(b)) => a.checked_mul(b).map(Int),
        (Int(a), Divide, Int(b)) => a.checked_div(b).map(Int),
        (Int(a), Remainder, Int(b)) => a.checked_rem(b).map(Int),

        (Uint(a), Add, Uint(b)) => a.checked_add(b).map(Uint),
        (Uint(a), Subtract, Uint(b)) => a.checked_sub(b).map(Uint),
        (Uint(a), Multiply, Uint(b)) => a.checked_mul(b).map(Uint),
        (Uint(a), Divide, Uint(b)) => a.checked_div(b).map(Uint),
        (Uint(a), Remainder, Uint(b)) => a.checked_rem(b).map(Uint),

        (Double(a), Add, Double(b)) => Some(Double(a + b)),
        (Double(a), Subtract, Double(b)) => Some(Double(a - b)),
        (Double(a), Multiply, Double(b)) => Some(Double(a * b)),
        (Double(a), Divide, Double(b)) => Some(Double(a / b)),

        (Duration(a), Add, Duration(b)) => a.checked_add(b).map(Duration),
        (Duration(a), Subtract, Duration(b)) => a.checked_sub(b).map(Duration),
        (Timestamp(time), Add, Duration(nanos)) | (Duration(nanos), Add, Timestamp(time)) => {
            time.checked_add(nanos).map(Timestamp)
        }
        (Timestamp(time), Subtract, Duration(nanos)) => time.checked_sub(nanos).map(Timestamp),
        (Timestamp(a), Subtract, Timestamp(b)) => a.since(b).map(Duration),

        (String(a), Add, String(b)) => Some(String(cx.concat(&[a, b])?)),
        (Bytes(a), Add, Bytes(b)) => Some(Bytes(cx.concat_bytes(&[a, b])?)),
        (List(a), Add, List(b)) if b.is_empty() => Some(List(a)),
        (List(a), Add, List(b)) if a.is_empty() => Some(List(b)),
        (List(a), Add, List(b)) => Some(cx.list(a.iter().chain(b.iter()))?),

        _ => return Err(cx.name_call(cx.no_overload(), operator.symbol(), &[left, right])),
    };
    in_range.ok_or_else(|| cx.error(OVERFLOW))
}

const OVERFLOW: &str = "overflow: the result is out of range";

pub(crate) struct Negate(pub(crate) Node);

impl Eval for Negate {
    fn eval<'a>(&'a self, frame: &Frame<'a, '_>) -> Evaluation<'a> {
        let in_range = match self.0.eval(frame)? {
            Value::Int(int) => int.checked_neg().map(Value::Int),
            Value::Duration(nanos) => nanos.checked_neg().map(Value::Duration),
            Value::Double(double) => Some(Value::Double(-double)),
            other => return Err(frame.cx.expected("an int or a double", other)),
        };
        in_range.ok_or_else(|| frame.cx.error(OVERFLOW))
    }
}
