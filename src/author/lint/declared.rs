//! The types of a pack's settings and of an action's parameters, from their JSON Schemas.

use serde_json::Value;

use crate::language::cel::check::Type;
use crate::language::schema::{Field, Schema};
use crate::supply::pack::action::ActionDocument;
use crate::supply::pack::manifest::Manifest;

pub(super) fn settings_type(manifest: &Manifest) -> Type {
    let (mut known, mut fields) = (Vec::new(), Vec::new());
    for (name, declared) in &manifest.settings {
        let schema = Schema::from_json_schema(declared);
        match (&schema, declared.get("default").unwrap_or(&Value::Null)) {
            (_, Value::Null) => fields.push((name.to_string(), Field::optional(schema))),
            (Schema::Number, _) => known.push((name.to_string(), Type::Double)),
            _ => fields.push((name.to_string(), Field::present(schema))),
        }
    }
    Type::record(known, Schema::object(fields, None))
}

pub(super) fn params_schema(action: &ActionDocument) -> Schema {
    match &action.params {
        Some(schema) => Schema::from_json_schema(schema),
        None => Schema::object(Vec::new(), None),
    }
}

/// The values whose JSON could fit a parameter's schema.
pub(super) fn encoded_as(schema: &Schema) -> Type {
    match Type::from(schema) {
        Type::String => Type::one_of([
            Type::String,
            Type::Timestamp,
            Type::Duration,
            Type::Opaque("kubernetes.Quantity"),
        ]),
        _ if matches!(schema, Schema::Int32 | Schema::Int64 | Schema::Number) => {
            Type::one_of([Type::Int, Type::Uint, Type::Double])
        }
        other => other,
    }
}
