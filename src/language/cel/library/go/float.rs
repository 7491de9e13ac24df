//! Doubles to and from text.

/// Go's `%g`: the shortest digits that round-trip, with an exponent outside 1e-4 to 1e6.
pub(crate) fn print(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.to_owned();
    }
    match split_exponent(&format!("{number:e}")) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => {
            format!("{digits}e{exponent:+03}")
        }
        _ => number.to_string(),
    }
}

/// Splits what Rust's `{:e}` prints for a finite number.
pub(crate) fn split_exponent(scientific: &str) -> Option<(&str, i32)> {
    let (digits, exponent) = scientific.split_once('e')?;
    Some((digits, exponent.parse().ok()?))
}

/// Go's `strconv.ParseFloat`.
pub(crate) fn parse(text: &str) -> Option<f64> {
    if text.eq_ignore_ascii_case("nan") {
        return Some(f64::NAN);
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let magnitude = match unsigned.as_bytes() {
        [b'i' | b'I', ..] => return text.parse().ok(),
        [b'0', b'x' | b'X', ..] => hexadecimal(&without_separators(unsigned.get(2..)?, 16)?)?,
        [b'0'..=b'9' | b'.', ..] if text.contains('_') => {
            without_separators(unsigned, 10)?.parse().ok()?
        }
        [b'0'..=b'9' | b'.', ..] => unsigned.parse().ok()?,
        _ => return None,
    };
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    magnitude.is_finite().then_some(sign * magnitude)
}

/// Drops underscores, each of which must stand between two digits.
fn without_separators(text: &str, radix: u32) -> Option<String> {
    let digit = |c: char| c.is_digit(radix);
    let mut pairs = text.split('_').zip(text.split('_').skip(1));
    let valid = pairs.all(|(before, after)| before.ends_with(digit) && after.starts_with(digit));
    valid.then(|| text.replace('_', ""))
}

/// Reads the `1.8p1` of `0x1.8p1`.
fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = format!("{whole}{fraction}");
    let mantissa = u128::from_str_radix(&digits, 16).ok()?;
    let exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    // In two steps, since the whole power may be out of range where the product is not.
    let power = |exponent: i64| (exponent as f64).exp2();
    let number = mantissa as f64 * power(exponent / 2) * power(exponent - exponent / 2);
    (!digits.starts_with('+')).then_some(number)
}
