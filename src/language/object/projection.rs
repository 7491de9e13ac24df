//! Which fields to keep of each kind of object.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use serde::Serialize;

use super::builder::Builder;
use super::{Fields, Object, group_of, is_custom_group, parse, typed};
use crate::Error;

/// The fields that some rules can read, for each kind of object.
///
/// An [`Object`] built through a projection holds only those, so it is quick to build and small
/// enough to cache. Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Projection(Arc<Table>);

#[derive(Debug, PartialEq, Eq)]
struct Table {
    /// By kind and then by group, since few groups share a kind's name.
    kinds: HashMap<String, Vec<(String, Arc<Fields>)>>,
    other_custom: Arc<Fields>,
    other_built_in: Arc<Fields>,
}

impl Projection {
    /// Keeps every field of every kind.
    pub fn all() -> Self {
        static ALL: LazyLock<Projection> = LazyLock::new(|| Projection::uniform(Fields::all()));
        ALL.clone()
    }

    /// Keeps the given fields of each group and kind, which may come more than once, and
    /// `any_custom` of every custom resource. All objects keep their identity.
    pub(crate) fn new<'a>(
        kinds: impl IntoIterator<Item = (&'a str, &'a str, &'a Fields)>,
        any_custom: &Fields,
    ) -> Self {
        let base = Fields::identity();
        let mut custom = base.clone();
        custom.merge(any_custom);

        let mut merged = BTreeMap::new();
        for (group, kind, fields) in kinds {
            let start = || {
                (if is_custom_group(group) {
                    &custom
                } else {
                    &base
                })
                .clone()
            };
            merged
                .entry((group, kind))
                .or_insert_with(start)
                .merge(fields);
        }
        let mut kinds = HashMap::<_, Vec<_>>::default();
        for ((group, kind), fields) in merged {
            let groups = kinds.entry(kind.to_owned()).or_default();
            groups.push((group.to_owned(), fields.indexed()));
        }
        Self(Arc::new(Table {
            kinds,
            other_custom: custom.indexed(),
            other_built_in: base.indexed(),
        }))
    }

    /// Takes over from `wider` the fields of each kind of which this keeps as much, so that
    /// [narrowing](Object::narrowed) such an object copies nothing.
    pub(crate) fn sharing_with(mut self, wider: &Self) -> Self {
        let kinds = Arc::get_mut(&mut self.0).into_iter();
        for (kind, groups) in kinds.flat_map(|table| &mut table.kinds) {
            for (group, fields) in groups {
                let shared = wider.fields(group, kind);
                if fields.covers(shared) {
                    *fields = Arc::clone(shared);
                }
            }
        }
        self
    }

    /// Keeps the same fields of every kind.
    pub(crate) fn uniform(fields: Fields) -> Self {
        let fields = fields.indexed();
        Self(Arc::new(Table {
            kinds: HashMap::default(),
            other_custom: Arc::clone(&fields),
            other_built_in: fields,
        }))
    }

    /// Builds an object from JSON. What no rule reads is only checked.
    ///
    /// # Errors
    ///
    /// If the JSON is malformed, is over a limit (`docs/limits.md`), or lacks `apiVersion` or `kind`.
    pub fn object_from_slice(&self, json: &[u8]) -> Result<Object, Error> {
        parse::object(self, json, None)
    }

    /// Builds an object from parsed JSON.
    ///
    /// # Errors
    ///
    /// If the value is over a limit (`docs/limits.md`), or lacks `apiVersion` or `kind`.
    pub fn object_from_value(&self, json: &serde_json::Value) -> Result<Object, Error> {
        let text = |key| {
            json.get(key)
                .and_then(|value| value.as_str())
                .unwrap_or_default()
        };
        let fields = self.fields(group_of(text("apiVersion")), text("kind"));
        let mut builder = Builder::for_object();
        let root = builder.json(json, fields, 0)?;
        Ok(Object::new(builder.finish(root)?, fields)?)
    }

    /// Builds an object from anything that serialises as one, such as a `k8s_openapi` type or a
    /// `kube` custom resource.
    ///
    /// # Errors
    ///
    /// As [`Self::object_from_value`], or if a field that is kept cannot be written as JSON.
    pub fn object_from_serialize(&self, value: &impl Serialize) -> Result<Object, Error> {
        typed::object(self, value)
    }

    /// Whether `object` holds all that this projection keeps of its kind. One that does not was
    /// built for other rules, and must be built again.
    pub fn admits(&self, object: &Object) -> bool {
        object.holds(self.fields(object.group(), object.kind()))
    }

    /// Whether `other` [admits](Self::admits) every object that this projection builds. If so, a
    /// cache can outlive a change from these rules to those.
    pub fn covers(&self, other: &Self) -> bool {
        let covers_kind =
            |(group, kind)| self.fields(group, kind).covers(other.fields(group, kind));
        self.0.other_custom.covers(&other.0.other_custom)
            && self.0.other_built_in.covers(&other.0.other_built_in)
            && self.kinds().chain(other.kinds()).all(covers_kind)
    }

    pub(crate) fn fields(&self, group: &str, kind: &str) -> &Arc<Fields> {
        match self.named(group, kind) {
            Some(fields) => fields,
            None if is_custom_group(group) => &self.0.other_custom,
            None => &self.0.other_built_in,
        }
    }

    /// The fields of a kind that the projection was given by name.
    pub(crate) fn named(&self, group: &str, kind: &str) -> Option<&Arc<Fields>> {
        let found = self.0.kinds.get(kind)?.iter().find(|(it, _)| it == group);
        found.map(|(_, fields)| fields)
    }

    fn kinds(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.0.kinds.iter())
            .flat_map(|(kind, groups)| groups.iter().map(move |(group, _)| (&**group, &**kind)))
    }
}
