//! What each primitive may write. `policy::leaf` says the same in the API server's CEL.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::path::is_plain_word;
use super::{Reason, Violation};
use crate::base::quantity::Quantity;
use crate::supply::pack::action::Direction;

/// What a stamp looks like. Only such a value is overwritten, so a stamp cannot destroy a setting.
pub(crate) const STAMP_PATTERN: &str = "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\
    ([.][0-9]{1,9})?(Z|[+-][0-9]{2}:[0-9]{2})$";

#[derive(Clone, Debug)]
pub(crate) enum Bounds {
    Integer {
        range: Range<i64>,
        max_step: Option<i64>,
    },
    Quantity {
        range: Range<Quantity>,
        max_factor: Option<Factor>,
    },
    Boolean,
    Enum(Vec<String>),
    /// As `Enum`, but it may come and go.
    Annotation(Vec<String>),
    Stamp,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Range<T> {
    pub(crate) min: T,
    pub(crate) max: T,
    pub(crate) direction: Option<Direction>,
}

/// A ratio above 1, in thousandths so that comparisons are exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Factor(i64);

impl Bounds {
    /// `value` as a patch would write it, if it has the primitive's type.
    pub(super) fn coerce(&self, value: &Value) -> Result<Value, Violation> {
        let coerced = match self {
            Self::Integer { .. } => whole(value).map(Value::from),
            Self::Quantity { .. } => amount(value).map(|_| match value {
                Value::String(_) => value.clone(),
                number => number.to_string().into(),
            }),
            _ => self.holds(value).then(|| value.clone()),
        };
        coerced.ok_or_else(|| self.mistyped("new"))
    }

    /// Whether a field with this value is one that the primitive can change.
    pub(super) fn holds(&self, value: &Value) -> bool {
        static STAMP: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(STAMP_PATTERN).ok());
        match (self, value) {
            (Self::Integer { .. }, _) => value.is_i64(),
            (Self::Quantity { .. }, _) => amount(value).is_some(),
            (Self::Boolean, _) => value.is_boolean(),
            (Self::Enum(_) | Self::Annotation(_), Value::String(text)) => {
                text.is_empty() || is_plain_word(text)
            }
            (Self::Stamp, Value::String(text)) => STAMP.iter().any(|stamp| stamp.is_match(text)),
            _ => false,
        }
    }

    /// Whether two values mean the same, as `1Gi` and `1024Mi` do.
    pub(super) fn same(&self, a: &Value, b: &Value) -> bool {
        a == b || matches!(self, Self::Quantity { .. }) && same_amount(a, b)
    }

    /// Checks a change of a field that holds `old`, or stands for it.
    pub(super) fn check(&self, old: Option<&Value>, new: &Value) -> Result<(), Violation> {
        if old.is_some_and(|old| !self.holds(old)) {
            return Err(self.mistyped("current"));
        }
        if old.is_some_and(|old| self.same(old, new)) {
            return Err(Violation::new(
                Reason::NoChange,
                format!("the value is already {new}"),
            ));
        }
        self.check_value(new)?;

        let too_far = |old: &Value, limit| {
            let message = format!("from {old} to {new} is more than {limit}");
            Err(Violation::new(Reason::Step, message))
        };
        match (self, old) {
            (Self::Integer { range, max_step }, Some(old)) => {
                let (from, to) = (whole(old), whole(new));
                let (from, to) = from.zip(to).ok_or_else(|| self.mistyped("new"))?;
                range.check_direction(from, to)?;
                match max_step.filter(|step| from.abs_diff(to) > step.unsigned_abs()) {
                    Some(step) => too_far(old, format!("a step of {step}")),
                    None => Ok(()),
                }
            }
            (Self::Quantity { range, max_factor }, Some(old)) => {
                let (from, to) = (amount(old), amount(new));
                let (from, to) = from.zip(to).ok_or_else(|| self.mistyped("new"))?;
                range.check_direction(from, to)?;
                match max_factor.filter(|factor| !factor.spans(from, to)) {
                    Some(factor) => too_far(old, format!("a factor of {factor}")),
                    None => Ok(()),
                }
            }
            (Self::Integer { .. } | Self::Quantity { .. }, None) => Err(Violation::new(
                Reason::NoSuchElement,
                "the field is absent, and the action declares no `default`",
            )),
            _ => Ok(()),
        }
    }

