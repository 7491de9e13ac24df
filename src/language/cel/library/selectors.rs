//! Kubernetes selectors, as `list` queries and the scheduling functions both read them.

use crate::language::cel::{Context, Halt, Value};
use crate::language::object::Key;

/// Requirements that must all hold. With none, it selects everything.
#[derive(Default)]
pub(crate) struct Selector<'a>(Vec<Requirement<'a>>);

pub(super) struct Requirement<'a> {
    pub(super) key: &'a str,
    operator: Operator,
    values: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    /// Only a node selector has these two.
    Gt,
    Lt,
}

impl<'a> Selector<'a> {
    /// Requires each label of a map, and says how many there are.
    pub(crate) fn add_labels(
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
                operator: Operator::In,
                values: vec![string(value, cx)?],
            });
        }
        Ok(labels.len())
    }

    /// Requires what a LabelSelector does.
    pub(crate) fn add_selector(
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
                        let requirement = Requirement::parse(expression, cx)?;
                        if matches!(requirement.operator, Operator::Gt | Operator::Lt) {
                            return Err(cx.error(UNKNOWN_OPERATOR));
                        }
                        self.0.push(requirement);
                    }
                }
                // Read as an empty selector, a plain map of labels would select everything.
                _ => {
                    let why = "a `selector` has only matchLabels and matchExpressions; a plain map goes under `labels`, or to `matchesLabels`";
                    return Err(cx.error(why));
                }
            }
        }
        Ok(())
    }

    /// The labels that a selected object must have, each with the values that it may have.
    pub(crate) fn required(&self) -> impl Iterator<Item = (&'a str, &[&'a str])> {
        let positive = self.0.iter().filter(|it| it.operator == Operator::In);
        positive.map(|it| (it.key, it.values.as_slice()))
    }

    /// The cost of one [`matches`](Self::matches).
    pub(crate) fn cost(&self) -> u64 {
        self.0.iter().map(|it| 4 + it.values.len() as u64).sum()
    }

    /// Whether the `metadata.labels` of `object` meet every requirement.
    pub(crate) fn matches(&self, object: Value<'_>) -> bool {
        self.0.iter().all(|it| it.admits(label(object, it.key)))
    }
}

const UNKNOWN_OPERATOR: &str = "a selector's operator is In, NotIn, Exists or DoesNotExist";

impl<'a> Requirement<'a> {
    pub(super) fn parse(expression: Value<'a>, cx: &Context<'a>) -> Result<Self, Halt<'a>> {
        let field = |name| expression.field(name).unwrap_or(Value::Null);
        cx.reserve(size_of::<Self>())?;
        let operator = match string(field("operator"), cx)? {
            "In" => Operator::In,
            "NotIn" => Operator::NotIn,
            "Exists" => Operator::Exists,
            "DoesNotExist" => Operator::DoesNotExist,
            "Gt" => Operator::Gt,
            "Lt" => Operator::Lt,
            _ => return Err(cx.error(UNKNOWN_OPERATOR)),
        };
        let values = match (operator, field("values")) {
            (Operator::Exists | Operator::DoesNotExist, _) => Vec::new(),
            (_, Value::List(values)) => {
                cx.reserve(values.len() * size_of::<&str>())?;
                let values = values.iter().map(|value| string(value, cx));
                values.collect::<Result<_, _>>()?
            }
            (_, other) => return Err(cx.expected("a list of label values", other)),
        };
        Ok(Self {
            key: string(field("key"), cx)?,
            operator,
            values,
        })
    }

    /// Whether it holds where the key has this value, or is absent.
    pub(super) fn admits(&self, value: Option<&str>) -> bool {
        let is_listed = || value.is_some_and(|value| self.values.contains(&value));
        let order = || {
            let [bound] = *self.values else { return None };
            // The bound must be a label's value too, and none begins with a sign.
            let bound = Some(bound).filter(|it| !it.starts_with(['+', '-']))?;
            let value = value.filter(|it| it.len() <= MAX_BYTES)?;
            Some(value.parse::<i64>().ok()?.cmp(&bound.parse().ok()?))
        };
        match self.operator {
            Operator::In => is_listed(),
            Operator::NotIn => !is_listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => order().is_some_and(|order| order.is_gt()),
            Operator::Lt => order().is_some_and(|order| order.is_lt()),
        }
    }
}

pub(super) fn label<'a>(object: Value<'a>, key: &str) -> Option<&'a str> {
    let labels = object.at(Key::METADATA)?.at(Key::LABELS)?;
    labels.field(key)?.as_str()
}

/// Label text is hashed and compared for many objects, so its length is bounded.
const MAX_BYTES: usize = 320;

pub(super) fn string<'a>(value: Value<'a>, cx: &Context<'a>) -> Result<&'a str, Halt<'a>> {
    cx.charge(4)?;
    match value.as_str() {
        Some(text) if text.len() <= MAX_BYTES => Ok(text),
        Some(_) => Err(cx.error("a label's key or value has at most 320 bytes")),
        None => Err(cx.expected("a string", value)),
    }
}
