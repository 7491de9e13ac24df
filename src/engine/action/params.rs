//! An action's parameters, and their JSON Schema.

use std::sync::Arc;

use jsonschema::Validator;
use serde_json::{Map, Value, json};

use super::path::key_text;
use super::{Reason, Violation};
use crate::Error;
use crate::base::error::did_you_mean;
use crate::base::yaml::Spanned;

const MAX_PARAMS_BYTES: usize = 4 * 1024;

#[derive(Clone, Debug)]
pub(super) struct Params {
    pub(super) schema: Value,
    validator: Arc<Validator>,
}

impl Params {
    pub(super) fn compile(schema: Option<&Spanned<Value>>) -> Result<Self, Error> {
        let none = Spanned::from(json!({"type": "object"}));
        let schema = schema.unwrap_or(&none);
        if schema.get("type").and_then(Value::as_str) != Some("object") {
            return Err(schema.error("`params` must be a JSON Schema with `type: object`"));
        }
        let validator = crate::supply::pack::validator(schema)?;
        Ok(Self {
            schema: Value::clone(schema),
            validator: Arc::new(validator),
        })
    }

    /// Checks that `$name`, written at `place`, is declared, and can have one of the JSON `types`.
    pub(super) fn require<T>(
        &self,
        name: &str,
        types: &[&str],
        place: &Spanned<T>,
    ) -> Result<(), Error> {
        let Some(property) = self.property(name) else {
            let hint = did_you_mean(name, self.names());
            return Err(place
                .error(format!("the parameter `{name}` is not declared"))
                .with_hint(hint.unwrap_or_else(|| "add it under `params.properties`".into())));
        };
        match property.get("type").and_then(Value::as_str) {
            Some(declared) if !types.contains(&declared) => Err(place.error(format!(
                "the parameter `{name}` has type {declared}, where {} is needed",
                types.join(" or ")
            ))),
            _ => Ok(()),
        }
    }

    /// Refuses undeclared parameters whatever the schema says: a misspelt one would drop its step.
    pub(super) fn validate<'a>(
        &self,
        params: &'a Value,
    ) -> Result<&'a Map<String, Value>, Violation> {
        let refuse = |message| Violation::new(Reason::Schema, message);
        let Some(given) = params
            .as_object()
            .filter(|_| params.to_string().len() <= MAX_PARAMS_BYTES)
        else {
            return Err(refuse(format!(
                "the parameters must be a JSON object of at most {MAX_PARAMS_BYTES} bytes"
            )));
        };
        if let Some(name) = given.keys().find(|name| self.property(name).is_none()) {
            let hint = did_you_mean(name, self.names()).map(|hint| format!("; {hint}"));
            return Err(refuse(format!(
                "unknown parameter `{name}`{}",
                hint.unwrap_or_default()
            )));
        }
        self.validator.validate(params).map_err(|why| {
            refuse(format!(
                "params{}: {}",
                why.instance_path(),
                why.masked_with("the value")
            ))
        })?;
        Ok(given)
    }

    /// The list keys that a parameter can hold, if its schema lists them.
    pub(super) fn choices(&self, name: &str) -> Option<Vec<String>> {
        let property = self.property(name)?;
        let values = match property.get("const") {
            Some(only) => std::slice::from_ref(only),
            None => property.get("enum")?.as_array()?,
        };
        values
            .iter()
            .map(|value| Some(key_text(value)?.into_owned()))
            .collect()
    }

    fn property(&self, name: &str) -> Option<&Value> {
        self.schema.get("properties")?.get(name)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let properties = self.schema.get("properties").and_then(Value::as_object);
        properties
            .into_iter()
            .flat_map(Map::keys)
            .map(String::as_str)
    }
}
