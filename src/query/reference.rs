//! Names one object.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    /// Reads the identity of a manifest. What it lacks is left empty.
    pub(crate) fn from_json(object: &serde_json::Value) -> Self {
        let text = |pointer| Some(object.pointer(pointer)?.as_str()?.to_owned());
        Self {
            api_version: text("/apiVersion").unwrap_or_default(),
            kind: text("/kind").unwrap_or_default(),
            namespace: text("/metadata/namespace").filter(|text| !text.is_empty()),
            name: text("/metadata/name").unwrap_or_default(),
            uid: text("/metadata/uid").filter(|text| !text.is_empty()),
        }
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

/// Prints `Kind namespace/name`, safely for a terminal.
impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", printable(&self.kind))?;
        if let Some(namespace) = &self.namespace {
            write!(f, "{}/", printable(namespace))?;
        }
        f.write_str(&printable(&self.name))
    }
}
