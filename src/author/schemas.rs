//! JSON Schemas for celpack's own formats, made from the types that read and write them.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::supply::pack::action::ActionDocument;
use crate::supply::pack::check::CheckDocument;
use crate::supply::pack::detection::DetectionDocument;
use crate::supply::pack::diagnosis::DiagnosisDocument;
use crate::supply::pack::function::FunctionDocument;
use crate::supply::pack::manifest::Manifest;
use crate::supply::pack::query::QueryDocument;
use crate::supply::pack::redaction::RedactionDocument;
use crate::supply::pack::test::TestDocument;

/// A format that has a JSON Schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemaFormat {
    /// Any document of a pack, its manifest included.
    Pack,
    /// The admin's config.
    Config,
    /// What `celpack scan -o json` prints.
    Report,
}

impl SchemaFormat {
    /// The schema as JSON text, in draft 7, which editors know best.
    pub fn schema(self) -> String {
        let settings = SchemaSettings::draft07();
        let (mut schema, title) = match self {
            Self::Pack => (
                with_alias(generate::<Document>(settings)),
                "celpack pack document",
            ),
            Self::Config => (
                generate::<crate::load::config::Config>(settings),
                "celpack config",
            ),
            Self::Report => (
                generate::<crate::engine::report::Report>(settings.for_serialize()),
                "celpack report",
            ),
        };
        schema.insert("title".to_owned(), title.into());
        format!("{:#}\n", schema.to_value())
    }
}

fn generate<T: JsonSchema>(settings: SchemaSettings) -> Schema {
    settings.into_generator().into_root_schema_for::<T>()
}

/// A test's expectation may spell `rule` as `action`, and schemars does not see serde's aliases.
fn with_alias(mut schema: Schema) -> Schema {
    if let Some(Value::Object(expected)) = schema.pointer_mut("/definitions/Expected") {
        let either = json!([{"required": ["rule"]}, {"required": ["action"]}]);
        expected.remove("required");
        expected.insert("oneOf".to_owned(), either);
        if let Some(Value::Object(properties)) = expected.get_mut("properties") {
            let alias = json!({"type": "string", "description": "Another name for `rule`."});
            properties.insert("action".to_owned(), alias);
        }
    }
    schema
}

/// One YAML document of a pack.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
enum Document {
    Pack(Box<Manifest>),
    Detection(Box<DetectionDocument>),
    Query(Box<QueryDocument>),
    Function(Box<FunctionDocument>),
    Diagnosis(Box<DiagnosisDocument>),
    Action(Box<ActionDocument>),
    Check(Box<CheckDocument>),
    Redaction(Box<RedactionDocument>),
    Test(Box<TestDocument>),
}
