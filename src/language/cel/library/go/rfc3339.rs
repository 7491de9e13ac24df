//! Times such as `2026-01-01T00:00:00Z`.
//!
//! CEL's years run to the end of 9999 in any zone, a little past jiff's, and Go reads a few forms
//! that jiff does not, so the calendar arithmetic is done here.

use crate::language::cel::Timestamp;

const DAY: i64 = 86_400;
/// What [`days_since_1970`] counts for 1970-01-01 before it subtracts this.
const DAYS_TO_1970: i64 = 865_566;
/// The Gregorian calendar repeats, weekdays included, after these 400 years.
pub(crate) const ERA: i64 = 146_097 * DAY;

/// Go's `time.Parse` with the layout `RFC3339`.
#[inline]
pub(crate) fn parse(text: &str) -> Option<Timestamp> {
    let (date, rest) = text.as_bytes().split_first_chunk()?;
    let (hour, rest) = match rest {
        [b'T', hour, b':', rest @ ..] => (two_digits(b'0', *hour)?, rest),
        [b'T', tens, units, b':', rest @ ..] => (two_digits(*tens, *units)?, rest),
        _ => return None,
    };
    let [m0, m1, b':', s0, s1, rest @ ..] = rest else {
        return None;
    };
    let (minute, second) = (two_digits(*m0, *m1)?, two_digits(*s0, *s1)?);
    if hour > 23 || minute > 59 || second > 59 {
        return None;
    }
    let (nanos, offset_minutes) = match rest {
        b"Z" => (0, 0),
        _ => fraction_and_offset(rest)?,
    };
    let local = days_since_1970(date)? * DAY + i64::from(hour * 3600 + minute * 60 + second);
    let time = Timestamp::new(local - i64::from(offset_minutes) * 60, nanos)?;
    Some(time.with_offset_minutes(offset_minutes))
}

/// Go's layout `RFC3339Nano`.
pub(crate) fn print(time: Timestamp) -> String {
    let offset = time.offset_minutes();
    let (year, civil) = calendar(time.seconds() + i64::from(offset) * 60);
    let fraction = format!(".{:09}", time.nanos());
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    let (hours, minutes) = (offset.abs() / 60, offset.abs() % 60);
    let zone = match offset {
        0 => "Z".to_owned(),
        ..0 => format!("-{hours:02}:{minutes:02}"),
        _ => format!("+{hours:02}:{minutes:02}"),
    };
    format!(
        "{year:04}{}{fraction}{zone}",
        civil.strftime("-%m-%dT%H:%M:%S")
    )
}

/// The year of a moment, and its date and time in a like year that jiff can hold.
pub(crate) fn calendar(seconds: i64) -> (i64, jiff::civil::DateTime) {
    let like = jiff::Timestamp::from_second(seconds.rem_euclid(ERA)).unwrap_or_default();
    let civil = jiff::tz::Offset::UTC.to_datetime(like);
    let year = i64::from(civil.year()) + 400 * seconds.div_euclid(ERA);
    (year, civil)
}

/// Reads a date such as `2026-01-01`.
#[inline]
pub(crate) fn days_since_1970(date: &[u8; 10]) -> Option<i64> {
    let [y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = *date else {
        return None;
    };
    let year = two_digits(y0, y1)? * 100 + two_digits(y2, y3)?;
    let (month, day) = (two_digits(m0, m1)?, two_digits(d0, d1)?);
    let length = match month {
        1 | 3 | 5 | 7 | 8 | 10 | 12 => 31,
        4 | 6 | 9 | 11 => 30,
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        _ => return None,
    };
    // Years that start in March have the leap day last. One more era keeps them positive.
    let (year, month) = match month {
        1 | 2 => (year + 399, month + 9),
        _ => (year + 400, month - 3),
    };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    (1..=length)
        .contains(&day)
        .then(|| i64::from(days) - DAYS_TO_1970)
}

fn fraction_and_offset(text: &[u8]) -> Option<(u32, i16)> {
    let (fraction, zone) = match text {
        [b'.' | b',', rest @ ..] if rest.first()?.is_ascii_digit() => {
            rest.split_at(rest.iter().take_while(|b| b.is_ascii_digit()).count())
        }
        _ => (&[][..], text),
    };
    let digits = fraction.iter().chain(&[b'0'; 9]).take(9);
    let nanos = digits.fold(0, |nanos, digit| nanos * 10 + u32::from(digit - b'0'));
    match *zone {
        [b'Z'] => Some((nanos, 0)),
        [sign @ (b'+' | b'-'), h0, h1, b':', m0, m1] => {
            let (hours, minutes) = (two_digits(h0, h1)?, two_digits(m0, m1)?);
            let offset = (hours * 60 + minutes) as i16 * if sign == b'-' { -1 } else { 1 };
            (hours <= 24 && minutes <= 60).then_some((nanos, offset))
        }
        _ => None,
    }
}

#[inline]
fn two_digits(tens: u8, units: u8) -> Option<u32> {
    let (tens, units) = (tens.wrapping_sub(b'0'), units.wrapping_sub(b'0'));
    (tens < 10 && units < 10).then(|| u32::from(tens * 10 + units))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::seeded;

    proptest! {
        #![proptest_config(seeded(5000))]

        #[test]
        fn agrees_with_jiff(seconds in -62_135_596_800..253_402_000_000_i64) {
            let text = jiff::Timestamp::from_second(seconds).unwrap().to_string();
            let time = parse(&text).unwrap();
            prop_assert_eq!(time.seconds(), seconds);
            prop_assert_eq!(print(time), text);
        }
    }
}
