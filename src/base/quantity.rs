//! Exact Kubernetes quantities, parsed, rounded and printed as apimachinery does.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

/// Nothing is finer than a nano-unit: parsing rounds away from zero to this power of ten.
const NANO: i32 = -9;
/// From 10^-9 to 10^18, in steps of a thousand.
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
/// From 2^10 to 2^60.
const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// An amount such as `64Mi`, `250m` or `1e3`. Amounts compare by value, whatever their spelling.
///
/// It holds 38 significant digits, where Go holds any number; in return no operation takes time
/// or memory that depends on the exponent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantity {
    /// The amount is `mantissa * 10^exponent`.
    mantissa: i128,
    exponent: i32,
    notation: Notation,
    /// Whether Go would hold this as a big decimal, which its `AsInt64` always refuses.
    wide: bool,
}

impl Quantity {
    /// Reads a JSON string or number, as the API server does.
    pub(crate) fn from_json(value: &serde_json::Value) -> Result<Self, InvalidQuantity> {
        match value {
            serde_json::Value::String(text) => text.trim().parse(),
            serde_json::Value::Number(number) => number.to_string().parse(),
            _ => Err(InvalidQuantity::Syntax),
        }
    }

    /// `None` if the sum needs more than 38 digits.
    pub(crate) fn checked_add(self, other: Self) -> Option<Self> {
        (self.plus(other)).or_else(|| self.compacted()?.plus(other.compacted()?))
    }

    pub(crate) fn checked_sub(self, other: Self) -> Option<Self> {
        self.checked_add(other.checked_mul(-1)?)
    }

    pub(crate) fn checked_mul(self, factor: i64) -> Option<Self> {
        (self.times(factor)).or_else(|| self.compacted()?.times(factor))
    }

    fn plus(self, other: Self) -> Option<Self> {
        let wide = self.wide || other.wide;
        match (self.mantissa, other.mantissa) {
            (_, 0) => return Some(Self { wide, ..self }),
            (0, _) => return Some(Self { wide, ..other }),
            _ => {}
        }
        let exponent = self.exponent.min(other.exponent);
        let (left, right) = (self.scaled_to(exponent)?, other.scaled_to(exponent)?);
        let mantissa = left.checked_add(right)?;
        Some(Self {
            mantissa,
            exponent,
            notation: self.notation,
            wide: wide || [left, right, mantissa].into_iter().any(exceeds_i64),
        })
    }

    fn times(self, factor: i64) -> Option<Self> {
        let mantissa = self.mantissa.checked_mul(factor.into())?;
        Some(Self {
            mantissa,
            wide: self.wide || exceeds_i64(mantissa),
            ..self
        })
    }

    /// The same amount with the most room to grow. Go's own scale is kept for as long as it fits,
    /// since it shows in the conversions.
    fn compacted(self) -> Option<Self> {
        let (mantissa, exponent) = self.significant();
        Some(Self {
            mantissa,
            exponent: exponent.try_into().ok()?,
            wide: true,
            ..self
        })
    }

    /// The mantissa without its final zeros, and the exponent that goes with it.
    fn significant(self) -> (i128, i64) {
        let (mut mantissa, mut exponent) = (self.mantissa, i64::from(self.exponent));
        while mantissa != 0 && mantissa % 10 == 0 {
            (mantissa, exponent) = (mantissa / 10, exponent + 1);
        }
        (mantissa, exponent)
    }

    /// The amount, if it is whole and fits.
    pub(crate) fn to_i64(self) -> Option<i64> {
        self.scaled_to(0)?.try_into().ok()
    }

    /// Go's `AsInt64`, which also refuses whole amounts that are spelt like `1.5Gi` or `1000m`.
    pub(crate) fn to_i64_as_spelt(self) -> Option<i64> {
        self.to_i64().filter(|_| !self.wide && self.exponent >= 0)
    }

    /// Go's `AsApproximateFloat64`, with its rounding errors.
    pub(crate) fn to_f64(self) -> f64 {
        self.mantissa as f64 * power_of_ten(self.exponent)
    }

    /// The mantissa at another exponent, if that is exact and fits.
    fn scaled_to(self, exponent: i32) -> Option<i128> {
        if self.mantissa == 0 {
            return Some(0);
        }
        let factor = 10_i128.checked_pow(self.exponent.abs_diff(exponent))?;
        if self.exponent >= exponent {
            self.mantissa.checked_mul(factor)
        } else {
            (self.mantissa % factor == 0).then(|| self.mantissa / factor)
        }
    }
}

impl From<i64> for Quantity {
    fn from(units: i64) -> Self {
        Self {
            mantissa: units.into(),
            exponent: 0,
            notation: Notation::Decimal,
            wide: false,
        }
    }
}

