//! What an object can be looked up by.
//!
//! Indexes and the watcher's subscriptions use the same keys, so a query's answer can change only
//! when an object that has the query's key does.

use super::Resource;
use super::index::hash;
use super::metadata::{references, text};
use crate::language::cel::Value;
use crate::language::object::{Item, Key, Object};

#[derive(Clone, Copy, Debug, Hash)]
pub(in crate::engine) enum Term<'a> {
    /// Every object has this one.
    Any,
    Name(&'a str),
    Label(&'a str, &'a str),
    /// The kind and name of an owner.
    Owner(&'a str, &'a str),
    /// The kind and name of what an Event is about.
    Subject(&'a str, &'a str),
}

impl<'a> Term<'a> {
    /// The keys of `object`, but for `Any` and its name, which need no index.
    pub(in crate::engine) fn indexed(object: &'a Object) -> impl Iterator<Item = Self> {
        let root = object.root();
        let kind_and_name = |it| Some((text(it, Key::KIND)?, text(it, Key::NAME)?));

        let labels = root
            .field(Key::METADATA)
            .and_then(|it| it.field(Key::LABELS));
        let labels = labels.into_iter().flat_map(Item::entries);
        let labels = labels.filter_map(|(key, value)| Some(Self::Label(key, value.as_str()?)));
        let owners = references(object.into()).filter_map(kind_and_name);
        let subject = Value::from(root)
            .at(Key::INVOLVED_OBJECT)
            .and_then(kind_and_name);
        labels
            .chain(owners.map(|(kind, name)| Self::Owner(kind, name)))
            .chain(subject.map(|(kind, name)| Self::Subject(kind, name)))
    }
}

/// A set of objects that a query looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Topic(u64);

impl Topic {
    pub(in crate::engine) fn new(
        resource: &Resource,
        namespace: Option<&str>,
        key: Term<'_>,
    ) -> Self {
        Self::narrow((resource.group(), resource.kind()), namespace, key)
    }

    /// The topic of every query for this kind, whatever it selects.
    pub(crate) fn of_kind(resource: &Resource) -> Self {
        Self::wide((resource.group(), resource.kind()))
    }

    /// The topics whose answers may change when `object` comes, changes or goes.
    #[cfg(feature = "kube")]
    pub(crate) fn of_object(object: &Object) -> Vec<Self> {
        let kind = (object.group(), object.kind());
        // Queries from every namespace see a cluster-scoped object.
        let Some(namespace) = object.namespace() else {
            return vec![Self::wide(kind)];
        };
        let keys = Term::indexed(object).chain([Term::Any, Term::Name(object.name())]);
        keys.flat_map(|key| [Some(namespace), None].map(|at| Self::narrow(kind, at, key)))
            .collect()
    }

    fn narrow(group_and_kind: (&str, &str), namespace: Option<&str>, key: Term<'_>) -> Self {
        Self(hash((group_and_kind, namespace, key)))
    }

    fn wide(group_and_kind: (&str, &str)) -> Self {
        Self(hash(group_and_kind))
    }
}
