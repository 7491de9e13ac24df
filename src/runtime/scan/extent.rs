//! How far a scan of files reaches, so that links which lead beyond it can be followed.

use foldhash::HashMap;

use crate::engine::catalog::is_cluster_scoped;
use crate::engine::query::{ObjectRef, Snapshot};
use crate::language::object::{Object, group_of};

/// Files that mix more kinds than this only note some of them twice.
const RECENT_KINDS: usize = 16;

/// What some documents have shown.
#[derive(Default)]
pub(super) struct Seen {
    /// Each group and kind, and whether it is a custom one that has no namespaces.
    kinds: Vec<(String, String, bool)>,
    /// The kinds of typed lists, which may be empty.
    listed: Vec<(String, String)>,
    /// The objects of other namespaces than the scan's.
    pub(super) passed_over: Vec<Object>,
}

impl Seen {
    pub(super) fn object(&mut self, object: &Object) {
        if !self.is_recent(object.group(), object.kind()) {
            let (group, kind) = (object.group().to_owned(), object.kind().to_owned());
            self.kinds.push((group, kind, is_cluster_scoped(object)));
        }
    }

    pub(super) fn list(&mut self, api_version: &str, kind: &str) {
        self.listed
            .push((group_of(api_version).to_owned(), kind.to_owned()));
    }

    fn is_recent(&self, group: &str, kind: &str) -> bool {
        let mut recent = self.kinds.iter().rev().take(RECENT_KINDS);
        recent.any(|it| it.1 == kind && it.0 == group)
    }
}

/// What all the documents have shown.
#[derive(Default)]
pub(super) struct Extent {
    /// By group and kind, whether it is a custom one that has no namespaces.
    kinds: HashMap<(String, String), bool>,
    passed_over: Vec<Object>,
}

impl Extent {
    pub(super) fn add(&mut self, seen: Seen) {
        for (group, kind, is_cluster_scoped) in seen.kinds {
            *self.kinds.entry((group, kind)).or_default() |= is_cluster_scoped;
        }
        for kind in seen.listed {
            self.kinds.entry(kind).or_default();
        }
        self.passed_over.extend(seen.passed_over);
    }

    pub(super) fn has_kind_of(&self, name: &ObjectRef) -> bool {
        self.kind_of(name).is_some()
    }

    pub(super) fn is_cluster_scoped(&self, name: &ObjectRef) -> bool {
        self.kind_of(name) == Some(true)
    }

    pub(super) fn take_passed_over(&mut self) -> Snapshot {
        std::mem::take(&mut self.passed_over).into_iter().collect()
    }

    fn kind_of(&self, name: &ObjectRef) -> Option<bool> {
        let (group, kind, ..) = name.identity();
        self.kinds
            .get(&(group.to_owned(), kind.to_owned()))
            .copied()
    }
}
