//! Names one object.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::resource::is_kind;
use crate::base::text::is_dns_label;
use crate::language::object::Object;
use crate::language::schema::split;
use crate::printable;
use crate::supply::pack::resource::is_api_version;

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

/// A group, a kind, a namespace and a name.
pub(crate) type Identity<'a> = (&'a str, &'a str, Option<&'a str>, &'a str);

/// An [`Identity`] that owns its text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectKey {
    pub(crate) group: String,
    pub(crate) kind: String,
    pub(crate) namespace: Option<String>,
    pub(crate) name: String,
}

impl ObjectKey {
    pub(crate) fn identity(&self) -> Identity<'_> {
        (
            &self.group,
            &self.kind,
            self.namespace.as_deref(),
            &self.name,
        )
    }
}

impl From<&ObjectRef> for ObjectKey {
    fn from(object: &ObjectRef) -> Self {
        Self {
            group: split(&object.api_version).0.to_owned(),
            kind: object.kind.clone(),
            namespace: object.namespace.clone(),
            name: object.name.clone(),
        }
    }
}

impl From<&Object> for ObjectKey {
    fn from(object: &Object) -> Self {
        Self::from(&ObjectRef::from(object))
    }
}

/// The [identity](ObjectRef::identity) of an object.
pub(crate) fn identity_of(object: &Object) -> Identity<'_> {
    (
        object.group(),
        object.kind(),
        object.namespace(),
        object.name(),
    )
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

    /// Its group, kind, namespace and name. A reference may have no uid, or another version than
    /// the object was listed in.
    pub(crate) fn identity(&self) -> Identity<'_> {
        let group = split(&self.api_version).0;
        (group, &self.kind, self.namespace(), &self.name)
    }

    /// Whether a cluster could have its API version, its kind and its namespace.
    pub(crate) fn is_well_formed(&self) -> bool {
        is_api_version(&self.api_version)
            && is_kind(&self.kind)
            && self.namespace().is_none_or(is_dns_label)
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
