//! Input: `A B FACTOR`. Quantities against exact arithmetic on big integers.
#![no_main]

use std::cmp::Ordering;
use std::sync::LazyLock;

use celpack::fuzzing::Quantity;
use celpack_fuzz::parts;
use num_bigint::{BigInt, Sign};
use regex::Regex;

/// Past this many places, the smaller of two amounts cannot matter to anything that is asserted.
const FAR: i64 = 400;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // `FAR` must be past the last digit of any amount.
    let input = &input[..input.len().min(200)];
    let [a, b, factor] = parts(input, b' ').map(String::from_utf8_lossy);
    let (Some((a, exact_a)), Some((b, exact_b))) = (parse(&a), parse(&b)) else {
        return;
    };

    let difference = exact_a.plus(&exact_b.times(-1));
    assert_eq!(a.cmp(&b), difference.units.cmp(&BigInt::ZERO));
    assert_eq!(a.checked_add(b), b.checked_add(a));
    for (result, exact) in [
        (a.checked_add(b), exact_a.plus(&exact_b)),
        (a.checked_sub(b), difference),
    ] {
        match result {
            Some(result) => assert_amount(result, &exact),
            None => assert!([&exact_a, &exact_b, &exact].iter().any(|it| !it.is_small())),
        }
    }
    if let Some(back) = a.checked_add(b).and_then(|sum| sum.checked_sub(b)) {
        assert_eq!(back, a);
    }

    let factor = factor.parse().unwrap_or(2);
    match a.checked_mul(factor) {
        Some(product) => assert_amount(product, &exact_a.times(factor)),
        None => assert!(!exact_a.is_small() || digits(&(&exact_a.units * factor)) > 38),
    }
});

fn parse(text: &str) -> Option<(Quantity, Exact)> {
    let exact = Exact::read(text).map(|exact| exact.into_stored(text.ends_with('i')));
    match (Quantity::parse(text), exact) {
        (Ok(quantity), Some(exact)) => {
            assert_amount(quantity, &exact);
            return Some((quantity, exact));
        }
        (Err(true), Some(exact)) => assert!(!exact.is_small(), "{text} is not too precise"),
        // Whether a suffix may stand alone is a quirk of Go's, which the unit tests pin.
        (Err(false), Some(_)) => {
            let number = text.trim_start_matches(['+', '-', '.']);
            assert!(!number.starts_with(|c: char| c.is_ascii_digit()), "{text}");
        }
        (Err(false), None) => {}
        (parsed, None) => panic!("{text:?} is no quantity, and gave {parsed:?}"),
    }
    None
}

/// The text and the conversions of `quantity` all say `exact`.
fn assert_amount(quantity: Quantity, exact: &Exact) {
    let text = quantity.text();
    // No text has an exponent past an `i32`.
    if exact.exponent <= i32::MAX.into() {
        assert_eq!(Exact::read(&text).as_ref(), Some(exact), "{text}");
    }
    if exact.is_small() && exact.clone().into_stored(text.ends_with('i')) == *exact {
        assert_eq!(Quantity::parse(&text), Ok(quantity), "{text}");
    }

    let (int, double) = quantity.to_numbers();
    let whole = (exact.exponent >= 0).then(|| exact.units_at(0));
    assert_eq!(int, whole.and_then(|whole| whole.try_into().ok()), "{text}");
    let nearest = format!("{}e{}", exact.units, exact.exponent);
    let nearest: f64 = nearest.parse().unwrap();
    if nearest.is_normal() && nearest.abs() < 1e308 {
        assert!((double / nearest - 1.0).abs() < 1e-14, "{text}: {double}");
    }
}

/// `units * 10^exponent`, with no zero at the end of `units`.
#[derive(Clone, Debug, PartialEq)]
struct Exact {
    units: BigInt,
    exponent: i64,
}

impl Exact {
    fn new(mut units: BigInt, mut exponent: i64) -> Self {
        if units == BigInt::ZERO {
            exponent = 0;
        }
        while units != BigInt::ZERO && &units % 10 == BigInt::ZERO {
            (units, exponent) = (units / 10, exponent + 1);
        }
        Self { units, exponent }
    }

    fn read(text: &str) -> Option<Self> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            let suffix = "[KMGTPE]i|[numkMGTPE]?|[eE][+-]?[0-9]+";
            Regex::new(&format!(r"^([+-]?)([0-9]*)\.?([0-9]*)({suffix})$")).unwrap()
        });
        let (_, [sign, whole, fraction, suffix]) = FORM.captures(text)?.extract();
        let units: BigInt = format!("{sign}0{whole}{fraction}").parse().unwrap();
        let (shift, exponent) = match suffix.as_bytes() {
            [] => (0, 0),
            [letter, b'i'] => (10 * " KMGTPE".find(char::from(*letter))?, 0),
            [letter] => (0, 3 * "num kMGTPE".find(char::from(*letter))? as i64 - 9),
            _ => (0, suffix[1..].parse::<i32>().ok()?.into()),
        };
        Some(Self::new(units << shift, exponent - fraction.len() as i64))
    }

    /// Go rounds away from zero to nano-units, and caps a binary amount.
    fn into_stored(mut self, is_binary: bool) -> Self {
        let sign = match self.units.sign() {
            Sign::Minus => -1,
            _ => 1,
        };
        if self.exponent < -9 {
            self = Self::new(self.units / ten_to(-9 - self.exponent) + sign, -9);
        }
        let cap = Self::new(i64::MAX.into(), 0);
        match self
            .times(sign)
            .plus(&cap.times(-1))
            .units
            .cmp(&BigInt::ZERO)
        {
            Ordering::Greater if is_binary => cap.times(sign),
            _ => self,
        }
    }

    fn plus(&self, other: &Self) -> Self {
        match (self.units.sign(), other.units.sign()) {
            (_, Sign::NoSign) => self.clone(),
            (Sign::NoSign, _) => other.clone(),
            _ => {
                let exponent = self.exponent.min(other.exponent);
                Self::new(self.units_at(exponent) + other.units_at(exponent), exponent)
            }
        }
    }

    fn times(&self, factor: i64) -> Self {
        Self::new(&self.units * factor, self.exponent)
    }

    fn units_at(&self, exponent: i64) -> BigInt {
        &self.units * ten_to(self.exponent - exponent)
    }

    /// Whether a quantity must be able to hold it.
    fn is_small(&self) -> bool {
        digits(&self.units) < 38 && self.exponent < i64::from(i32::MAX) - FAR
    }
}

fn ten_to(exponent: i64) -> BigInt {
    BigInt::from(10).pow(exponent.min(FAR) as u32)
}

fn digits(units: &BigInt) -> usize {
    units.magnitude().to_string().len()
}