    /// Checks a value alone, whatever it replaces.
    pub(super) fn check_value(&self, value: &Value) -> Result<(), Violation> {
        let mistyped = || self.mistyped("new");
        match self {
            Self::Integer { range, .. } => range.check(value.as_i64().ok_or_else(mistyped)?),
            Self::Quantity { range, .. } => range.check(amount(value).ok_or_else(mistyped)?),
            Self::Enum(values) | Self::Annotation(values)
                if !values.iter().any(|allowed| value == allowed) =>
            {
                let message = format!("{value} is not one of {}", values.join(", "));
                Err(Violation::new(Reason::Bound, message))
            }
            _ => self.holds(value).then_some(()).ok_or_else(mistyped),
        }
    }

    /// Whether the policy admits the way back from `new` to `old`.
    pub(super) fn can_restore(&self, old: Option<&Value>, new: &Value) -> bool {
        let Some(old) = old else {
            return self.is_removable() && self.check_value(new).is_ok();
        };
        self.both_ways().check(Some(new), old).is_ok()
    }

    /// These bounds with no direction, which is what admits an undo.
    pub(crate) fn both_ways(&self) -> Self {
        let mut bounds = self.clone();
        match &mut bounds {
            Self::Integer { range, .. } => range.direction = None,
            Self::Quantity { range, .. } => range.direction = None,
            Self::Boolean | Self::Enum(_) | Self::Annotation(_) | Self::Stamp => {}
        }
        bounds
    }

    /// Whether an undo may remove the field. An absent number could mean anything, even no limit.
    pub(crate) fn is_removable(&self) -> bool {
        matches!(self, Self::Boolean | Self::Annotation(_) | Self::Stamp)
    }

    /// The primitive's type, with its article.
    pub(super) fn noun(&self) -> &'static str {
        match self {
            Self::Integer { .. } => "an integer",
            Self::Quantity { .. } => "a quantity in whole thousandths",
            Self::Boolean => "a boolean",
            Self::Enum(_) | Self::Annotation(_) => "a short string",
            Self::Stamp => "a time",
        }
    }

    fn mistyped(&self, which: &str) -> Violation {
        Violation::new(
            Reason::Schema,
            format!("the {which} value is not {}", self.noun()),
        )
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer { range, max_step } => match max_step {
                Some(step) => write!(f, "{range}, by at most {step}"),
                None => range.fmt(f),
            },
            Self::Quantity { range, max_factor } => match max_factor {
                Some(factor) => write!(f, "{range}, by a factor of at most {factor}"),
                None => range.fmt(f),
            },
            Self::Boolean => f.write_str("true or false"),
            Self::Enum(values) | Self::Annotation(values) => {
                write!(f, "one of {}", values.join(", "))
            }
            Self::Stamp => f.write_str("the time"),
        }
    }
}

impl<T: Copy + Ord + fmt::Display> Range<T> {
    pub(super) fn new(min: T, max: T, direction: Option<Direction>) -> Result<Self, String> {
        if min <= max {
            Ok(Self {
                min,
                max,
                direction,
            })
        } else {
            Err(format!("`min` ({min}) is above `max` ({max})"))
        }
    }

    fn check(&self, value: T) -> Result<(), Violation> {
        let message = if value < self.min {
            format!("{value} is below the minimum of {}", self.min)
        } else if value > self.max {
            format!("{value} is above the maximum of {}", self.max)
        } else {
            return Ok(());
        };
        Err(Violation::new(Reason::Bound, message))
    }

