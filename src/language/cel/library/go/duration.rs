//! Durations such as `1h30m`, as nanoseconds.

use crate::base::duration::nanoseconds;

pub(crate) const SECOND: i64 = 1_000_000_000;

/// Go has no days, and three ways to write microseconds.
const UNITS: [(&str, u64); 8] = [
    ("h", 3_600_000_000_000),
    ("m", 60_000_000_000),
    ("s", 1_000_000_000),
    ("ms", 1_000_000),
    ("us", 1000),
    ("µs", 1000),
    ("μs", 1000),
    ("ns", 1),
];

/// Go's `time.ParseDuration`.
pub(crate) fn parse(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let total = i128::try_from(nanoseconds(unsigned, &UNITS)?).ok()?;
    let sign = if text.starts_with('-') { -1 } else { 1 };
    (total * sign).try_into().ok()
}

/// Seconds, as in `5400s`. Like cel-go, this passes through a double.
pub(crate) fn print(nanos: i64) -> String {
    let seconds = (nanos / SECOND) as f64 + (nanos % SECOND) as f64 / SECOND as f64;
    format!("{seconds}s")
}
