//! Schemas for JSON of any shape that are also structural, as a CRD's must be.

use schemars::{Schema, SchemaGenerator, json_schema};

/// Any value, and null too.
pub(crate) fn any(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"x-kubernetes-preserve-unknown-fields": true, "nullable": true})
}

/// A map of any values.
pub(crate) fn any_map(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}
