//! Logic, comparison and arithmetic.

use super::presence::Constant;
use super::types::Type;
use super::{Checked, Checker, unwrap_hint};
use crate::base::error::did_you_mean;
use crate::language::cel::Issue;
use crate::language::cel::ast::{Expr, Kind, Literal, Operator};
use crate::language::schema::Schema;

/// What a `dyn` operand may turn out to be, where that could make an operator work.
const SCALARS: [Type; 8] = [
    Type::Bool,
    Type::Int,
    Type::Uint,
    Type::Double,
    Type::String,
    Type::Bytes,
    Type::Timestamp,
    Type::Duration,
];

impl Checker {
    pub(super) fn not(&mut self, expr: &Expr, operand: &Expr) -> Checked {
        let operand = self.condition(operand, "the operand of `!`");
        let mut checked = self.result(expr, Type::Bool, [&operand]);
        checked.derive(&operand, |value| match value {
            Constant::Bool(value) => Some(Constant::Bool(!value)),
            _ => None,
        });
        checked
    }

    pub(super) fn negate(&mut self, expr: &Expr, operand: &Expr) -> Checked {
        let value = self.expr(operand);
        let signed = Type::one_of([Type::Int, Type::Double, Type::Duration]);
        self.require_at(
            operand.span.clone(),
            "the operand of `-`",
            &value.ty,
            &signed,
        );
        let ty = value
            .ty
            .project(|member| member.overlaps(&signed).then(|| member.clone()));
        self.result(expr, ty.unwrap_or(Type::Dyn), [&value])
    }

    /// `||` if `decisive` is true, and `&&` if it is false.
    pub(super) fn logical(&mut self, expr: &Expr, terms: &[Expr], decisive: bool) -> Checked {
        let what = if decisive {
            "each side of `||`"
        } else {
            "each side of `&&`"
        };
        let terms: Vec<_> = terms
            .iter()
            .map(|term| self.condition(term, what))
            .collect();
        let (decisive, neutral) = (Constant::Bool(decisive), Constant::Bool(!decisive));

        let mut checked = self.result(expr, Type::Bool, []);
        for term in &terms {
            checked.derive(term, |value| (*value == decisive).then(|| value.clone()));
        }
        let guards = checked.guards(&decisive);
        for term in &terms {
            checked.include(term, &guards);
        }
        for (place, _) in terms.iter().take(1).flat_map(|term| &term.without) {
            if terms
                .iter()
                .all(|term| term.value_without(*place) == Some(&neutral))
            {
                checked.note(*place, neutral.clone());
            }
        }
        checked
    }

    pub(super) fn conditional(
        &mut self,
        expr: &Expr,
        test: &Expr,
        branches: [&Expr; 2],
    ) -> Checked {
        let test = self.condition(test, "the condition of `?:`");
        let [then, otherwise] = branches.map(|branch| self.expr(branch));
        let ty = Type::one_of([then.ty.clone(), otherwise.ty.clone()]);

        let mut checked = self.result(expr, ty, [&test]);
        checked.include(&then, &test.guards(&Constant::Bool(false)));
        checked.include(&otherwise, &test.guards(&Constant::Bool(true)));
        for (place, _) in [&test, &then, &otherwise]
            .into_iter()
            .flat_map(|part| &part.without)
        {
            let [if_true, if_false] = [&then, &otherwise].map(|part| part.value_without(*place));
            let value = match test.value_without(*place) {
                Some(Constant::Bool(true)) => if_true,
                Some(Constant::Bool(false)) => if_false,
                _ => if_true.filter(|_| if_true == if_false),
            };
            if let Some(value) = value {
                checked.note(*place, value.clone());
            }
        }
        checked
    }

    pub(super) fn binary(
        &mut self,
        expr: &Expr,
        operator: Operator,
        left_expr: &Expr,
        right_expr: &Expr,
    ) -> Checked {
        let (left, right) = (self.expr(left_expr), self.expr(right_expr));
        let ty = result_type(operator, &left.ty, &right.ty).unwrap_or_else(|| {
            let symbol = operator.symbol();
            let message = format!("`{symbol}` does not work on {} and {}", left.ty, right.ty);
            let hint = conversion_hint(&left.ty, &right.ty);
            self.error(Issue::new(expr.span.clone(), message).with_hint(hint));
            Type::Dyn
        });

        let mut checked = self.result(expr, ty, [&left, &right]);
        if operator == Operator::In {
            self.membership(&mut checked, &left, &right, right_expr);
            return checked;
        }
        checked.derive(&left, |value| {
            Constant::of_comparison(operator, value.compare(right.constant.as_ref()))
        });
        checked.derive(&right, |value| {
            Constant::of_comparison(operator, value.compare(left.constant.as_ref()).reverse())
        });
        self.question(expr, operator, &left, right_expr);
        self.question(expr, operator, &right, left_expr);
        checked
    }

