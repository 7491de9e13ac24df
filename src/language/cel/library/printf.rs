//! `'%s'.format([..])`, in the early version that the API server keeps: numbers are written for
//! the `en_US` locale, and lists and maps as CEL.

use super::go::float::split_exponent;
use super::go::quote::Quoted;
use super::to_text;
use crate::base::quantity::split_digits;
use crate::language::cel::function::Type::{Dyn, List, String as Text};
use crate::language::cel::function::{Function, signature};
use crate::language::cel::{Context, Evaluation, Halt, ListBuilder, Map, TextBuilder, Value};

pub(super) const FUNCTIONS: &[Function] = &[Function::receiver(
    "format",
    &[signature(&[Text, List(&Dyn)], Text)],
    format,
)];

const DEFAULT_PRECISION: u8 = 6;

fn format<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let [Value::String(mut template), Value::List(values)] = *args else {
        return Err(cx.no_overload());
    };
    cx.charge_scan(template.len())?;
    let mut printer = Printer::new(cx);
    let mut values = values.iter();
    while let Some((literal, clause)) = template.split_once('%') {
        printer.text.push_str(literal)?;
        if let Some(rest) = clause.strip_prefix('%') {
            printer.text.push('%')?;
            template = rest;
            continue;
        }
        let (precision, rest) = match clause.strip_prefix('.').map(split_digits) {
            Some((digits, rest)) => (digits.parse(), rest),
            None => (Ok(DEFAULT_PRECISION), clause),
        };
        let precision = precision.map_err(|_| cx.error("a precision is a number up to 255"))?;
        let mut rest = rest.chars();
        let verb = rest
            .next()
            .ok_or_else(|| cx.error("the template ends within a clause"))?;
        let value = values
            .next()
            .ok_or_else(|| cx.error("the template has more clauses than values"))?;
        printer.clause(verb, precision.into(), value)?;
        template = rest.as_str();
    }
    printer.text.push_str(template)?;
    Ok(Value::String(printer.text.finish()))
}

type Written<'a> = Result<(), Halt<'a>>;

struct Printer<'c, 'a> {
    cx: &'c Context<'a>,
    text: TextBuilder<'c, 'a>,
}

impl<'c, 'a> Printer<'c, 'a> {
    fn new(cx: &'c Context<'a>) -> Self {
        let text = cx.text_builder();
        Self { cx, text }
    }

    fn clause(&mut self, verb: char, precision: usize, value: Value<'a>) -> Written<'a> {
        match (verb, value) {
            ('s', Value::List(_) | Value::Map(_) | Value::Null) => self.literal(value, 0),
            ('s', _) => self.plain(value),
            ('d' | 'b' | 'o' | 'x' | 'X', Value::Int(int)) => self.integer(verb, int.into()),
            ('d' | 'b' | 'o' | 'x' | 'X', Value::Uint(uint)) => self.integer(verb, uint.into()),
            ('b', Value::Bool(bool)) => self.integer(verb, bool.into()),
            ('x' | 'X', Value::String(text)) => self.hex(verb, text.as_bytes()),
            ('x' | 'X', Value::Bytes(bytes)) => self.hex(verb, bytes),
            ('f' | 'e', Value::Double(double)) => self.double(verb, precision, double),
            ('f' | 'e', Value::String(text @ ("NaN" | "Infinity" | "-Infinity"))) => {
                self.double(verb, precision, text.parse().unwrap_or(f64::NAN))
            }
            _ => {
                let found = value.type_name();
                Err(self.cx.fail(format_args!(
                    "`%{verb}` cannot format a value of type {found}"
                )))
            }
        }
    }

    fn integer(&mut self, verb: char, integer: i128) -> Written<'a> {
        let (sign, digits) = (
            if integer < 0 { "-" } else { "" },
            integer.unsigned_abs() as u64,
        );
        match verb {
            'b' => self.text.push_fmt(format_args!("{sign}{digits:b}")),
            'o' => self.text.push_fmt(format_args!("{sign}{digits:o}")),
            'x' => self.text.push_fmt(format_args!("{sign}{digits:x}")),
            'X' => self.text.push_fmt(format_args!("{sign}{digits:X}")),
            _ => self.text.push_fmt(format_args!("{sign}{digits}")),
        }
    }

