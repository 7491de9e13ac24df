//! Lengths of time, as Kubernetes writes them.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::time;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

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
        match nanoseconds(text).map(u64::try_from) {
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

fn nanoseconds(text: &str) -> Option<u128> {
    if text == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let (mut total, mut rest) = (0_u128, text);
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let (_, scale) = UNITS.iter().find(|(name, _)| *name == unit)?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let divisor = 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
        total = total.checked_add(digits.checked_mul((*scale).into())? / divisor)?;
        if tail.is_empty() {
            return Some(total);
        }
        rest = tail;
    }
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
