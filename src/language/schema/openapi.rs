//! Reads the JSON Schemas of CRDs, OpenAPI documents, settings and parameters.
//!
//! Whatever is not understood becomes [`Schema::Any`], so that no valid rule is refused for it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::builtin::{self, BuiltinType};
use super::{Definition, Field, Properties, Schema};

/// Levels of nesting that are typed. Deeper fields may hold anything.
const MAX_DEPTH: usize = 48;

/// Part of the pattern that controller-gen gives a `resource.Quantity`.
const QUANTITY_PATTERN: &str = "[KMGTPE]i";

impl Schema {
    /// The type that a self-contained JSON Schema describes.
    pub(crate) fn from_json_schema(schema: &Value) -> Self {
        Reader::default().read(schema, None, 0)
    }

    /// Gives an object the fields that every stored resource has, whatever its schema says.
    pub(super) fn into_root(self, metadata: Self) -> Self {
        let standard = [
            ("apiVersion", Self::String),
            ("kind", Self::String),
            ("metadata", metadata),
        ];
        let mut fields: Vec<_> = standard
            .map(|(name, schema)| (name.to_owned(), Field::present(schema)))
            .into();
        for name in self.field_names() {
            let is_new = !matches!(name, "apiVersion" | "kind" | "metadata");
            if let Some(mut field) = self.field(name).filter(|_| is_new) {
                // Few CRDs require a spec, yet no real object lacks one. Any new one lacks a status.
                field.always_present = name == "spec" || field.always_present && name != "status";
                fields.push((name.to_owned(), field));
            }
        }
        Self::object(fields, self.field("").map(|other| other.schema))
    }
}

/// The kinds in a document from `/openapi/v3`.
pub(super) fn definitions(document: &Value) -> Vec<Definition> {
    let components = document.pointer("/components/schemas");
    let mut reader = Reader {
        components: components.and_then(Value::as_object),
        resolved: HashMap::new(),
    };

    let mut found = Vec::new();
    for (name, schema) in reader.components.into_iter().flatten() {
        for identity in list(schema, "x-kubernetes-group-version-kind") {
            let [group, version, kind] =
                ["group", "version", "kind"].map(|key| text(identity, key).to_owned());
            let mut known = builtin::definitions(&group, &kind).into_iter();
            let known = known.find(|it| it.version == version).map(|it| it.schema);
            let metadata = match known.as_ref().and_then(|known| known.field("metadata")) {
                Some(field) => field.schema,
                None => builtin::custom_metadata(true),
            };
            found.push(Definition {
                schema: reader.resolve(name, known, 0).into_root(metadata),
                resource: None,
                group,
                version,
                kind,
            });
        }
    }
    found
}

#[derive(Default)]
struct Reader<'a> {
    components: Option<&'a Map<String, Value>>,
    resolved: HashMap<(&'a str, Option<BuiltinType>), Schema>,
}

impl<'a> Reader<'a> {
    /// `known` is the same type in the built-in table, which knows what the server fills in.
    fn read(&mut self, schema: &'a Value, known: Option<Schema>, depth: usize) -> Schema {
        let reference = schema.get("$ref").or(schema.pointer("/allOf/0/$ref"));
        if depth > MAX_DEPTH {
            return Schema::Any;
        } else if let Some(reference) = reference.and_then(Value::as_str) {
            let name = reference.trim_start_matches("#/components/schemas/");
            return self.resolve(name, known, depth + 1);
        }

        let format = text(schema, "format");
        if flag(schema, "x-kubernetes-int-or-string") || format == "int-or-string" {
            return if text(schema, "pattern").contains(QUANTITY_PATTERN) {
                Schema::Quantity
            } else {
                Schema::IntOrString
            };
        }
        match text(schema, "type") {
            "boolean" => Schema::Boolean,
            "integer" if format == "int32" => Schema::Int32,
            "integer" => Schema::Int64,
            "number" => Schema::Number,
            "string" if format == "date-time" => Schema::Time,
            "string" if schema.get("enum").is_some() => Schema::Enum(texts(schema, "enum").into()),
            "string" => Schema::String,
            "array" => {
                let items = schema.get("items").unwrap_or(&Value::Null);
                let keys = texts(schema, "x-kubernetes-list-map-keys");
                let known = known.and_then(|known| known.element());
                Schema::list(self.read(items, known, depth + 1), keys)
            }
            "object" => self.read_object(schema, known, depth),
            "" if schema.get("type").is_none() && schema.get("properties").is_some() => {
                self.read_object(schema, known, depth)
            }
            _ => Schema::Any,
        }
    }

    fn read_object(&mut self, schema: &'a Value, known: Option<Schema>, depth: usize) -> Schema {
        let is_open = flag(schema, "x-kubernetes-preserve-unknown-fields")
            || schema.get("patternProperties").is_some();
        let others = match schema.get("additionalProperties") {
            None | Some(Value::Bool(false)) => is_open.then_some(Schema::Any),
            Some(values) => Some(self.read(values, None, depth + 1)),
        };
        let Some(properties) = schema.get("properties").and_then(Value::as_object) else {
            return match others {
                None | Some(Schema::Any) => Schema::Any,
                Some(values) => known.unwrap_or(Schema::Map(Arc::new(values))),
            };
        };

        let required: HashSet<_> = texts(schema, "required").into_iter().collect();
        let mut fields = Vec::with_capacity(properties.len());
        for (name, property) in properties {
            let is_declared_present = !flag(property, "nullable")
                && (property.get("default").is_some() || required.contains(name));
            let in_table = known.as_ref().and_then(|known| known.field(name));
            let field = Field {
                always_present: in_table
                    .as_ref()
                    .map_or(is_declared_present, |it| it.always_present),
                schema: self.read(property, in_table.map(|it| it.schema), depth + 1),
            };
            fields.push((name.clone(), field));
        }

        let object = Schema::object(fields, others);
        if flag(schema, "x-kubernetes-embedded-resource") {
            object.into_root(builtin::named("meta.v1.ObjectMeta").unwrap_or(Schema::Any))
        } else {
            object
        }
    }

    fn resolve(&mut self, name: &'a str, known: Option<Schema>, depth: usize) -> Schema {
        let key = match known {
            Some(Schema::Object(Properties::Builtin(line))) => (name, Some(line)),
            _ => (name, None),
        };
        if name.ends_with(".resource.Quantity") {
            return Schema::Quantity;
        } else if let Some(schema) = self.resolved.get(&key) {
            return schema.clone();
        }
        let Some(component) = self.components.and_then(|all| all.get(name)) else {
            return Schema::Any;
        };

        // A type that contains itself finds this entry.
        self.resolved.insert(key, Schema::Any);
        let schema = self.read(component, known, depth);
        self.resolved.insert(key, schema.clone());
        schema
    }
}

pub(super) fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object.get(key).and_then(Value::as_str).unwrap_or_default()
}

pub(super) fn flag(object: &Value, key: &str) -> bool {
    object.get(key) == Some(&Value::Bool(true))
}

pub(super) fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    let list = object.get(key).and_then(Value::as_array);
    list.map_or(&[], Vec::as_slice)
}

fn texts(object: &Value, key: &str) -> Vec<String> {
    let strings = list(object, key).iter().filter_map(Value::as_str);
    strings.map(str::to_owned).collect()
}