impl FromStr for Quantity {
    type Err = InvalidQuantity;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.is_empty() {
            return Err(InvalidQuantity::Syntax);
        }
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let literal = Literal::new(whole, fraction, suffix).ok_or(InvalidQuantity::Syntax)?;
        let mut quantity = match literal.narrow() {
            Some(quantity) => quantity,
            // Go reads a bare `Mi` as zero, but only on its fast path.
            None if whole.is_empty() && fraction.is_empty() => return Err(InvalidQuantity::Syntax),
            None => literal.wide().ok_or(InvalidQuantity::TooPrecise)?,
        };
        if text.starts_with('-') {
            quantity.mantissa = -quantity.mantissa;
        }
        Ok(quantity)
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        let exponent = self.exponent.min(other.exponent);
        match (self.scaled_to(exponent), other.scaled_to(exponent)) {
            (Some(left), Some(right)) => left.cmp(&right),
            // The side that overflows has the larger magnitude, so its sign decides.
            (None, _) => self.mantissa.cmp(&0),
            (_, None) => 0.cmp(&other.mantissa),
        }
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Quantity {}

/// The canonical form: no fraction, and the largest suffix of its family that loses nothing.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.mantissa == 0 {
            return f.write_str("0");
        }
        if let (Notation::Binary, Some(units)) = (self.notation, self.scaled_to(0))
            && units.unsigned_abs() >= 1024
        {
            let steps = (units.trailing_zeros() as usize / 10).min(BINARY_SUFFIXES.len());
            let suffix = BINARY_SUFFIXES.iter().take(steps).next_back();
            return write!(f, "{}{}", units >> (10 * steps), suffix.unwrap_or(&""));
        }
        let (mantissa, exponent) = self.significant();
        let zeros = exponent.rem_euclid(3);
        write!(f, "{mantissa}{}", "0".repeat(zeros as usize))?;
        let exponent = exponent - zeros;
        match DECIMAL_SUFFIXES.get((exponent - i64::from(NANO)) as usize / 3) {
            Some(suffix) if self.notation != Notation::Exponent || exponent == 0 => {
                f.write_str(suffix)
            }
            _ => write!(f, "e{exponent}"),
        }
    }
}

/// Why some text is not a quantity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InvalidQuantity {
    Syntax,
    TooPrecise,
}

impl fmt::Display for InvalidQuantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Syntax => "expected a quantity such as 250m, 64Mi or 1e3",
            Self::TooPrecise => "a quantity holds at most 38 significant digits",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Notation {
    Decimal,
    Binary,
    Exponent,
}

/// An unsigned quantity as written: `whole.fraction * 10^exponent * 2^shift`.
struct Literal<'a> {
    whole: &'a str,
    fraction: &'a str,
    exponent: i32,
    shift: usize,
    notation: Notation,
}

impl<'a> Literal<'a> {
    fn new(whole: &'a str, fraction: &'a str, suffix: &str) -> Option<Self> {
        let step = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix);
        let (notation, exponent, shift) = if let Some(step) = step(&BINARY_SUFFIXES) {
            (Notation::Binary, 0, 10 * (step + 1))
        } else if let Some(step) = step(&DECIMAL_SUFFIXES) {
            (Notation::Decimal, NANO + 3 * step as i32, 0)
        } else {
            let exponent = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
            (Notation::Exponent, exponent, 0)
        };
        Some(Self {
            whole: whole.trim_start_matches('0'),
            fraction,
            exponent,
            shift,
            notation,
        })
    }

    /// The amount, where Go's estimate says that it fits an `int64` without rounding.
    fn narrow(&self) -> Option<Quantity> {
        let length = self.whole.len().max(1) + self.fraction.len();
        let fits = match self.notation {
            Notation::Binary => self.fraction.is_empty() && length + self.shift * 3 / 10 < 15,
            Notation::Decimal | Notation::Exponent => length <= 18,
        };
        let exponent = self.exponent.saturating_sub(self.fraction.len() as i32);
        (fits && exponent >= NANO).then(|| Quantity {
            mantissa: self.digits().fold(0, |n, d| n * 10 + i128::from(d)) << self.shift,
            exponent,
            notation: self.notation,
            wide: false,
        })
    }

    fn wide(&self) -> Option<Quantity> {
        let cap = Quantity::from(i64::MAX);
        let (mantissa, exponent) = match self.rounded() {
            // Go counts these in nano-units, which shows in the last bit of `to_f64`.
            Some(amount) if self.notation != Notation::Binary || amount <= cap => {
                let nanos = amount.scaled_to(NANO).map(|mantissa| (mantissa, NANO));
                nanos.unwrap_or((amount.mantissa, amount.exponent))
            }
            _ if self.notation == Notation::Binary => (cap.mantissa, cap.exponent),
            _ => return None,
        };
        Some(Quantity {
            mantissa,
            exponent,
            notation: self.notation,
            wide: true,
        })
    }

    /// Long multiplication by `2^shift`, last digit first, so that any length is exact.
    fn rounded(&self) -> Option<Quantity> {
        let term = |digit: u64, exponent| Quantity {
            exponent,
            ..Quantity::from(digit as i64)
        };
        let mut place = i64::from(self.exponent) - self.fraction.len() as i64;
        let (mut sum, mut carry) = (Quantity::from(0), 0);
        let mut digits = self.digits().rev();
        while let Some(digit) = digits.next().or((carry > 0).then_some(0)) {
            let product = (u64::from(digit) << self.shift) + carry;
            carry = product / 10;
            match product % 10 {
                0 => {}
                _ if place < NANO.into() => sum = term(1, NANO),
                digit => sum = sum.checked_add(term(digit, place.try_into().ok()?))?,
            }
            place += 1;
        }
        Some(sum)
    }

    fn digits(&self) -> impl DoubleEndedIterator<Item = u8> {
        let digits = self.whole.bytes().chain(self.fraction.bytes());
        digits.map(|digit| digit - b'0')
    }
}

