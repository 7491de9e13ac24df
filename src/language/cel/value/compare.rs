//! Equality and ordering.

use std::cmp::Ordering;

use super::{List, Value};
use crate::language::cel::context::BYTES_PER_COST;
use crate::language::cel::{Context, Halt};

impl Value<'_> {
    /// `None` if the types have no order between them; `Some(None)` if one value is NaN.
    #[inline]
    pub(crate) fn order(self, other: Value<'_>) -> Option<Option<Ordering>> {
        use Value::{Bool, Bytes, Double, Duration, Int, String, Timestamp, Uint};
        Some(Some(match (self, other) {
            (Int(a), Int(b)) | (Duration(a), Duration(b)) => a.cmp(&b),
            (Uint(a), Uint(b)) => a.cmp(&b),
            (Int(a), Uint(b)) => i128::from(a).cmp(&b.into()),
            (Uint(a), Int(b)) => i128::from(a).cmp(&b.into()),
            (Bool(a), Bool(b)) => a.cmp(&b),
            (String(a), String(b)) => a.cmp(b),
            (Bytes(a), Bytes(b)) => a.cmp(b),
            (Timestamp(a), Timestamp(b)) => a.unix_nanos().cmp(&b.unix_nanos()),
            // An integer is rounded to meet a double, as in cel-go.
            (Double(a), b) => return Some(a.partial_cmp(&b.to_double()?)),
            (a, Double(b)) => return Some(a.to_double()?.partial_cmp(&b)),
            _ => return None,
        }))
    }

    /// The most that comparing this with another scalar can cost.
    #[inline]
    pub(crate) fn comparison_cost(self) -> u64 {
        let bytes = match self {
            Self::String(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Extension(extension) => extension.text_len(),
            _ => 0,
        };
        1 + (bytes / BYTES_PER_COST) as u64
    }

    fn to_double(self) -> Option<f64> {
        match self {
            Self::Int(int) => Some(int as f64),
            Self::Uint(uint) => Some(uint as f64),
            Self::Double(double) => Some(double),
            _ => None,
        }
    }
}

impl<'a> Context<'a> {
    /// CEL's `==`: values of different types are unequal, but for numbers.
    #[inline]
    pub(crate) fn equal(&self, a: Value<'a>, b: Value<'a>) -> Result<bool, Halt<'a>> {
        match (a, b) {
            (Value::Int(a), Value::Int(b)) => Ok(a == b),
            (Value::String(a), Value::String(b)) if a.len() != b.len() => Ok(false),
            _ => self.equal_within(a, b, 0),
        }
    }

    /// [`Value::order`], paid for. Types with no order between them are an error.
    #[inline]
    pub(crate) fn compare(&self, a: Value<'a>, b: Value<'a>) -> Result<Option<Ordering>, Halt<'a>> {
        self.charge(a.comparison_cost())?;
        a.order(b).ok_or_else(|| self.no_overload())
    }

    /// CEL's `in`, for a list.
    #[inline]
    pub(crate) fn contains(&self, list: List<'a>, wanted: Value<'a>) -> Result<bool, Halt<'a>> {
        for element in list.iter() {
            self.charge(1)?;
            if self.equal(element, wanted)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn equal_within(&self, a: Value<'a>, b: Value<'a>, depth: usize) -> Result<bool, Halt<'a>> {
        self.charge(3 + a.comparison_cost())?;
        let equal = |a, b| self.equal_within(a, b, self.deeper(depth)?);
        Ok(match (a, b) {
            (Value::String(a), Value::String(b)) | (Value::Type(a), Value::Type(b)) => a == b,
            (Value::Null, Value::Null) | (Value::Optional(None), Value::Optional(None)) => true,
            (Value::Optional(Some(a)), Value::Optional(Some(b))) => equal(*a, *b)?,
            (Value::Extension(a), Value::Extension(b)) => a == b,
            (Value::List(a), Value::List(b)) if a.len() == b.len() => {
                for (a, b) in a.iter().zip(b.iter()) {
                    if !equal(a, b)? {
                        return Ok(false);
                    }
                }
                true
            }
            (Value::Map(a), Value::Map(b)) if a.len() == b.len() => {
                for (a, b) in a.iter().zip(b.iter()) {
                    if !equal(a.0, b.0)? || !equal(a.1, b.1)? {
                        return Ok(false);
                    }
                }
                true
            }
            _ => a.order(b) == Some(Some(Ordering::Equal)),
        })
    }
}
