//! Cleans what crosses the boundary, in both directions.

use std::collections::BTreeMap;

use serde_json::Value;

use super::validity::{Syntax, at_most, breach};
use super::wire;
use crate::base::redact::{MASK, Redactor, is_secret_name};
use crate::engine::action::Refusal;
use crate::engine::query::ObjectRef;
use crate::language::object::Object;
use crate::{Error, printable};

const MAX_TEXT_BYTES: usize = 1024;
const MAX_ENTRIES: usize = 32;

#[derive(Clone)]
pub(super) struct Scrubber(pub(super) Redactor);

/// From the plugin.
impl Scrubber {
    /// Redacted, printable and cut to size.
    pub(super) fn text(&self, text: &str) -> String {
        // Redacted before escaping too, since an escape can hide a secret's shape.
        let redacted = self.0.redact_within(text, MAX_TEXT_BYTES);
        self.0.redact_within(&printable(&redacted), MAX_TEXT_BYTES)
    }

    /// For an error that may quote the plugin.
    pub(super) fn error(&self, error: Error) -> Error {
        error.map_text(|text| self.text(text))
    }

    /// For a refusal that may quote the plugin's parameters.
    pub(super) fn refusal(&self, refusal: Refusal) -> Refusal {
        refusal.map_text(|text| self.text(text))
    }

    pub(super) fn map(
        &self,
        field: &str,
        entries: BTreeMap<String, String>,
    ) -> Result<BTreeMap<String, String>, Error> {
        at_most(MAX_ENTRIES, field, entries.len())?;
        let entries = entries.iter().map(|(name, value)| {
            let what = format!("name of an entry of `{field}`");
            Syntax::Key.check(&what, name).map_err(breach)?;
            let value = if is_secret_name(name) { MASK } else { value };
            Ok((self.text(name), self.text(value)))
        });
        entries.collect()
    }
}

/// To the plugin.
impl Scrubber {
    /// Never cut: a plugin must not take part of an object for the whole. The client refuses a
    /// request that is too large.
    pub(super) fn json(&self, mut value: Value) -> Value {
        self.0.redact_json(&mut value, usize::MAX);
        value
    }

    /// An [`Object`] has had its Secret values masked already.
    pub(super) fn resource(&self, object: &Object) -> wire::Resource {
        let object = object.to_json();
        let identity = wire::Resource::from(&ObjectRef::from_json(&object));
        wire::Resource {
            object_json: self.json(object).to_string(),
            ..identity
        }
    }
}

impl From<&ObjectRef> for wire::Resource {
    fn from(object: &ObjectRef) -> Self {
        Self {
            api_version: object.api_version().into(),
            kind: object.kind().into(),
            namespace: object.namespace().unwrap_or_default().into(),
            name: object.name().into(),
            uid: object.uid().unwrap_or_default().into(),
            object_json: String::new(),
        }
    }
}
