//! All objects of one kind, indexed on first use.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::index::{Index, hash};
use super::topic::Key;
use crate::language::object::Object;

/// The objects of one kind.
///
/// Each namespace is indexed apart, so that a change costs only its own namespace's indexes.
#[derive(Debug, Default)]
pub(crate) struct Table {
    /// Cluster-scoped objects are under the empty name.
    namespaces: BTreeMap<String, Partition>,
    everywhere: OnceLock<Partition>,
}

impl Table {
    /// Of objects with the same namespace and name, the last one stands.
    pub(crate) fn new(objects: impl IntoIterator<Item = Object>) -> Self {
        let mut table = Self::default();
        for object in objects {
            let known = table
                .namespaces
                .get_mut(object.namespace().unwrap_or_default());
            match known {
                Some(partition) => partition.objects.push(object),
                None => table.partition_mut(object.namespace()).objects.push(object),
            }
        }
        for Partition { objects, .. } in table.namespaces.values_mut() {
            objects.reverse();
            objects.sort_by(|a, b| a.name().cmp(b.name()));
            objects.dedup_by(|a, b| a.name() == b.name() && !a.name().is_empty());
        }
        table
    }

    /// Adds an object, and returns the one that it replaces.
    #[cfg(feature = "kube")]
    pub(crate) fn insert(&mut self, object: Object) -> Option<Object> {
        let partition = self.partition_mut(object.namespace());
        match partition.position(object.name()) {
            Ok(position) => Some(std::mem::replace(
                partition.objects.get_mut(position)?,
                object,
            )),
            Err(position) => {
                partition.objects.insert(position, object);
                None
            }
        }
    }

    #[cfg(feature = "kube")]
    pub(crate) fn remove(&mut self, namespace: Option<&str>, name: &str) -> Option<Object> {
        let partition = self.partition_mut(namespace);
        let removed = partition
            .position(name)
            .ok()
            .map(|at| partition.objects.remove(at));
        if partition.objects.is_empty() {
            self.namespaces.remove(namespace.unwrap_or_default());
        }
        removed
    }

    /// The object of this name in `namespace`, or else the cluster-scoped one.
    pub(crate) fn get(&self, namespace: Option<&str>, name: &str) -> Option<&Object> {
        [namespace.unwrap_or_default(), ""]
            .into_iter()
            .find_map(|namespace| {
                let partition = self.namespaces.get(namespace)?;
                partition.objects.get(partition.position(name).ok()?)
            })
    }

    /// Ordered by namespace and name.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Object> {
        self.namespaces
            .values()
            .flat_map(|partition| &partition.objects)
    }

    /// What a query for `namespace`, or for all of them, can see.
    pub(super) fn partitions(&self, namespace: Option<&str>) -> impl Iterator<Item = &Partition> {
        let partitions = match namespace {
            Some(namespace) => ["", namespace].map(|name| self.namespaces.get(name)),
            None => {
                let gather = || Partition {
                    objects: self.iter().cloned().collect(),
                    ..Partition::default()
                };
                [Some(self.everywhere.get_or_init(gather)), None]
            }
        };
        partitions.into_iter().flatten()
    }

    fn partition_mut(&mut self, namespace: Option<&str>) -> &mut Partition {
        self.everywhere.take();
        let name = namespace.unwrap_or_default().to_owned();
        let partition = self.namespaces.entry(name).or_default();
        partition.keys.take();
        partition.joins = Mutex::default();
        partition
    }
}

/// Objects in order of their names, or of their namespaces and names.
#[derive(Debug, Default)]
pub(super) struct Partition {
    objects: Vec<Object>,
    keys: OnceLock<Index>,
    /// Indexes on what `where` clauses compare, by the text of that expression.
    joins: Mutex<HashMap<String, Arc<OnceLock<Index>>>>,
}

impl Partition {
    pub(super) fn objects(&self) -> &[Object] {
        &self.objects
    }

    /// The positions of the objects that may have `key`.
    pub(super) fn find(&self, key: Key<'_>) -> impl ExactSizeIterator<Item = usize> {
        let build = || self.index(|object| Key::indexed(object).map(hash).collect());
        self.keys.get_or_init(build).find(hash(key))
    }

    /// How many objects may have one of `keys`.
    pub(super) fn count(&self, keys: &[Key<'_>]) -> usize {
        keys.iter().map(|&key| self.find(key).len()).sum()
    }

    /// The positions of the objects for which `keys` gives the rarest of `wanted`, or `always`.
    /// `None` if nothing is wanted.
    pub(super) fn join(
        &self,
        name: &str,
        keys: impl FnMut(&Object) -> Vec<u64>,
        wanted: &[u64],
        always: u64,
    ) -> Option<Vec<usize>> {
        if wanted.is_empty() {
            return None;
        }
        let mut joins = self.joins.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = Arc::clone(joins.entry(name.to_owned()).or_default());
        drop(joins);

        let index = cell.get_or_init(|| self.index(keys));
        let found = wanted.iter().map(|&key| index.find(key));
        let rarest = found.min_by_key(ExactSizeIterator::len)?;
        Some(rarest.chain(index.find(always)).collect())
    }

    fn index(&self, mut keys: impl FnMut(&Object) -> Vec<u64>) -> Index {
        let objects = self.objects.iter().enumerate();
        Index::new(objects.flat_map(|(at, object)| keys(object).into_iter().map(move |k| (k, at))))
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.objects
            .binary_search_by(|object| object.name().cmp(name))
    }
}
