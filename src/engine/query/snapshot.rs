//! A reader over objects that are already in memory.

use std::collections::BTreeMap;

use super::{Answer, ObjectsRequest, Reader};
use crate::language::object::Object;

/// Answers queries from a fixed set of objects, such as a dump of a cluster.
///
/// A dump that holds no object of some kind proves nothing about that kind, so rules that ask for
/// it are skipped, unless the snapshot is declared [`complete`](Self::complete).
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// Objects by kind, then by API version.
    kinds: BTreeMap<String, BTreeMap<String, Vec<Object>>>,
    complete: bool,
}

impl Snapshot {
    /// Declares that what the snapshot does not hold does not exist.
    #[must_use]
    pub fn complete(mut self) -> Self {
        self.complete = true;
        self
    }

    /// The objects of one kind. Asking for it records that the kind was listed.
    pub(crate) fn list(&mut self, api_version: &str, kind: &str) -> &mut Vec<Object> {
        let versions = self.kinds.entry(kind.to_owned()).or_default();
        versions.entry(api_version.to_owned()).or_default()
    }

    fn push(&mut self, object: Object) {
        let (api_version, kind) = (object.api_version(), object.kind());
        let versions = self.kinds.get_mut(kind);
        match versions.and_then(|versions| versions.get_mut(api_version)) {
            Some(objects) => objects.push(object),
            None => self.list(api_version, kind).push(object),
        }
    }
}

impl FromIterator<Object> for Snapshot {
    fn from_iter<I: IntoIterator<Item = Object>>(objects: I) -> Self {
        let mut snapshot = Self::default();
        objects.into_iter().for_each(|object| snapshot.push(object));
        snapshot
    }
}

impl Reader for Snapshot {
    async fn objects(&self, request: &ObjectsRequest) -> Answer<Vec<Object>> {
        let resource = request.resource();
        let versions = self.kinds.get(resource.kind()).into_iter().flatten();
        let (wanted, others): (Vec<_>, Vec<_>) = versions
            .filter(|(api_version, _)| {
                crate::language::schema::split(api_version).0 == resource.group()
            })
            .partition(|(api_version, _)| resource.matches(api_version, resource.kind()));

        if wanted.is_empty() {
            // The objects exist, so "none" would be wrong even of a complete snapshot.
            if !others.is_empty() {
                return Answer::Unavailable(format!(
                    "the input has {resource} only in another version"
                ));
            }
            if !self.complete {
                return Answer::Unavailable(format!("the input has no {resource}"));
            }
        }

        let in_namespace = |object: &&Object| match (request.namespace(), object.namespace()) {
            (Some(wanted), Some(namespace)) => wanted == namespace,
            _ => true,
        };
        let objects = wanted.into_iter().flat_map(|(_, objects)| objects);
        Answer::Found(objects.filter(in_namespace).cloned().collect())
    }
}