    fn membership(&mut self, checked: &mut Checked, needle: &Checked, all: &Checked, list: &Expr) {
        let elements = match &list.kind {
            Kind::List(elements) => elements.as_slice(),
            _ => &[],
        };
        let mut constants = Vec::new();
        for element in elements {
            self.question_value(needle, &element.value);
            if let Kind::Literal(literal) = &element.value.kind {
                constants.extend(Constant::of(literal));
            }
        }
        checked.derive(needle, |value| {
            Some(Constant::Bool(constants.contains(value)))
        });
        match &needle.constant {
            Some(Constant::Text(name)) => self.note_test(checked, all, name),
            _ => checked.derive(all, |_| Some(Constant::Bool(false))),
        }
    }

    /// Warns of a comparison that is well typed, yet does not do what it seems to.
    fn question(&mut self, expr: &Expr, operator: Operator, side: &Checked, other: &Expr) {
        let mut warn = |message: &str, hint: &str| {
            self.warn(Issue::new(expr.span.clone(), message).with_hint(hint.to_owned()));
        };
        match (operator, &other.kind) {
            (Operator::Equal | Operator::NotEqual, Kind::Literal(Literal::Null))
                if side.ty.is_optional() =>
            {
                warn("an optional is never null", "use `hasValue()`");
            }
            (Operator::Equal | Operator::NotEqual, _) => self.question_value(side, other),
            _ if is_ordering(operator) && side.schema == Some(Schema::Quantity) => warn(
                "a quantity is text, so this does not compare amounts",
                "write `quantity(a).compareTo(quantity(b))`",
            ),
            _ => {}
        }
    }

    /// Only a near miss is questioned: a newer server may know more values, and `''` is a stand-in.
    fn question_value(&mut self, field: &Checked, value: &Expr) {
        if let Some(Schema::Enum(values)) = &field.schema
            && let Kind::Literal(Literal::String(text)) = &value.kind
            && !text.is_empty()
            && !values.contains(text)
            && let Some(hint) = did_you_mean(text, values.iter().map(String::as_str))
        {
            let message = format!("the field is never `{text}`");
            self.warn(Issue::new(value.span.clone(), message).with_hint(hint));
        }
    }
}

fn is_ordering(operator: Operator) -> bool {
    use Operator::{Greater, GreaterOrEqual, Less, LessOrEqual};
    matches!(operator, Less | LessOrEqual | Greater | GreaterOrEqual)
}

fn result_type(operator: Operator, left: &Type, right: &Type) -> Option<Type> {
    match operator {
        Operator::Equal | Operator::NotEqual => {
            left.is_comparable_with(right).then_some(Type::Bool)
        }
        Operator::In => {
            let candidates = right.project(|member| match member {
                Type::List(element) => Some(Type::clone(element)),
                Type::Map(map) => Some(map.key()),
                _ => None,
            })?;
            // To CEL's own checker, a mixed collection holds `dyn`.
            let is_mixed = candidates.members().len() > 1;
            (is_mixed || left.is_comparable_with(&candidates)).then_some(Type::Bool)
        }
        _ if left.is_unknown() && right.is_unknown() && !is_ordering(operator) => Some(Type::Dyn),
        _ => {
            let [left, right] = [left, right].map(|side| {
                if side.is_unknown() {
                    Type::one_of(SCALARS.into_iter().chain([Type::list(Type::Dyn)]))
                } else {
                    side.clone()
                }
            });
            left.project(|left| right.project(|right| overload(operator, left, right)))
        }
    }
}

fn overload(operator: Operator, left: &Type, right: &Type) -> Option<Type> {
    use Operator::{Add, Remainder, Subtract};
    use Type::{Bytes, Double, Duration, List, String, Timestamp};

    if is_ordering(operator) {
        let is_ordered =
            left.is_number() && right.is_number() || left == right && SCALARS.contains(left);
        return is_ordered.then_some(Type::Bool);
    }
    Some(match (operator, left, right) {
        (Add, List(left), List(right)) => {
            Type::list(Type::one_of([left, right].map(|e| Type::clone(e))))
        }
        (Add, String, String) | (Add, Bytes, Bytes) | (Add | Subtract, Duration, Duration) => {
            left.clone()
        }
        (Add | Subtract, Timestamp, Duration) | (Add, Duration, Timestamp) => Timestamp,
        (Subtract, Timestamp, Timestamp) => Duration,
        (Remainder, Double, _) => return None,
        _ if left == right && left.is_number() => left.clone(),
        _ => return None,
    })
}

fn conversion_hint(left: &Type, right: &Type) -> Option<String> {
    let advice = |one: &Type, other: &Type| match (one, other) {
        (Type::Timestamp, Type::String) => {
            Some("times in objects are strings: use `timestamp(...)`")
        }
        (Type::Duration, _) => Some("write a duration as `duration('1h')`"),
        (Type::Opaque(_), _) if one == other => Some("use a method, such as `compareTo`"),
        (Type::Double, Type::Int) => Some("convert one side with `double(...)` or `int(...)`"),
        (Type::String, Type::Bool) => Some("compare with a string, as in `c.status == 'True'`"),
        (Type::String, Type::Int) => Some("convert one side with `string(...)` or `int(...)`"),
        _ => None,
    };
    let conversion = || {
        advice(left, right)
            .or(advice(right, left))
            .map(str::to_owned)
    };
    unwrap_hint(left).or(unwrap_hint(right)).or_else(conversion)
}
