//! The compact objects that rules run on.
//!
//! However an [`Object`] is built, its null fields are dropped, and these values are masked: a
//! Secret's `data` and `stringData`, last-applied annotations, and the credentials in commands,
//! arguments, environment variables and ConfigMaps.

mod builder;
mod edits;
mod fields;
mod identity;
mod item;
mod key;
mod mask;
mod names;
mod node;
mod parse;
mod problem;
mod projection;
mod scanner;
mod tape;
mod template;
#[cfg(test)]
mod tests;
mod typed;

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use self::edits::Edits;
pub(crate) use self::edits::Slots;
pub(crate) use self::fields::{Fields, Step};
use self::identity::Identity;
pub(crate) use self::item::Item;
pub(crate) use self::key::Key;
use self::problem::Problem;
pub use self::projection::Projection;
use self::tape::REFERENCE_COUNTS;
pub(crate) use self::tape::{Cursor, Tape};
pub(crate) use self::template::{Narrowing, RECENT_TEMPLATES, Templates};
use crate::Error;

/// Ten times what the API server accepts, to leave room for indentation.
pub(crate) const MAX_BYTES: usize = 32 << 20;
/// The same as serde_json's.
pub(crate) const MAX_DEPTH: usize = 127;
/// More than 3 MiB of JSON can hold.
const MAX_VALUES: usize = 2_000_000;

/// A Kubernetes object, or as much of one as a [`Projection`] keeps. It is immutable, and cloning
/// is cheap.
///
/// ```
/// # use celpack::object::Object;
/// let json = br#"{"apiVersion": "v1", "kind": "Secret", "data": {"password": "aHVudGVyMg=="}}"#;
/// let object = Object::from_slice(json)?;
/// assert_eq!(object.kind(), "Secret");
/// assert_eq!(object.to_json()["data"]["password"], "[REDACTED]");
/// # Ok::<(), celpack::Error>(())
/// ```
#[derive(Clone)]
pub struct Object(Arc<Inner>);

struct Inner {
    tape: Tape,
    identity: Identity,
    fields: Arc<Fields>,
}

impl Inner {
    fn with_edits(&self, edits: Option<Edits>) -> Self {
        Self {
            tape: self.tape.with_edits(edits),
            identity: self.identity,
            fields: Arc::clone(&self.fields),
        }
    }
}

impl Object {
    /// Builds an object with all its fields from JSON.
    ///
    /// # Errors
    ///
    /// As [`Projection::object_from_slice`].
    pub fn from_slice(json: &[u8]) -> Result<Self, Error> {
        Projection::all().object_from_slice(json)
    }

    /// Builds an object with all its fields from parsed JSON.
    ///
    /// # Errors
    ///
    /// As [`Projection::object_from_value`].
    pub fn from_value(json: &serde_json::Value) -> Result<Self, Error> {
        Projection::all().object_from_value(json)
    }

    /// Builds an object with all its fields from anything that serialises as one.
    ///
    /// # Errors
    ///
    /// As [`Projection::object_from_serialize`].
    pub fn from_serialize(value: &impl Serialize) -> Result<Self, Error> {
        Projection::all().object_from_serialize(value)
    }

    fn new(tape: Tape, fields: &Arc<Fields>) -> Result<Self, Problem> {
        Ok(Self(Arc::new(Inner {
            identity: Identity::find(&tape)?,
            fields: Arc::clone(fields),
            tape,
        })))
    }

    /// A copy with only `fields`, which the object must [hold](Self::holds).
    pub(crate) fn narrowed(&self, fields: &Arc<Fields>) -> Self {
        debug_assert!(self.holds(fields));
        let copy = || Self::new(self.cursor().narrowed(fields)?, fields);
        if Arc::ptr_eq(&self.0.fields, fields) {
            self.clone()
        } else {
            copy().unwrap_or_else(|_| self.clone())
        }
    }

    /// The object that differs from this template in `edits`.
    fn edited(&self, edits: Edits) -> Self {
        Self(Arc::new(self.0.with_edits(Some(edits))))
    }

