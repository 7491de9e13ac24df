//! A label selector, as a person writes one in a flag or a config.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use crate::Error;
use crate::language::cel::Value;
use crate::language::object::{Fields, Object};

/// Requirements on labels that must all hold. There is at least one.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct LabelSelector(Vec<Requirement>);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Requirement {
    key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

/// A Kubernetes LabelSelector, or a plain map as a Service has.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    #[serde(default)]
    match_labels: BTreeMap<String, String>,
    #[serde(default)]
    match_expressions: Vec<Requirement>,
    #[serde(flatten)]
    labels: BTreeMap<String, String>,
}

impl LabelSelector {
    fn new(requirements: Vec<Requirement>) -> Result<Self, Error> {
        if requirements.is_empty() {
            return Err(Error::invalid("an empty selector would match everything"));
        }
        requirements.iter().try_for_each(Requirement::check)?;
        Ok(Self(requirements))
    }

    pub(crate) fn matches(&self, object: &Object) -> bool {
        self.0.iter().all(|it| {
            let value = metadata_entry(object, "labels", &it.key);
            let is_listed = it.values.iter().any(|listed| Some(&**listed) == value);
            match it.operator {
                Operator::In => is_listed,
                Operator::NotIn => !is_listed,
                Operator::Exists => value.is_some(),
                Operator::DoesNotExist => value.is_none(),
            }
        })
    }

    /// Adds the labels that it reads.
    pub(crate) fn add_fields(&self, fields: &mut Fields) {
        for requirement in &self.0 {
            fields.add(&["metadata", "labels", &requirement.key]);
        }
    }
}

/// Reads kubectl's syntax, such as `app=web,tier!=db,env in (a, b),!canary`.
impl FromStr for LabelSelector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut is_in_set = false;
        let parts = text.split(|c| {
            is_in_set = c == '(' || (is_in_set && c != ')');
            c == ',' && !is_in_set
        });
        Self::new(parts.map(Requirement::parse).collect())
    }
}

impl TryFrom<serde_json::Value> for LabelSelector {
    type Error = Error;

    fn try_from(value: serde_json::Value) -> Result<Self, Error> {
        if let Some(text) = value.as_str() {
            return text.parse();
        }
        let written = Written::deserialize(value)
            .map_err(|error| Error::invalid(format!("this is not a selector: {error}")))?;
        let mut requirements = written.match_expressions;
        for (key, value) in written.match_labels.iter().chain(&written.labels) {
            requirements.push(Requirement::new(key, Operator::In, [value.as_str()]));
        }
        Self::new(requirements)
    }
}

impl JsonSchema for LabelSelector {
    fn schema_name() -> Cow<'static, str> {
        "Selector".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"type": ["string", "object"]})
    }
}

impl Requirement {
    fn new<'v>(key: &str, operator: Operator, values: impl IntoIterator<Item = &'v str>) -> Self {
        Self {
            key: key.trim().to_owned(),
            operator,
            values: values.into_iter().map(|it| it.trim().to_owned()).collect(),
        }
    }

    /// Whatever is malformed ends up in the key or a value, which [`check`](Self::check) refuses.
    fn parse(text: &str) -> Self {
        let text = text.trim();
        if let Some((head, set)) = text.strip_suffix(')').and_then(|it| it.split_once('(')) {
            match head.trim_end().rsplit_once(char::is_whitespace) {
                Some((key, "in")) => return Self::new(key, Operator::In, set.split(',')),
                Some((key, "notin")) => return Self::new(key, Operator::NotIn, set.split(',')),
                _ => {}
            }
        }
        let signs = [
            ("!=", Operator::NotIn),
            ("==", Operator::In),
            ("=", Operator::In),
        ];
        for (sign, operator) in signs {
            if let Some((key, value)) = text.split_once(sign) {
                return Self::new(key, operator, [value]);
            }
        }
        match text.strip_prefix('!') {
            Some(key) => Self::new(key, Operator::DoesNotExist, []),
            None => Self::new(text, Operator::Exists, []),
        }
    }

    fn check(&self) -> Result<(), Error> {
        let is_value = |text: &str| {
            text.chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_part = |part: &str| !part.is_empty() && is_value(part);
        let key = &self.key;
        let why = if !key.splitn(2, '/').all(is_part) {
            format!("`{key}` cannot be the key of a label")
        } else if let Some(value) = self.values.iter().find(|it| !is_value(it)) {
            format!("`{value}` cannot be the value of a label")
        } else if matches!(self.operator, Operator::In | Operator::NotIn) == self.values.is_empty()
        {
            "`In` and `NotIn` need `values`, and the other operators take none".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::invalid(why))
    }
}

/// One of the `labels` or the `annotations` of an object.
pub(super) fn metadata_entry<'o>(object: &'o Object, map: &str, key: &str) -> Option<&'o str> {
    let metadata = Value::from(object).field("metadata")?;
    metadata.field(map)?.field(key)?.as_str()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_way_to_write_a_selector_means_what_it_does_to_kubernetes() {
        let metadata = json!({"name": "a", "labels": {"app": "web", "x.io/env": "prod"}});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata});
        let pod = Object::from_value(&pod).unwrap();
        let absent = json!([{"key": "tier", "operator": "DoesNotExist"}]);
        for (written, matches) in [
            (json!("app=web"), true),
            (json!("app == web, x.io/env"), true),
            (json!("app=web,x.io/env=test"), false),
            (json!("tier!=db,!tier"), true),
            (json!("app!=web"), false),
            (json!("!app"), false),
            (json!("tier"), false),
            (json!("tier="), false),
            (json!("x.io/env in (test, prod),app"), true),
            (json!("x.io/env notin(test,prod)"), false),
            (json!("tier notin (db)"), true),
            (json!({"app": "web"}), true),
            (json!({"matchLabels": {"app": "db"}}), false),
            (
                json!({"matchLabels": {"app": "web"}, "matchExpressions": absent}),
                true,
            ),
        ] {
            let selector = LabelSelector::try_from(written.clone()).unwrap();
            assert_eq!(selector.matches(&pod), matches, "{written}");
        }
    }

    #[test]
    fn a_malformed_selector_is_refused() {
        for written in [
            json!(""),
            json!("app=web,"),
            json!("app: web"),
            json!("app=we b"),
            json!("app in (a"),
            json!("app within (a)"),
            json!("!app=web"),
            json!("*"),
            json!({}),
            json!({"matchlabels": {"app": "web"}}),
            json!({"matchExpressions": [{"key": "a", "operator": "NotIn"}]}),
            json!(["app"]),
        ] {
            assert!(
                LabelSelector::try_from(written.clone()).is_err(),
                "{written}"
            );
        }
    }
}
