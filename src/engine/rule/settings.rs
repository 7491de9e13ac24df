//! A pack's settings: its defaults, with the admin's values over them.

use serde_json::{Map, Value};

use crate::Error;
use crate::base::yaml::{Ordered, Spanned};
use crate::engine::scope::unknown;
use crate::supply::pack::{Manifest, validator};

/// The value of each setting, checked against its schema.
pub(crate) fn resolve_settings(
    manifest: &Manifest,
    overrides: &Ordered<Spanned<Value>>,
) -> Result<Value, Error> {
    let declared = || manifest.settings.iter().map(|(name, _)| name.as_str());
    if let Some((name, _)) = overrides
        .iter()
        .find(|(name, _)| declared().all(|it| it != name.as_str()))
    {
        return Err(unknown(name, "setting", declared()));
    }

    let mut settings = Map::new();
    for (name, schema) in &manifest.settings {
        let validator = validator(schema)?;
        let given = overrides
            .iter()
            .find(|(given, _)| given == name)
            .map(|(_, value)| value);
        let default = schema
            .get("default")
            .map(|default| schema.clone().map(|_| default.clone()));
        for value in default.iter().chain(given) {
            let invalid = |why| value.error(format!("the setting `{name}`: {why}"));
            validator.validate(value).map_err(invalid)?;
        }
        // With no default and no value, a setting is absent, and rules read `settings.?name`.
        if let Some(value) = given.or(default.as_ref()) {
            let mut value = (**value).clone();
            widen_numbers(schema, &mut value);
            settings.insert(name.to_string(), value);
        }
    }
    Ok(settings.into())
}

/// Makes each `number` a double, so that `2` multiplies like `1.5`: CEL does not mix the two.
pub(super) fn widen_numbers(schema: &Value, value: &mut Value) {
    let Some(schema) = schema.as_object() else {
        return;
    };
    match value {
        Value::Number(number) if schema.get("type").is_some_and(|name| name == "number") => {
            *value = number.as_f64().into();
        }
        Value::Array(elements) => {
            let schema = schema.get("items").unwrap_or(&Value::Null);
            elements
                .iter_mut()
                .for_each(|element| widen_numbers(schema, element));
        }
        Value::Object(entries) => {
            for (key, entry) in entries {
                let named = schema.get("properties").and_then(|named| named.get(key));
                widen_numbers(
                    named
                        .or(schema.get("additionalProperties"))
                        .unwrap_or(&Value::Null),
                    entry,
                );
            }
        }
        _ => {}
    }
}
