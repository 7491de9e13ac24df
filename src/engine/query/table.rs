//! All objects of one kind, indexed on first use.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::index::{Index, hash};
use super::topic::Term;
use crate::language::object::{Object, is_worth_sharing};

/// The objects of one kind.
///
/// Each namespace is indexed apart, so that a change costs only its own namespace's indexes.
#[derive(Debug, Default)]
pub(crate) struct Table {
    /// Cluster-scoped objects are under the empty name.
    namespaces: HashMap<String, Partition>,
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
        let partitions = Vec::from_iter(table.namespaces.values_mut());
        if is_worth_sharing(partitions.iter().map(|it| it.objects.len()).sum()) {
            partitions.into_par_iter().for_each(Partition::sort);
        } else {
            partitions.into_iter().for_each(Partition::sort);
        }
        table
    }

    /// Adds an object, and returns the one that it replaces.
    #[cfg(feature = "kube")]
    pub(crate) fn insert(&mut self, object: Object) -> Option<Object> {
        let namespace = object.namespace().unwrap_or_default();
        let known = self.namespaces.get_mut(namespace);
        if let Some(old) = known.and_then(|partition| partition.replace(&object)) {
            if let Some(everywhere) = self.everywhere.get_mut() {
                everywhere.replace(&object);
            }
            return Some(old);
        }
        let partition = self.partition_mut(object.namespace());
        if let Some(names) = partition.names.get_mut() {
            names.insert(ByName(object.clone()));
        }
        let (Ok(at) | Err(at)) = partition.position(object.namespace(), object.name());
        partition.objects.insert(at, object);
        None
    }

    #[cfg(feature = "kube")]
    pub(crate) fn remove(&mut self, namespace: Option<&str>, name: &str) -> Option<Object> {
        let partition = self.partition_mut(namespace);
        if let Some(names) = partition.names.get_mut() {
            names.remove(name);
        }
        let removed = partition
            .position(namespace, name)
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
            .find_map(|namespace| self.namespaces.get(namespace)?.get(name))
    }

    /// Ordered by namespace and name.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Object> {
        let mut namespaces = Vec::from_iter(&self.namespaces);
        namespaces.sort_unstable_by_key(|(name, _)| *name);
        namespaces.into_iter().flat_map(|(_, it)| &it.objects)
    }

    /// What a query for `namespace`, or for all of them, can see.
    pub(super) fn partitions(
        &self,
        namespace: Option<&str>,
    ) -> impl Iterator<Item = &Partition> + Clone {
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
    /// A bisection of `objects` would miss the cache at every step.
    names: OnceLock<HashSet<ByName>>,
    keys: OnceLock<Index>,
    /// Indexes on what `where` clauses compare, by the text of that expression.
    joins: Mutex<HashMap<String, Arc<OnceLock<Index>>>>,
}

impl Partition {
    pub(super) fn objects(&self) -> &[Object] {
        &self.objects
    }

    /// The positions of the objects that may have `key`.
    pub(super) fn find(&self, key: Term<'_>) -> impl ExactSizeIterator<Item = usize> {
        let build = || self.index(|object| Term::indexed(object).map(hash));
        self.keys.get_or_init(build).find(hash(key))
    }

    /// How many objects may have one of `keys`.
    pub(super) fn count(&self, keys: &[Term<'_>]) -> usize {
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
        let cell = match joins.get(name) {
            Some(known) => Arc::clone(known),
            None => Arc::clone(joins.entry(name.to_owned()).or_default()),
        };
        drop(joins);

        let index = cell.get_or_init(|| self.index(keys));
        let found = wanted.iter().map(|&key| index.find(key));
        let rarest = found.min_by_key(ExactSizeIterator::len)?;
        Some(rarest.chain(index.find(always)).collect())
    }

    /// Sorts the names apart, since to reach each through its object would miss the cache.
    fn sort(&mut self) {
        let names = self.objects.iter().map(Object::name);
        let mut order = Vec::from_iter(names.zip((0..).map(Reverse)));
        // This sort is quick on what is nearly in order, as a list usually is.
        order.sort();
        order.dedup_by(|a, b| a.0 == b.0 && !a.0.is_empty());
        let order = Vec::from_iter(order.into_iter().map(|(_, Reverse(at))| at));
        let mut objects = Vec::from_iter(self.objects.drain(..).map(Some));
        let take = |at: usize| objects.get_mut(at)?.take();
        self.objects.extend(order.into_iter().filter_map(take));
    }

    fn get(&self, name: &str) -> Option<&Object> {
        let build = || self.objects.iter().cloned().map(ByName).collect();
        self.names.get_or_init(build).get(name).map(|it| &it.0)
    }

    fn index<'p, K>(&'p self, mut keys: impl FnMut(&'p Object) -> K) -> Index
    where
        K: IntoIterator<Item = u64>,
    {
        let objects = self.objects.iter().enumerate();
        Index::new(objects.flat_map(|(at, object)| keys(object).into_iter().map(move |k| (k, at))))
    }

    /// Puts `object` in the place of its older version, if there is one, and returns that.
    #[cfg(feature = "kube")]
    fn replace(&mut self, object: &Object) -> Option<Object> {
        let at = self.position(object.namespace(), object.name()).ok()?;
        let old = std::mem::replace(self.objects.get_mut(at)?, object.clone());
        if let Some(names) = self.names.get_mut() {
            names.replace(ByName(object.clone()));
        }
        // Most changes are to a status, and leave labels and owners as they were.
        if !Term::indexed(&old)
            .map(hash)
            .eq(Term::indexed(object).map(hash))
        {
            self.keys.take();
        }
        self.joins = Mutex::default();
        Some(old)
    }

    #[cfg(feature = "kube")]
    fn position(&self, namespace: Option<&str>, name: &str) -> Result<usize, usize> {
        let wanted = (namespace.unwrap_or_default(), name);
        (self.objects).binary_search_by_key(&wanted, |it| {
            (it.namespace().unwrap_or_default(), it.name())
        })
    }
}

/// An object that a set finds by its name.
#[derive(Debug)]
struct ByName(Object);

impl Borrow<str> for ByName {
    fn borrow(&self) -> &str {
        self.0.name()
    }
}

impl Hash for ByName {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name().hash(state);
    }
}

impl PartialEq for ByName {
    fn eq(&self, other: &Self) -> bool {
        self.0.name() == other.0.name()
    }
}

impl Eq for ByName {}
