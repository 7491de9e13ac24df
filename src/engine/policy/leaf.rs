//! One step's bounds in the API server's CEL, over a field's new value `n` and old value `o`.
//!
//! Both are `null` where the field is absent. `action::bounds` says the same in Rust.

use serde_json::Value;

use super::literal;
use crate::engine::action::{Bounds, Range, STAMP_PATTERN, Source, Step};
use crate::supply::pack::action::Direction;

/// The server cannot multiply quantities exactly, so a factor is compared in doubles. This much
/// slack covers their rounding, which must not deny a change that is exactly at the limit.
const ROUNDING: f64 = 1.0 + 1e-14;

/// Conditions that all hold if the step could have made the change, or its undo, within `bounds`.
pub(super) fn conditions(step: &Step, bounds: &Bounds, irreversible: bool) -> Vec<String> {
    let or_default = |name: &str| match &step.default {
        Some(default) => format!("({name} == null ? dyn({}) : {name})", literal(default)),
        None => name.to_owned(),
    };
    let old = or_default("o");
    let new = if step.default_is_absent {
        or_default("n")
    } else {
        "n".to_owned()
    };

    let mut all = Vec::new();
    let has_type = |value: &str| has_type(bounds, value);
    let absent_or_typed = |value: &str| format!("({value} == null || {})", has_type(value));
    let undo_removes = bounds.is_removable() && step.default.is_none() && !irreversible;
    all.push(if undo_removes {
        absent_or_typed(&new)
    } else {
        has_type(&new)
    });
    all.push(match bounds {
        Bounds::Integer { .. } | Bounds::Quantity { .. } => has_type(&old),
        _ => absent_or_typed(&old),
    });

    match bounds {
        Bounds::Integer { range, max_step } => {
            all.push(format!("{new} >= {} && {new} <= {}", range.min, range.max));
            all.extend(
                max_step.map(|step| format!("{new} - {old} <= {step} && {old} - {new} <= {step}")),
            );
            all.extend(one_way(range).map(|sign| format!("{new} {sign} {old}")));
        }
        Bounds::Quantity { range, max_factor } => {
            let [new, old] = [new, old].map(|value| format!("quantity(string({value}))"));
            for (limit, sign) in [(range.min, ">="), (range.max, "<=")] {
                all.push(format!(
                    "{new}.compareTo(quantity({})) {sign} 0",
                    literal(&limit.to_string())
                ));
            }
            if let Some(factor) = max_factor.map(|factor| factor.to_f64() * ROUNDING) {
                for (a, b) in [(&new, &old), (&old, &new)] {
                    all.push(format!(
                        "{a}.asApproximateFloat() <= {b}.asApproximateFloat() * {factor:?}"
                    ));
                }
            }
            all.extend(one_way(range).map(|sign| format!("{new}.compareTo({old}) {sign} 0")));
        }
        Bounds::Enum(values) => all.push(format!("{new} in {}", literal(values))),
        // An undo removes only what the step could have written.
        Bounds::Annotation(values) => {
            all.push(format!(
                "({new} == null ? {old} : {new}) in {}",
                literal(values)
            ));
        }
        Bounds::Boolean => {
            if let (Source::Literal(Value::Bool(only)), true) = (&step.source, irreversible) {
                all.push(format!("{new} == {only}"));
            }
        }
        Bounds::Stamp => {}
    }
    all
}

fn has_type(bounds: &Bounds, value: &str) -> String {
    match bounds {
        Bounds::Integer { .. } => format!("type({value}) == int"),
        Bounds::Quantity { .. } => format!(
            "(type({value}) == string || type({value}) == int || type({value}) == double) \
             && isQuantity(string({value}))"
        ),
        Bounds::Boolean => format!("type({value}) == bool"),
        Bounds::Enum(_) | Bounds::Annotation(_) => format!("type({value}) == string"),
        Bounds::Stamp => format!(
            "type({value}) == string && {value}.matches({})",
            literal(STAMP_PATTERN)
        ),
    }
}

/// How the new value must compare to the old.
fn one_way<T>(range: &Range<T>) -> Option<&'static str> {
    range.direction.map(|direction| match direction {
        Direction::Increase => ">",
        Direction::Decrease => "<",
    })
}
