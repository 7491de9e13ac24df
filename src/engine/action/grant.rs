//! The admin's leave to use one action, and how it narrows the action.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::bounds::{self, Bounds, Factor, Range};
use super::{Action, Path, Step, is_dns_label};
use crate::Error;
use crate::base::json::present;
use crate::supply::pack::action::Direction;

/// Leave to use one action of a pack. It can narrow the action, but never widen it.
///
/// It deserialises from an entry of a config's `actions`: a name, or a map.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(with = "GrantSchema")]
pub(crate) struct Grant(NarrowedAction);

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only describes what `Grant` accepts")]
enum GrantSchema {
    Name(String),
    Narrowed(NarrowedAction),
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NarrowedAction {
    /// The action's name within its pack.
    name: String,
    /// The only namespaces to act in.
    #[serde(default, deserialize_with = "present")]
    #[schemars(with = "BTreeSet<String>")]
    namespaces: Option<BTreeSet<String>>,
    /// Tighter bounds: one map, or a list with a map for each step.
    #[serde(default, deserialize_with = "one_or_many")]
    #[schemars(with = "NarrowingSchema")]
    bounds: Vec<Narrowing>,
    #[serde(default)]
    approval: Approval,
}

/// Which plans wait for a person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Approval {
    #[default]
    WhenIrreversible,
    Required,
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only describes what `bounds` accepts")]
enum NarrowingSchema {
    One(Box<Narrowing>),
    Many(Vec<Narrowing>),
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Narrowing {
    /// The path of the one step to narrow. The default is every step.
    #[schemars(with = "Option<String>")]
    path: Option<Path>,
    min: Option<Value>,
    max: Option<Value>,
    max_step: Option<i64>,
    max_factor: Option<f64>,
    direction: Option<Direction>,
    values: Option<Vec<String>>,
}

impl Grant {
    /// Grants the action as its pack bounds it.
    pub(crate) fn new(name: impl Into<String>) -> Self {
        Self(NarrowedAction {
            name: name.into(),
            ..NarrowedAction::default()
        })
    }

    /// The action's name within its pack.
    pub(crate) fn name(&self) -> &str {
        &self.0.name
    }

    /// The action on these terms.
    pub(crate) fn narrow(&self, mut action: Action) -> Result<Action, Error> {
        match self.0.narrow(&mut action) {
            Ok(()) => Ok(action),
            Err(why) => Err(Error::invalid(format!(
                "the grant of `{}`: {why}",
                action.id
            ))),
        }
    }
}

impl NarrowedAction {
    fn narrow(&self, action: &mut Action) -> Result<(), String> {
        if let Some(namespaces) = &self.namespaces {
            if namespaces.is_empty() {
                return Err("`namespaces` is empty; list some, or remove the grant".into());
            }
            if let Some(bad) = namespaces.iter().find(|name| !is_dns_label(name)) {
                return Err(format!("`{bad}` is not the name of a namespace"));
            }
        }
        action.namespaces.clone_from(&self.namespaces);
        action.always_needs_approval = self.approval == Approval::Required;

        for narrowing in &self.bounds {
            let is_meant = |step: &Step| {
                narrowing
                    .path
                    .as_ref()
                    .is_none_or(|path| *path == step.path)
            };
            if !action.steps.iter().any(is_meant) {
                let paths = Vec::from_iter(action.steps.iter().map(|step| step.path.to_string()));
                return Err(format!("`path` must be one of {}", paths.join(", ")));
            }
            for step in action.steps.iter_mut().filter(|step| is_meant(step)) {
                let narrowed = narrowing.clone().apply(&mut step.bounds);
                narrowed.map_err(|why| format!("{}: {why}", step.path))?;
            }
        }
        Ok(())
    }
}

impl Narrowing {
    /// Takes each key that the primitive has; any that is left is a mistake.
    fn apply(mut self, bounds: &mut Bounds) -> Result<(), String> {
        match bounds {
            Bounds::Integer { range, max_step } => {
                self.narrow_range(range, |v| {
                    v.as_i64().ok_or(format!("{v} is not an integer"))
                })?;
                let step = self.max_step.take().map(bounds::step).transpose()?;
                lower("maxStep", max_step, step)?;
            }
            Bounds::Quantity { range, max_factor } => {
                self.narrow_range(range, bounds::limit)?;
                let factor = self.max_factor.take().map(Factor::new).transpose()?;
                lower("maxFactor", max_factor, factor)?;
            }
            Bounds::Enum(values) | Bounds::Annotation(values) => {
                if let Some(kept) = self.values.take() {
                    if let Some(extra) = kept.iter().find(|value| !values.contains(value)) {
                        return Err(widens("values", extra, values.join(", ")));
                    }
                    *values = bounds::choices(&kept)?;
                }
            }
            Bounds::Boolean | Bounds::Stamp => {}
        }

        let left = [
            ("min", self.min.is_some()),
            ("max", self.max.is_some()),
            ("maxStep", self.max_step.is_some()),
            ("maxFactor", self.max_factor.is_some()),
            ("direction", self.direction.is_some()),
            ("values", self.values.is_some()),
        ];
        match left.iter().find(|(_, is_left)| *is_left) {
            Some((key, _)) => Err(format!("`{key}` does not apply to {}", bounds.noun())),
            None => Ok(()),
        }
    }

    fn narrow_range<T: Copy + Ord + fmt::Display>(
        &mut self,
        range: &mut Range<T>,
        parse: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<(), String> {
        let min = self.min.take().map_or(Ok(range.min), |min| parse(&min))?;
        let max = self.max.take().map_or(Ok(range.max), |max| parse(&max))?;
        let direction = self.direction.take().or(range.direction);
        if min < range.min {
            return Err(widens("min", min, range.min));
        }
        if max > range.max {
            return Err(widens("max", max, range.max));
        }
        if range.direction.is_some() && direction != range.direction {
            return Err("`direction` is the opposite of the pack's".into());
        }
        *range = Range::new(min, max, direction)?;
        Ok(())
    }
}

fn lower<T: Copy + Ord + fmt::Display>(
    key: &str,
    limit: &mut Option<T>,
    to: Option<T>,
) -> Result<(), String> {
    if let Some((given, own)) = to.zip(*limit).filter(|(given, own)| given > own) {
        return Err(widens(key, given, own));
    }
    *limit = to.or(*limit);
    Ok(())
}

fn widens(key: &str, given: impl fmt::Display, own: impl fmt::Display) -> String {
    format!("`{key}` of {given} would widen the pack's ({own}); a grant can only narrow")
}

// These visitors stand in for `#[serde(untagged)]`, whose errors name neither key nor place.

impl<'de> Deserialize<'de> for Grant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrTerms;

        impl<'de> Visitor<'de> for NameOrTerms {
            type Value = Grant;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an action's name, or a map with its `name`")
            }

            fn visit_str<E>(self, name: &str) -> Result<Grant, E> {
                Ok(Grant::new(name))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Grant, A::Error> {
                NarrowedAction::deserialize(MapAccessDeserializer::new(map)).map(Grant)
            }
        }
        deserializer.deserialize_any(NameOrTerms)
    }
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Narrowing>, D::Error> {
    struct OneOrMany;

    impl<'de> Visitor<'de> for OneOrMany {
        type Value = Vec<Narrowing>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a map of bounds, or a list of them")
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
            Narrowing::deserialize(MapAccessDeserializer::new(map)).map(|one| vec![one])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(list))
        }
    }
    deserializer.deserialize_any(OneOrMany)
}
