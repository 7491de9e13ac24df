//! Paths to a field: `spec.containers[name=$container].resources.limits["example.com/gpu"]`.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Reason, Violation};

const MAX_SEGMENTS: usize = 16;
/// The longest field name or list key: an annotation's prefix, a slash and its name.
const MAX_NAME_BYTES: usize = 317;

/// Starts and ends with a field, and never picks from a list twice in a row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Path(Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Segment {
    Field(String),
    /// The element of a list whose field `key` matches.
    Element {
        key: String,
        pick: Pick,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pick {
    Param(String),
    Literal(String),
}

/// Where a path leads in one object.
pub(crate) struct Place<'a> {
    /// The tokens of a JSON Pointer.
    pub(crate) tokens: Vec<String>,
    /// How many maps above the field are absent.
    pub(super) missing_parents: usize,
    pub(crate) value: Option<&'a Value>,
}

impl Path {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let mut segments = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            let segment = if eat(&mut rest, '[') {
                bracketed(&mut rest)?
            } else if segments.is_empty() || eat(&mut rest, '.') {
                Segment::Field(word(&mut rest)?)
            } else {
                return Err(format!("expected `.` or `[` before `{rest}`"));
            };
            let after_field = matches!(segments.last(), Some(Segment::Field(_)));
            if matches!(segment, Segment::Element { .. }) && !after_field {
                return Err("`[field=value]` must follow the name of a list".into());
            }
            if segments.len() == MAX_SEGMENTS {
                return Err(format!("a path has at most {MAX_SEGMENTS} parts"));
            }
            segments.push(segment);
        }
        match segments.last() {
            Some(Segment::Field(_)) => Ok(Self(segments)),
            _ => Err("a path must end in a field".into()),
        }
    }

    pub(crate) fn segments(&self) -> &[Segment] {
        &self.0
    }

    pub(super) fn fields(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(|segment| match segment {
            Segment::Field(name) => Some(&**name),
            Segment::Element { .. } => None,
        })
    }

    /// The parameters that pick list elements.
    pub(super) fn params(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|segment| match segment {
            Segment::Element {
                pick: Pick::Param(name),
                ..
            } => Some(&**name),
            _ => None,
        })
    }

    /// Whether one path could lead to the other's field, or into it.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.fields().zip(other.fields()).all(|(a, b)| a == b)
    }

    /// Replaces each parameter with its value. `None` if one is absent.
    pub(crate) fn bind(&self, params: &Map<String, Value>) -> Result<Option<Self>, Violation> {
        let mut bound = self.clone();
        for segment in &mut bound.0 {
            if let Segment::Element { pick, .. } = segment
                && let Pick::Param(name) = pick
            {
                let Some(value) = params.get(name) else {
                    return Ok(None);
                };
                let text = key_text(value)
                    .filter(|text| is_plain_word(text))
                    .ok_or_else(|| {
                        let message = format!("`{name}` must be a name or an integer");
                        Violation::new(Reason::Schema, message)
                    })?;
                *pick = Pick::Literal(text.into_owned());
            }
        }
        Ok(Some(bound))
    }

    /// Follows a bound path. Maps on the way may be absent; list elements may not.
    pub(crate) fn locate<'a>(&self, object: &'a Value) -> Result<Place<'a>, Violation> {
        let refuse = |why| Violation::new(Reason::NoSuchElement, format!("{self}: {why}"));
        let mut place = Place {
            tokens: Vec::new(),
            missing_parents: 0,
            value: Some(object),
        };
        for segment in &self.0 {
            let (token, value) = match (segment, place.value) {
                (Segment::Field(name), Some(Value::Object(map))) => (name.clone(), map.get(name)),
                (Segment::Field(name), None) => {
                    place.missing_parents += 1;
                    (name.clone(), None)
                }
                (Segment::Field(_), Some(_)) => return Err(refuse("a parent is not a map")),
                (Segment::Element { key, pick }, list) => {
                    let elements = list.and_then(Value::as_array).into_iter().flatten();
                    let mut matching = elements.enumerate().filter(|(_, element)| {
                        let text = element.get(key).and_then(key_text);
                        matches!(pick, Pick::Literal(wanted) if text.as_deref() == Some(wanted))
                    });
                    match (matching.next(), matching.next()) {
                        (Some((index, element)), None) => (index.to_string(), Some(element)),
                        (None, _) => return Err(refuse("no such element")),
                        _ => return Err(refuse("more than one element matches")),
                    }
                }
            };
            place.tokens.push(token);
            place.value = value.filter(|value| !value.is_null());
        }
        Ok(place)
    }
}

