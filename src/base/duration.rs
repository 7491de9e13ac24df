//! Lengths of time, as Kubernetes writes them.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::time;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::quantity::split_digits;
use crate::Error;

const SECOND: u64 = 1_000_000_000;
const DAY: u64 = 86_400 * SECOND;
/// Each unit in nanoseconds. Go's, and days, which people expect of `for` and `cooldown`.
const UNITS: [(&str, u64); 7] = [
    ("d", DAY),
    ("h", 3600 * SECOND),
    ("m", 60 * SECOND),
    ("s", SECOND),
    ("ms", 1_000_000),
    ("us", 1000),
    ("ns", 1),
];
/// A hundred years, so that adding a duration to a time cannot overflow.
const MAX_DAYS: u64 = 36_500;

/// A length of time such as `90s` or `1h30m`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Duration(pub(crate) time::Duration);

impl FromStr for Duration {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match nanoseconds(text, &UNITS).map(u64::try_from) {
            Some(Ok(total)) if total <= MAX_DAYS * DAY => {
                Ok(Self(time::Duration::from_nanos(total)))
            }
            Some(_) => Err(Error::invalid(format!(
                "a duration may be at most {MAX_DAYS}d"
            ))),
            None => Err(Error::invalid(format!(
                "`{text}` is not a duration such as `30s`, `10m` or `1h30m`"
            ))),
        }
    }
}

/// Go's `time.ParseDuration` with these units, for text that has no sign.
pub(crate) fn nanoseconds(mut text: &str, units: &[(&str, u64)]) -> Option<u128> {
    if text == "0" {
        return Some(0);
    }
    let mut total = take_term(&mut text, units)?;
    while !text.is_empty() {
        total = total.checked_add(take_term(&mut text, units)?)?;
    }
    Some(total)
}

/// Takes one number and its unit.
fn take_term(text: &mut &str, units: &[(&str, u64)]) -> Option<u128> {
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let unit_length = rest.find(|c: char| c == '.' || c.is_ascii_digit());
    let (unit, rest) = rest.split_at(unit_length.unwrap_or(rest.len()));
    *text = rest;

    let &(_, unit) = units.iter().find(|(name, _)| *name == unit)?;
    let whole: u128 = match whole {
        "" if !fraction.is_empty() => 0,
        _ => whole.parse().ok()?,
    };
    // Go keeps the digits that fit an `int64`, and scales them in floating point.
    let (mut digits, mut scale) = (0_i64, 1.0);
    for digit in fraction.bytes().map(|digit| i64::from(digit - b'0')) {
        let Some(longer) = digits.checked_mul(10).and_then(|n| n.checked_add(digit)) else {
            break;
        };
        (digits, scale) = (longer, scale * 10.0);
    }
    let part = (digits as f64 * (unit as f64 / scale)) as u128;
    whole.checked_mul(unit.into())?.checked_add(part)
}

/// Prints what Go and CEL can read too, and so no days.
impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0.as_nanos();
        if rest == 0 {
            return f.write_str("0s");
        }
        for (unit, scale) in UNITS.into_iter().filter(|&(_, scale)| scale < DAY) {
            let count = rest / u128::from(scale);
            rest %= u128::from(scale);
            if count > 0 {
                write!(f, "{count}{unit}")?;
            }
        }
        Ok(())
    }
}

impl From<time::Duration> for Duration {
    fn from(duration: time::Duration) -> Self {
        Self(duration)
    }
}

impl Deref for Duration {
    type Target = time::Duration;

    fn deref(&self) -> &time::Duration {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Duration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parsed = String::deserialize(deserializer)?.parse();
        parsed.map_err(|error: Error| de::Error::custom(error.message()))
    }
}

impl Serialize for Duration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl JsonSchema for Duration {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A length of time such as `30s`, `10m` or `1h30m`.",
            "type": "string",
            "pattern": r"^(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(d|h|m|s|ms|us|ns))+)$",
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::seeded;

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn what_is_printed_is_read_back(nanos in 0..=MAX_DAYS * DAY) {
            let duration = Duration(time::Duration::from_nanos(nanos));
            prop_assert_eq!(duration.to_string().parse(), Ok(duration));
        }

        #[test]
        fn a_fraction_is_exact(whole in 0..1000_u64, millionths in 0..1_000_000_u64, unit in 0..5_usize) {
            let (name, scale) = UNITS[unit];
            let parsed = nanoseconds(&format!("{whole}.{millionths:06}{name}"), &UNITS);
            prop_assert_eq!(parsed, Some((whole * scale + millionths * (scale / 1_000_000)).into()));
        }
    }
}