/// Splits after the leading ASCII digits.
pub(crate) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn exceeds_i64(number: i128) -> bool {
    i64::try_from(number).is_err()
}

/// Go's `math.Pow10`, which combines two correctly rounded powers.
fn power_of_ten(exponent: i32) -> f64 {
    let rounded = |exponent: i32| match exponent {
        ..=22 => 10_u128.pow(exponent.unsigned_abs()) as f64,
        _ => format!("1e{exponent}").parse().unwrap_or(f64::INFINITY),
    };
    match exponent {
        ..0 => 1.0 / rounded(-exponent),
        _ => rounded(exponent / 32 * 32) * rounded(exponent % 32),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::seeded;

    fn q(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn prints_the_canonical_form() {
        let cases = "1.5Gi=1536Mi 0.6Gi=644245094400m 6e8=600e6 1000m=1 1024Ki=1Mi 0.5Ki=512 \
            -1.5=-1500m 0.1n=1n -0.1n=-1n 1e-999999999=1e-9 1e999999999=1e999999999 Mi=0 \
            1000E=1e21 16Ei=9223372036854775807 1.0000000001=1000000001n 1E=1E 1E0=1 +007k=7k";
        for (text, canonical) in cases.split(' ').filter_map(|case| case.split_once('=')) {
            assert_eq!(q(text).to_string(), canonical, "{text}");
        }
    }

    #[test]
    fn refuses_other_text() {
        for text in "|1K|1GB| 1|1e|1e1.5|1.2.3|--1|Ei|1e99999999999|١".split('|') {
            assert_eq!(text.parse::<Quantity>(), Err(InvalidQuantity::Syntax));
        }
        let long = "9".repeat(100_000);
        assert_eq!(long.parse::<Quantity>(), Err(InvalidQuantity::TooPrecise));
        assert_eq!(q(&format!("0.{long}")), q("1"));
        assert_eq!(q(&format!("{long}Ki")), Quantity::from(i64::MAX));
    }

    #[test]
    fn orders_by_value_at_any_distance() {
        let ascending = "-1e999999999 -1Ki -1n 0e999999999 1n 1G 1Gi 1e40 1e999999999";
        let ascending: Vec<_> = ascending.split(' ').map(q).collect();
        for (i, left) in ascending.iter().enumerate() {
            for (j, right) in ascending.iter().enumerate() {
                assert_eq!(left.cmp(right), i.cmp(&j), "{left} and {right}");
            }
        }
    }

    #[test]
    fn arithmetic_is_exact_or_refused() {
        assert_eq!(q("0.1").checked_add(q("0.2")), Some(q("300m")));
        assert_eq!(q("1Gi").checked_sub(q("1.5Gi")), Some(q("-512Mi")));
        assert_eq!(q("1.5Gi").checked_mul(2).unwrap().to_string(), "3Gi");
        assert_eq!(q("1e999999999").checked_add(q("1")), None);
    }

    #[test]
    fn final_zeros_do_not_count_against_the_38_digits() {
        let large = q("100000000000000000000000000000");
        assert_eq!(large.checked_mul(7), Some(q("7e29")));
        assert_eq!(large.checked_add(large), Some(q("2e29")));
        assert_eq!(q("1e30").checked_sub(large), Some(q("9e29")));
    }

    const AMOUNT: &str = r"-?[0-9]{1,6}(\.[0-9]{1,4})?(n|m||k|G|Ki|Gi|e-?[0-6])";

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn printing_and_subtraction_undo_parsing_and_addition(a in AMOUNT, b in AMOUNT) {
            let (a, b) = (q(&a), q(&b));
            prop_assert_eq!(q(&a.to_string()), a);
            prop_assert_eq!(a.checked_add(b).unwrap().checked_sub(b), Some(a));
            prop_assert_eq!(a.checked_sub(b).unwrap().cmp(&q("0")), a.cmp(&b));
        }
    }

    #[test]
    fn converts() {
        assert_eq!(q("1.5Gi").to_i64(), Some(1_610_612_736));
        assert_eq!(q("1.5Gi").to_i64_as_spelt(), None);
        assert_eq!(q("1500m").to_i64(), None);
        assert_eq!(q("1e999999999").to_f64(), f64::INFINITY);
        assert_eq!(Quantity::from_json(&0.25.into()), Ok(q("250m")));
    }
}