    /// The strings in which it differs from its template, if it was built from one.
    pub(crate) fn edits(&self) -> Option<&Slots> {
        self.0.tape.edits.as_ref().map(|edits| &edits.slots)
    }

    /// Whether both are one template, or were built from it.
    pub(crate) fn shares_template_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.tape.nodes, &other.0.tape.nodes)
    }

    /// Such as `apps/v1`.
    pub fn api_version(&self) -> &str {
        self.0.identity.api_version.of(&self.0.tape)
    }

    /// Such as `apps`; empty for the core group.
    pub fn group(&self) -> &str {
        group_of(self.api_version())
    }

    /// Such as `Deployment`.
    pub fn kind(&self) -> &str {
        self.0.identity.kind.of(&self.0.tape)
    }

    /// The namespace, if the object states one.
    pub fn namespace(&self) -> Option<&str> {
        Some(self.0.identity.namespace.of(&self.0.tape)).filter(|name| !name.is_empty())
    }

    /// The name; empty in a manifest that has none yet.
    pub fn name(&self) -> &str {
        self.0.identity.name.of(&self.0.tape)
    }

    /// The uid, which only an object from a cluster has.
    pub fn uid(&self) -> Option<&str> {
        self.metadata(Key::UID)?
            .as_str()
            .filter(|uid| !uid.is_empty())
    }

    /// `metadata.generation`, for the kinds that have one.
    pub fn generation(&self) -> Option<i64> {
        self.metadata(Key::GENERATION)?.as_i64()
    }

    /// The fields that were kept.
    pub fn to_json(&self) -> serde_json::Value {
        // Only a key that is not a string could make this fail.
        serde_json::to_value(self).unwrap_or_default()
    }

    /// The memory that the object takes, not counting the allocator's own.
    pub fn heap_bytes(&self) -> usize {
        REFERENCE_COUNTS + size_of::<Inner>() + self.0.tape.heap_bytes()
    }

    #[inline]
    pub(crate) fn root(&self) -> Item<'_> {
        Item::Map(self.cursor())
    }

    #[inline]
    pub(crate) fn cursor(&self) -> Cursor<'_> {
        self.0.tape.root()
    }

    /// What the object was built to keep.
    pub(crate) fn fields(&self) -> &Arc<Fields> {
        &self.0.fields
    }

    /// Whether the object was built to keep all of `fields`.
    pub(crate) fn holds(&self, fields: &Arc<Fields>) -> bool {
        Arc::ptr_eq(&self.0.fields, fields) || self.0.fields.covers(fields)
    }

    fn metadata(&self, key: &Key) -> Option<Item<'_>> {
        self.root().field(Key::METADATA)?.field(key)
    }
}

/// Objects are equal if they kept the same fields with the same values.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.root() == other.root()
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.root().serialize(serializer)
    }
}

/// Shows only which object this is, since its fields have not been through redaction.
impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Object")
            .field("api_version", &self.api_version())
            .field("kind", &self.kind())
            .field("namespace", &self.namespace())
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}

/// Whether work on this many objects repays handing it to other threads.
pub(crate) fn is_worth_sharing(objects: usize) -> bool {
    objects >= 256 && rayon::current_num_threads() > 1
}

/// The group of an `apiVersion`; empty for the core group.
pub(crate) fn group_of(api_version: &str) -> &str {
    let slash = api_version.bytes().position(|byte| byte == b'/');
    api_version.get(..slash.unwrap_or(0)).unwrap_or_default()
}

/// False only for the groups that kube-apiserver itself serves.
pub(crate) fn is_custom_group(group: &str) -> bool {
    #[rustfmt::skip]
    const UNDER_K8S_IO: [&str; 18] = [
        "admissionregistration", "apiextensions", "apiregistration", "authentication",
        "authorization", "certificates", "coordination", "discovery", "events",
        "flowcontrol.apiserver", "internal.apiserver", "networking", "node", "rbac.authorization",
        "resource", "scheduling", "storage", "storagemigration",
    ];
    match group.strip_suffix(".k8s.io") {
        Some(name) => !UNDER_K8S_IO.contains(&name),
        None => !matches!(
            group,
            "" | "apps" | "autoscaling" | "batch" | "extensions" | "policy"
        ),
    }
}
