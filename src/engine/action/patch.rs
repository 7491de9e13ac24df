//! Builds a JSON Patch, one field at a time.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Path, Violation};
use crate::base::structural;

/// One operation of a JSON Patch (RFC 6902).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(crate) enum Operation {
    Add { path: String, value: Value },
    Replace { path: String, value: Value },
    Remove { path: String },
}

/// One map, since the schema of a CRD cannot tell variants apart by a tag.
impl JsonSchema for Operation {
    fn schema_name() -> Cow<'static, str> {
        "Operation".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "One operation of a JSON Patch (RFC 6902).",
            "type": "object",
            "required": ["op", "path"],
            "properties": {
                "op": {"type": "string", "enum": ["add", "replace", "remove"]},
                "path": {"type": "string"},
                "value": structural::any(generator),
            },
        })
    }
}

/// An object being edited. Each operation sees those before it, so that two fields under one
/// absent map do not both create it.
pub(super) struct Draft {
    object: Value,
    operations: Vec<Operation>,
}

impl Draft {
    pub(super) fn new(object: &Value) -> Self {
        Self {
            object: object.clone(),
            operations: Vec::new(),
        }
    }

    /// Sets a field, creating the maps above it that are absent.
    pub(super) fn set(&mut self, field: &Path, mut value: Value) -> Result<(), Violation> {
        let place = field.locate(&self.object)?;
        let (mut tokens, exists) = (place.tokens, place.value.is_some());
        for name in tokens
            .split_off(tokens.len() - place.missing_parents)
            .into_iter()
            .rev()
        {
            value = json!({ name: value });
        }
        if let Some((parent, name)) = self.parent(&tokens) {
            parent.insert(name.clone(), value.clone());
        }
        let path = pointer(&tokens);
        self.operations.push(if exists {
            Operation::Replace { path, value }
        } else {
            Operation::Add { path, value }
        });
        Ok(())
    }

    /// Removes a field, and up to `parents` maps above it that hold nothing else.
    pub(super) fn remove(&mut self, field: &Path, parents: usize) -> Result<(), Violation> {
        let mut tokens = field.locate(&self.object)?.tokens;
        for _ in 0..parents.min(tokens.len() - 1) {
            if self
                .parent(&tokens)
                .is_some_and(|(parent, _)| parent.len() == 1)
            {
                tokens.pop();
            }
        }
        if let Some((parent, name)) = self.parent(&tokens) {
            parent.remove(name);
        }
        self.operations.push(Operation::Remove {
            path: pointer(&tokens),
        });
        Ok(())
    }

    /// The operations so far. The draft goes on from their result.
    pub(super) fn take_patch(&mut self) -> Vec<Operation> {
        std::mem::take(&mut self.operations)
    }

    pub(super) fn into_object(self) -> Value {
        self.object
    }

    fn parent<'a>(
        &mut self,
        tokens: &'a [String],
    ) -> Option<(&mut serde_json::Map<String, Value>, &'a String)> {
        let (name, above) = tokens.split_last()?;
        Some((
            self.object.pointer_mut(&pointer(above))?.as_object_mut()?,
            name,
        ))
    }
}

fn pointer(tokens: &[String]) -> String {
    let escaped = |token: &String| format!("/{}", token.replace('~', "~0").replace('/', "~1"));
    tokens.iter().map(escaped).collect()
}