/// A list key, which is a string or an integer, as text.
pub(super) fn key_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        _ => value.as_i64().map(|number| number.to_string().into()),
    }
}

/// What follows a `[`, up to and with its `]`.
fn bracketed(rest: &mut &str) -> Result<Segment, String> {
    let segment = if rest.starts_with('"') {
        Segment::Field(quoted(rest)?)
    } else {
        let key = word(rest)?;
        if !eat(rest, '=') {
            return Err("pick a list element by a field, as in `[name=$container]`".into());
        }
        let pick = if eat(rest, '$') {
            Pick::Param(word(rest)?)
        } else if rest.starts_with('"') {
            Pick::Literal(quoted(rest)?)
        } else {
            Pick::Literal(word(rest)?)
        };
        Segment::Element { key, pick }
    };
    if eat(rest, ']') {
        Ok(segment)
    } else {
        Err("expected `]`".into())
    }
}

fn word(rest: &mut &str) -> Result<String, String> {
    let (word, tail) = rest.split_at(rest.find(|c| !is_word_char(c)).unwrap_or(rest.len()));
    if !is_plain_word(word) {
        return Err(format!("expected a name at `{rest}`"));
    }
    *rest = tail;
    Ok(word.to_owned())
}

/// A JSON string.
fn quoted(rest: &mut &str) -> Result<String, String> {
    let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
    let Some(text) = strings
        .next()
        .and_then(Result::ok)
        .filter(|text| is_plain_word(text))
    else {
        return Err(format!("expected a quoted name at `{rest}`"));
    };
    *rest = rest.get(strings.byte_offset()..).unwrap_or_default();
    Ok(text)
}

fn eat(rest: &mut &str, wanted: char) -> bool {
    rest.strip_prefix(wanted).map(|tail| *rest = tail).is_some()
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

/// Whether `text` is short, and safe to print.
pub(super) fn is_plain_word(text: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&text.len()) && crate::printable(text) == text
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = |text: &str| text.chars().all(is_word_char);
        for (index, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Field(name) if !is_word(name) => write!(f, "[{}]", Value::from(&**name)),
                Segment::Field(name) if index == 0 => f.write_str(name),
                Segment::Field(name) => write!(f, ".{name}"),
                Segment::Element { key, pick } => match pick {
                    Pick::Param(name) => write!(f, "[{key}=${name}]"),
                    Pick::Literal(text) if is_word(text) => write!(f, "[{key}={text}]"),
                    Pick::Literal(text) => write!(f, "[{key}={}]", Value::from(&**text)),
                },
            }?;
        }
        Ok(())
    }
}

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text)
    }
}

impl From<Path> for String {
    fn from(path: Path) -> Self {
        path.to_string()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_prints_as_it_was_written() {
        for text in [
            "spec.replicas",
            r#"spec.containers[name=$c].limits["example.com/gpu"]"#,
            r#"spec.ports[port=80].rules[host="a.b\"]"].weight"#,
        ] {
            assert_eq!(Path::parse(text).unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_malformed_path_is_refused() {
        let deep = ["a"; MAX_SEGMENTS + 1].join(".");
        for text in [
            "",
            ".a",
            "a.",
            "a..b",
            "a[0].b",
            "a[*].b",
            "a[k=v]",
            "[k=v].a",
            "a[k=v][k=v].b",
            "a[k=$].b",
            "a[k=v.b",
            "a.$b",
            "a/b",
            r#"a[""]"#,
            r#"a["\n"]"#,
            r#"a["b"#,
            &deep,
        ] {
            assert!(Path::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_parameter_is_never_syntax() {
        let params = json!({"c": r#"a"].image["b"#});
        let path = Path::parse("list[name=$c].size").unwrap();
        let bound = path.bind(params.as_object().unwrap()).unwrap().unwrap();
        let reread = Path::parse(&bound.to_string()).unwrap();
        assert_eq!(reread.fields().collect::<Vec<_>>(), ["list", "size"]);
        assert_eq!(reread, bound);
    }
}
