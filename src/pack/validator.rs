//! The JSON Schemas that a pack writes for its settings and for an action's parameters.

use jsonschema::{Draft, PatternOptions, Validator};
use serde_json::Value;

use crate::Error;
use crate::yaml::Spanned;

const MAX_SCHEMA_BYTES: usize = 16 << 10;
const MAX_PATTERN_BYTES: usize = 1 << 20;

/// Compiles a schema that validates in bounded time.
pub(crate) fn validator(schema: &Spanned<Value>) -> Result<Validator, Error> {
    if schema.to_string().len() > MAX_SCHEMA_BYTES {
        return Err(schema.error(format!("a schema has at most {MAX_SCHEMA_BYTES} bytes")));
    }
    // References can loop, fetch, or take exponential time.
    if has_reference(schema) {
        return Err(schema.error("a schema may not use `$ref`; write it out"));
    }
    jsonschema::options()
        .with_draft(Draft::Draft202012)
        .with_pattern_options(PatternOptions::regex().size_limit(MAX_PATTERN_BYTES))
        .build(schema)
        .map_err(|why| schema.error(format!("this is not a valid JSON Schema: {why}")))
}

fn has_reference(schema: &Value) -> bool {
    match schema {
        Value::Array(items) => items.iter().any(has_reference),
        Value::Object(map) => map.iter().any(|(key, value)| {
            matches!(&**key, "$ref" | "$dynamicRef" | "$recursiveRef") || has_reference(value)
        }),
        _ => false,
    }
}
