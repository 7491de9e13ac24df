//! The JSON Schemas that a pack writes for its settings and for an action's parameters.

use jsonschema::{Draft, PatternOptions, Validator};
use serde_json::Value;

use crate::Error;
use crate::base::yaml::Spanned;

const MAX_SCHEMA_BYTES: usize = 16 << 10;
const MAX_PATTERN_BYTES: usize = 1 << 20;

/// Keywords that can loop, fetch, or take time that is exponential in the schema's depth.
const UNBOUNDED: [&str; 5] = [
    "$ref",
    "$dynamicRef",
    "$recursiveRef",
    "unevaluatedProperties",
    "unevaluatedItems",
];

/// Compiles a schema that validates in bounded time.
pub(crate) fn validator(schema: &Spanned<Value>) -> Result<Validator, Error> {
    if schema.to_string().len() > MAX_SCHEMA_BYTES {
        return Err(schema.error(format!("a schema has at most {MAX_SCHEMA_BYTES} bytes")));
    }
    if let Some(keyword) = unbounded_keyword(schema) {
        return Err(schema.error(format!("a schema may not use `{keyword}`; write it out")));
    }
    jsonschema::options()
        .with_draft(Draft::Draft202012)
        .with_pattern_options(PatternOptions::regex().size_limit(MAX_PATTERN_BYTES))
        .build(schema)
        .map_err(|why| schema.error(format!("this is not a valid JSON Schema: {why}")))
}

fn unbounded_keyword(schema: &Value) -> Option<&str> {
    match schema {
        Value::Array(items) => items.iter().find_map(unbounded_keyword),
        Value::Object(map) => map.iter().find_map(|(key, value)| {
            let found = UNBOUNDED.contains(&key.as_str()).then_some(key.as_str());
            found.or_else(|| unbounded_keyword(value))
        }),
        _ => None,
    }
}