    fn hex(&mut self, verb: char, bytes: &[u8]) -> Written<'a> {
        self.cx.charge(8 + 2 * bytes.len() as u64)?;
        self.text.push_str(&match verb {
            'x' => hex::encode(bytes),
            _ => hex::encode_upper(bytes),
        })
    }

    fn double(&mut self, verb: char, precision: usize, double: f64) -> Written<'a> {
        self.charge_digits(double, precision)?;
        let digits = match double.abs() {
            f64::INFINITY => "∞".to_owned(),
            magnitude if magnitude.is_nan() => "NaN".to_owned(),
            magnitude if verb == 'e' => scientific(magnitude),
            magnitude => grouped(&format!("{magnitude:.precision$}")),
        };
        let number = format!("{}{digits}", if double < 0.0 { "-" } else { "" });
        // The server takes the precision of `%e` for a width.
        let width = if verb == 'e' { precision } else { 0 };
        self.text.push_fmt(format_args!("{number:>width$}"))
    }

    /// Exact digits come from arithmetic on big numbers.
    fn charge_digits(&self, double: f64, precision: usize) -> Written<'a> {
        let magnitude = if double.is_normal() {
            double.abs().log10().abs()
        } else {
            0.0
        };
        self.cx
            .charge(100 + 10 * (precision as u64 + magnitude as u64))
    }

    fn plain(&mut self, value: Value<'a>) -> Written<'a> {
        match value {
            Value::Optional(_) | Value::Extension(_) => {
                Err(self.cx.expected("a value that `%s` can format", value))
            }
            _ => self.text.push_str(to_text(self.cx, value)?),
        }
    }

    /// Writes `value` as it would stand in an expression.
    fn literal(&mut self, value: Value<'a>, depth: usize) -> Written<'a> {
        let (before, after) = match value {
            Value::Null => return self.text.push_str("null"),
            Value::Map(map) => return self.map(map, self.cx.deeper(depth)?),
            Value::List(list) => {
                self.text.push('[')?;
                for (index, element) in list.iter().enumerate() {
                    self.text.push_str(if index == 0 { "" } else { ", " })?;
                    self.literal(element, self.cx.deeper(depth)?)?;
                }
                return self.text.push(']');
            }
            Value::Double(double) if double.is_finite() => {
                self.charge_digits(double, DEFAULT_PRECISION.into())?;
                return self.text.push_fmt(format_args!("{double:.6}"));
            }
            Value::Double(_) | Value::String(_) => ("", ""),
            Value::Bytes(_) => ("b", ""),
            Value::Timestamp(_) => ("timestamp(", ")"),
            Value::Duration(_) => ("duration(", ")"),
            _ => return self.plain(value),
        };
        let text = to_text(self.cx, value)?;
        self.cx.charge_parse(text, 2)?;
        self.text
            .push_fmt(format_args!("{before}{}{after}", Quoted(text)))
    }

    /// The entries are in the order of their keys as written.
    fn map(&mut self, map: Map<'a>, depth: usize) -> Written<'a> {
        let mut entries = ListBuilder::with_capacity(self.cx, map.len())?;
        for (key, value) in map.iter() {
            let mut written = Self::new(self.cx);
            written.literal(key, depth)?;
            entries.push((Value::String(written.text.finish()), value))?;
        }
        entries.sort_by_first(|a, b| a.as_str().cmp(&b.as_str()))?;

        self.text.push('{')?;
        for (index, &(key, value)) in entries.as_mut_slice().iter().enumerate() {
            self.text.push_str(if index == 0 { "" } else { ", " })?;
            self.plain(key)?;
            self.text.push(':')?;
            self.literal(value, depth)?;
        }
        self.text.push('}')
    }
}

/// Puts commas between the thousands of an unsigned number.
fn grouped(number: &str) -> String {
    let (whole, fraction) = split_digits(number);
    let mut text = String::new();
    for (index, digit) in whole.char_indices() {
        if index > 0 && (whole.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text + fraction
}

/// Such as `1.500000×10⁻⁰⁷`.
fn scientific(magnitude: f64) -> String {
    let text = format!("{magnitude:.6e}");
    let (digits, exponent) = split_exponent(&text).unwrap_or_default();
    let sign = if exponent < 0 { "⁻" } else { "" };
    let raise = |digit: u8| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth((digit - b'0').into());
    let exponent: String = format!("{:02}", exponent.abs())
        .bytes()
        .filter_map(raise)
        .collect();
    format!("{digits}×10{sign}{exponent}")
}