    fn check_direction(&self, old: T, new: T) -> Result<(), Violation> {
        let allowed = match self.direction {
            Some(Direction::Increase) if new < old => "increase",
            Some(Direction::Decrease) if new > old => "decrease",
            _ => return Ok(()),
        };
        let message = format!("the value may only {allowed}, not go from {old} to {new}");
        Err(Violation::new(Reason::Direction, message))
    }
}

impl<T: fmt::Display> fmt::Display for Range<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", self.min, self.max)?;
        match self.direction {
            Some(Direction::Increase) => f.write_str(", up only"),
            Some(Direction::Decrease) => f.write_str(", down only"),
            None => Ok(()),
        }
    }
}

impl Factor {
    const MAX: f64 = 1000.0;

    pub(super) fn new(ratio: f64) -> Result<Self, String> {
        let factor = Self((ratio * 1000.0).round() as i64);
        if ratio > 1.0 && ratio <= Self::MAX && factor.to_f64() == ratio {
            Ok(factor)
        } else {
            Err(format!(
                "`maxFactor` must be above 1 and at most {}, with up to three decimals",
                Self::MAX
            ))
        }
    }

    pub(crate) fn to_f64(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// Whether the larger amount is at most this many times the smaller.
    fn spans(self, a: Quantity, b: Quantity) -> bool {
        let scaled = a.max(b).checked_mul(1000).zip(a.min(b).checked_mul(self.0));
        scaled.is_some_and(|(larger, limit)| larger <= limit)
    }
}

impl fmt::Display for Factor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_f64().fmt(f)
    }
}

/// An integer, also if it comes as `3.0`, as CEL's arithmetic on settings gives it.
fn whole(value: &Value) -> Option<i64> {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let double = value
        .as_f64()
        .filter(|n| n.fract() == 0.0 && n.abs() < EXACT);
    value.as_i64().or(double.map(|n| n as i64))
}

/// A quantity that the server stores unchanged: it rounds finer ones up, perhaps past a bound.
pub(super) fn amount(value: &Value) -> Option<Quantity> {
    const MAX_TEXT_BYTES: usize = 64;
    // Go reads a bare suffix, such as `Mi`, as zero.
    let is_spelt_out = value.as_str().is_none_or(|text| {
        text.len() <= MAX_TEXT_BYTES
            && text
                .trim_start_matches(['+', '-', '.'])
                .starts_with(|c: char| c.is_ascii_digit())
    });
    let quantity = Quantity::from_json(value).ok().filter(|_| is_spelt_out)?;
    let thousandths = quantity.checked_mul(1000)?;
    // Thousandths overflow above 9P, where only whole units are taken.
    thousandths.to_i64().or(quantity.to_i64()).map(|_| quantity)
}

pub(super) fn same_amount(a: &Value, b: &Value) -> bool {
    amount(a).is_some_and(|a| Some(a) == amount(b))
}

/// Reads `min` or `max` of a `setQuantity`.
pub(super) fn limit(value: &Value) -> Result<Quantity, String> {
    amount(value)
        .filter(|limit| *limit >= Quantity::from(0))
        .ok_or_else(|| format!("{value} is not a quantity of zero or more, in whole thousandths"))
}

/// Reads `maxStep`.
pub(super) fn step(max_step: i64) -> Result<i64, String> {
    if max_step > 0 {
        Ok(max_step)
    } else {
        Err("`maxStep` must be at least 1".into())
    }
}

/// Reads the `values` of a `setEnum` or a `setAnnotation`.
pub(super) fn choices(values: &[String]) -> Result<Vec<String>, String> {
    const MAX_VALUES: usize = 64;
    if (1..=MAX_VALUES).contains(&values.len()) && values.iter().all(|value| is_plain_word(value)) {
        Ok(values.to_vec())
    } else {
        Err(format!(
            "`values` must list 1 to {MAX_VALUES} short, printable strings"
        ))
    }
}
