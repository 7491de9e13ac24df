//! Durations such as `1h30m`, as nanoseconds.

use crate::base::quantity::split_digits;

pub(crate) const SECOND: i64 = 1_000_000_000;

/// Go's `time.ParseDuration`.
pub(crate) fn parse(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total = take_term(&mut rest)?;
    while !rest.is_empty() {
        total = total.checked_add(take_term(&mut rest)?)?;
    }
    let sign = if text.starts_with('-') { -1 } else { 1 };
    (total * sign).try_into().ok()
}

/// Seconds, as in `5400s`. Like cel-go, this passes through a double.
pub(crate) fn print(nanos: i64) -> String {
    let seconds = (nanos / SECOND) as f64 + (nanos % SECOND) as f64 / SECOND as f64;
    format!("{seconds}s")
}

/// Takes one number and its unit.
fn take_term(text: &mut &str) -> Option<i128> {
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let unit_length = rest.find(|c: char| c == '.' || c.is_ascii_digit());
    let (unit, rest) = rest.split_at(unit_length.unwrap_or(rest.len()));
    *text = rest;

    let unit = match unit {
        "ns" => 1,
        "us" | "µs" | "μs" => 1_000,
        "ms" => 1_000_000,
        "s" => SECOND,
        "m" => 60 * SECOND,
        "h" => 3600 * SECOND,
        _ => return None,
    };
    let whole: u64 = match whole {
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
    Some(i128::from(whole) * i128::from(unit) + (digits as f64 * (unit as f64 / scale)) as i128)
}
