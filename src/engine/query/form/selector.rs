//! Kubernetes label selectors.

use crate::engine::query::topic::Key;
use crate::language::cel::{Context, Halt, Value};
use crate::language::object::{Item, Object};

/// Requirements that must all hold. With none, it selects everything.
#[derive(Default)]
pub(super) struct Selector<'a>(Vec<Requirement<'a>>);

struct Requirement<'a> {
    key: &'a str,
    /// `None` asks only that the label exists.
    values: Option<Vec<&'a str>>,
    negated: bool,
}

impl<'a> Selector<'a> {
    /// Requires each label of a map, and says how many there are.
    pub(super) fn add_labels(
        &mut self,
        labels: Value<'a>,
        cx: &Context<'a>,
    ) -> Result<usize, Halt<'a>> {
        let Value::Map(labels) = labels else {
            return Err(cx.expected("a map of labels", labels));
        };
        cx.reserve(labels.len() * size_of::<Requirement<'_>>())?;
        for (key, value) in labels.iter() {
            self.0.push(Requirement {
                key: string(key, cx)?,
                values: Some(vec![string(value, cx)?]),
                negated: false,
            });
        }
        Ok(labels.len())
    }

    /// Requires what a LabelSelector does.
    pub(super) fn add_selector(
        &mut self,
        selector: Value<'a>,
        cx: &Context<'a>,
    ) -> Result<(), Halt<'a>> {
        let Value::Map(fields) = selector else {
            return Err(cx.expected("a LabelSelector", selector));
        };
        for (field, value) in fields.iter() {
            match (field.as_str(), value) {
                (Some("matchLabels"), _) => drop(self.add_labels(value, cx)?),
                (Some("matchExpressions"), Value::List(expressions)) => {
                    for expression in expressions.iter() {
                        self.0.push(Requirement::parse(expression, cx)?);
                    }
                }
                // Read as an empty selector, a plain map of labels would select everything.
                _ => {
                    let why = "a `selector` has only matchLabels and matchExpressions; a plain map goes under `labels`";
                    return Err(cx.error(why));
                }
            }
        }
        Ok(())
    }

    /// Sets of keys, of each of which a selected object has at least one.
    pub(super) fn keys(&self) -> impl Iterator<Item = Vec<Key<'a>>> {
        self.0.iter().filter(|it| !it.negated).filter_map(|it| {
            let values = it.values.as_ref()?.iter();
            Some(values.map(|value| Key::Label(it.key, value)).collect())
        })
    }

    /// The cost of one [`matches`](Self::matches).
    pub(super) fn cost(&self) -> u64 {
        let values = self
            .0
            .iter()
            .map(|it| it.values.as_ref().map_or(0, Vec::len));
        values.map(|values| 4 + values as u64).sum()
    }

    pub(super) fn matches(&self, object: &Object) -> bool {
        let labels = object.root().at(&["metadata", "labels"]);
        self.0.iter().all(|it| {
            let value = labels
                .and_then(|labels| labels.at(&[it.key]))
                .and_then(Item::as_str);
            let allowed = |value| {
                it.values
                    .as_ref()
                    .is_none_or(|values| values.contains(&value))
            };
            value.is_some_and(allowed) != it.negated
        })
    }
}

impl<'a> Requirement<'a> {
    fn parse(expression: Value<'a>, cx: &Context<'a>) -> Result<Self, Halt<'a>> {
        let field = |name| expression.field(name).unwrap_or(Value::Null);
        let values = || match field("values") {
            Value::List(values) => {
                cx.reserve(values.len() * size_of::<&str>())?;
                values.iter().map(|value| string(value, cx)).collect()
            }
            other => Err(cx.expected("a list of label values", other)),
        };
        cx.reserve(size_of::<Self>())?;
        let (values, negated) = match string(field("operator"), cx)? {
            "In" => (Some(values()?), false),
            "NotIn" => (Some(values()?), true),
            "Exists" => (None, false),
            "DoesNotExist" => (None, true),
            _ => return Err(cx.error("a selector's operator is In, NotIn, Exists or DoesNotExist")),
        };
        let key = string(field("key"), cx)?;
        Ok(Self {
            key,
            values,
            negated,
        })
    }
}

/// Label text is hashed and compared for many objects, so its length is bounded.
fn string<'a>(value: Value<'a>, cx: &Context<'a>) -> Result<&'a str, Halt<'a>> {
    const MAX_BYTES: usize = 320;

    cx.charge(4)?;
    match value.as_str() {
        Some(text) if text.len() <= MAX_BYTES => Ok(text),
        Some(_) => Err(cx.error("a label's key or value has at most 320 bytes")),
        None => Err(cx.expected("a string", value)),
    }
}
