//! What an unquoted scalar means.

use serde::Serialize;
use serde_json::Value;

/// The type and value of an unquoted scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Plain {
    Null,
    Bool(bool),
    Int(i64),
    /// An integer above `i64::MAX`.
    Uint(u64),
    /// Always finite: JSON has no `.inf` or `.nan`, so those stay text.
    Float(f64),
    Text,
}

impl Plain {
    /// Follows YAML 1.2's core schema, except that `0644` is octal, as it is to Kubernetes.
    pub(crate) fn resolve(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "true" | "True" | "TRUE" => Self::Bool(true),
            "false" | "False" | "FALSE" => Self::Bool(false),
            _ => Self::number(text).unwrap_or(Self::Text),
        }
    }

    /// Also knows YAML 1.1's words for booleans. A lone `y` or `n` is far likelier to be a name.
    pub(crate) fn resolve_as_kubectl(text: &str) -> Self {
        match text {
            "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Self::Bool(true),
            "no" | "No" | "NO" | "off" | "Off" | "OFF" => Self::Bool(false),
            _ => Self::resolve(text),
        }
    }

    pub(super) fn to_json(self, text: &str) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => value.into(),
            Self::Int(value) => value.into(),
            Self::Uint(value) => value.into(),
            Self::Float(value) => value.into(),
            Self::Text => text.into(),
        }
    }

    fn number(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (radix, prefix) = match unsigned.as_bytes() {
            [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => (16, 2),
            [b'0', b'o', b'0'..=b'7', ..] => (8, 2),
            [b'0', b'0'..=b'7', ..] => (8, 1),
            [b'0'..=b'9' | b'.', ..] => (10, 0),
            _ => return None,
        };
        let Ok(magnitude) = u64::from_str_radix(unsigned.get(prefix..)?, radix) else {
            return Self::float(text);
        };
        if text.starts_with('-') {
            let negative = 0_i64.checked_sub_unsigned(magnitude);
            return negative.map(Self::Int).or_else(|| Self::float(text));
        }
        Some(i64::try_from(magnitude).map_or(Self::Uint(magnitude), Self::Int))
    }

    fn float(text: &str) -> Option<Self> {
        let value: f64 = text.parse().ok()?;
        value.is_finite().then_some(Self::Float(value))
    }
}

/// Appends a scalar as JSON.
pub(super) fn write_scalar(json: &mut Vec<u8>, text: &str, meaning: Plain) {
    match meaning {
        Plain::Text => write_text(json, text),
        _ => write(json, &meaning.to_json(text)),
    }
}

pub(super) fn write_text(json: &mut Vec<u8>, text: &str) {
    write(json, text);
}

fn write(json: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    // Writing a scalar to memory cannot fail.
    let _ = serde_json::to_writer(json, value);
}
