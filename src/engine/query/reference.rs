//! Names one object.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::language::object::Object;
use crate::printable;

/// Names one object, in a report or a plan.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
pub struct ObjectRef {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) namespace: Option<String>,
    pub(crate) name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) uid: Option<String>,
}

impl ObjectRef {
    /// Cuts each part to size, since a file may hold names that no cluster would accept.
    pub(crate) fn new(
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
        uid: Option<&str>,
    ) -> Self {
        const MAX_BYTES: usize = 512;

        let cut = |text: &str| {
            text.split_at(text.floor_char_boundary(MAX_BYTES))
                .0
                .to_owned()
        };
        let given = |text: Option<&str>| text.filter(|text| !text.is_empty()).map(cut);
        Self {
            api_version: cut(api_version),
            kind: cut(kind),
            namespace: given(namespace),
            name: cut(name),
            uid: given(uid),
        }
    }

    /// Reads the identity of a manifest. What it lacks is left empty.
    pub(crate) fn from_json(object: &serde_json::Value) -> Self {
        let text = |pointer| object.pointer(pointer).and_then(|value| value.as_str());
        Self::new(
            text("/apiVersion").unwrap_or_default(),
            text("/kind").unwrap_or_default(),
            text("/metadata/namespace"),
            text("/metadata/name").unwrap_or_default(),
            text("/metadata/uid"),
        )
    }

    /// Such as `apps/v1`.
    pub fn api_version(&self) -> &str {
        &self.api_version
    }

    /// Such as `Deployment`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// `None` for a cluster-scoped object.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// Empty for a manifest that has no name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// `None` for a manifest that has never been in a cluster.
    pub fn uid(&self) -> Option<&str> {
        self.uid.as_deref()
    }
}

impl From<&Object> for ObjectRef {
    fn from(object: &Object) -> Self {
        let (namespace, name) = (object.namespace(), object.name());
        Self::new(
            object.api_version(),
            object.kind(),
            namespace,
            name,
            object.uid(),
        )
    }
}

/// Prints `Kind namespace/name`, safely for a terminal.
impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", printable(&self.kind))?;
        if let Some(namespace) = &self.namespace {
            write!(f, "{}/", printable(namespace))?;
        }
        match self.name.as_str() {
            "" => f.write_str("(unnamed)"),
            name => f.write_str(&printable(name)),
        }
    }
}
