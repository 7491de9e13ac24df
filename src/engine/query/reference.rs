//! Names one object.

use std::cmp::Ordering;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::resource::is_kind;
use crate::base::text::is_dns_label;
use crate::language::object::Object;
use crate::language::schema::split;
use crate::printable;
use crate::supply::pack::resource::is_api_version;

/// Names one object, in a report or a plan.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(from = "Parts<String>")]
#[schemars(with = "Parts<String>")]
pub struct ObjectRef {
    /// The parts, end to end. A report has several references for each finding.
    text: Box<str>,
    /// Where each part but the last ends.
    ends: [u16; 4],
}

/// Names one object, in a report or a plan.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "ObjectRef", rename_all = "camelCase")]
struct Parts<T> {
    api_version: T,
    kind: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<T>,
    name: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    uid: Option<T>,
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
            group: split(object.api_version()).0.to_owned(),
            kind: object.kind().to_owned(),
            namespace: object.namespace().map(str::to_owned),
            name: object.name().to_owned(),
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

        let (namespace, uid) = (namespace.unwrap_or_default(), uid.unwrap_or_default());
        let [parts @ .., uid] = [api_version, kind, namespace, name, uid]
            .map(|part| part.split_at(part.floor_char_boundary(MAX_BYTES)).0);
        let mut text = String::with_capacity(parts.map(str::len).iter().sum::<usize>() + uid.len());
        let ends = parts.map(|part| {
            text.push_str(part);
            text.len() as u16
        });
        text.push_str(uid);
        let text = text.into();
        Self { text, ends }
    }

    /// The same object, as one of a kind that has no namespaces.
    pub(crate) fn without_namespace(&self) -> Self {
        Self::new(
            self.api_version(),
            self.kind(),
            None,
            self.name(),
            self.uid(),
        )
    }

    /// The memory that its text takes.
    pub(crate) fn bytes(&self) -> usize {
        self.text.len()
    }

    #[inline]
    fn part(&self, number: usize) -> &str {
        let end_of = |number| self.ends.get(number).copied().map(usize::from);
        let start = number.checked_sub(1).and_then(end_of).unwrap_or(0);
        let end = end_of(number).unwrap_or(self.text.len());
        self.text.get(start..end).unwrap_or_default()
    }

    fn parts(&self) -> Parts<&str> {
        Parts {
            api_version: self.api_version(),
            kind: self.kind(),
            namespace: self.namespace(),
            name: self.name(),
            uid: self.uid(),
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
        let group = split(self.api_version()).0;
        (group, self.kind(), self.namespace(), self.name())
    }

    /// Whether a cluster could have its API version, its kind and its namespace.
    pub(crate) fn is_well_formed(&self) -> bool {
        is_api_version(self.api_version())
            && is_kind(self.kind())
            && self.namespace().is_none_or(is_dns_label)
    }

    /// Such as `apps/v1`.
    pub fn api_version(&self) -> &str {
        self.part(0)
    }

    /// Such as `Deployment`.
    pub fn kind(&self) -> &str {
        self.part(1)
    }

    /// `None` for a cluster-scoped object.
    pub fn namespace(&self) -> Option<&str> {
        Some(self.part(2)).filter(|it| !it.is_empty())
    }

    /// Empty for a manifest that has no name.
    pub fn name(&self) -> &str {
        self.part(3)
    }

    /// `None` for a manifest that has never been in a cluster.
    pub fn uid(&self) -> Option<&str> {
        Some(self.part(4)).filter(|it| !it.is_empty())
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

impl From<Parts<String>> for ObjectRef {
    fn from(parts: Parts<String>) -> Self {
        let (namespace, uid) = (parts.namespace.as_deref(), parts.uid.as_deref());
        Self::new(&parts.api_version, &parts.kind, namespace, &parts.name, uid)
    }
}

impl Serialize for ObjectRef {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.parts().serialize(serializer)
    }
}

impl Ord for ObjectRef {
    fn cmp(&self, other: &Self) -> Ordering {
        self.parts().cmp(&other.parts())
    }
}

impl PartialOrd for ObjectRef {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts().fmt(f)
    }
}

/// Prints `Kind namespace/name`, safely for a terminal.
impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", printable(self.kind()))?;
        if let Some(namespace) = self.namespace() {
            write!(f, "{}/", printable(namespace))?;
        }
        match self.name() {
            "" => f.write_str("(unnamed)"),
            name => f.write_str(&printable(name)),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn references_are_ordered_part_by_part() {
        let pod = |namespace, name| ObjectRef::new("v1", "Pod", namespace, name, None);
        let ordered = [pod(None, "z"), pod(Some("a"), "z"), pod(Some("ab"), "a")];
        assert!(ordered.is_sorted_by(|a, b| a < b));
        assert_ne!(pod(Some("a"), "bc"), pod(Some("ab"), "c"));
    }

    #[test]
    fn a_reference_survives_json_with_each_part_at_its_longest() {
        let long = "é".repeat(256);
        for json in [
            json!({"apiVersion": "v1", "kind": "Node", "name": ""}),
            json!({"apiVersion": long, "kind": long, "namespace": long, "name": long, "uid": long}),
        ] {
            let reference = ObjectRef::deserialize(&json).unwrap();
            assert_eq!(json!(reference), json);
        }
    }
}
