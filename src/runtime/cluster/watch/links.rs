//! The findings as the rules last gave them, and the links between their objects.
//!
//! A change is linked again only as far as links connect it, so its cost does not grow with the
//! rest of the cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::engine::query::{ObjectKey, ObjectRef};
use crate::engine::report::{Finding, Memory, Undecided, link, sort};

/// What the rules last said of one object, before any link was resolved.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Held {
    pub(super) findings: Vec<Finding>,
    pub(super) undecided: Vec<Undecided>,
}

#[derive(Debug, Default)]
pub(super) struct Links {
    held: HashMap<Arc<ObjectKey>, Held>,
    /// For each object that a link names, the objects whose findings do.
    named_by: HashMap<Arc<ObjectKey>, BTreeSet<Arc<ObjectKey>>>,
    changed: BTreeSet<Arc<ObjectKey>>,
}

/// The findings that some changes bear on.
pub(super) struct Relinked {
    pub(super) findings: Vec<Finding>,
    /// The ids of those outside the scope that are no longer roots.
    pub(super) unneeded: Vec<String>,
}

impl Links {
    pub(super) fn findings(&self, key: &ObjectKey) -> &[Finding] {
        self.held.get(key).map_or(&[], |it| &it.findings)
    }

    /// How some finding names this object, and in the `symptomOf` of which rule, if in any.
    pub(super) fn naming(&self, key: &ObjectKey) -> Option<(&ObjectRef, Option<&str>)> {
        let symptoms = self
            .named_by
            .get(key)?
            .iter()
            .flat_map(|it| self.findings(it));
        symptoms
            .flat_map(Finding::named)
            .find(|(name, _)| ObjectKey::from(*name) == *key)
    }

    /// Replaces what is held of an object. Gives the objects that links have begun or ceased to name.
    pub(super) fn put(&mut self, key: &Arc<ObjectKey>, held: Held) -> Vec<Arc<ObjectKey>> {
        if self.held.get(key).unwrap_or(&Held::default()) == &held {
            return Vec::new();
        }
        let (before, after) = (named(self.findings(key)), named(&held.findings));
        let mut turned = Vec::new();
        for root in before.difference(&after) {
            self.changed.insert(Arc::clone(root));
            let symptoms = self.named_by.entry(Arc::clone(root)).or_default();
            symptoms.remove(key);
            if symptoms.is_empty() {
                self.named_by.remove(root);
                turned.push(Arc::clone(root));
            }
        }
        for root in after.difference(&before) {
            let symptoms = self.named_by.entry(Arc::clone(root)).or_default();
            if symptoms.is_empty() {
                turned.push(Arc::clone(root));
            }
            symptoms.insert(Arc::clone(key));
        }

        self.changed.insert(Arc::clone(key));
        if held == Held::default() {
            self.held.remove(key);
        } else {
            self.held.insert(Arc::clone(key), held);
        }
        turned
    }

    /// Has every link resolved again, since a pack that all rely on has been cut off or let back.
    pub(super) fn change_all(&mut self) {
        self.changed.extend(self.named_by.keys().cloned());
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Links all that has changed since the last call, with all that links connect it to.
    /// An object for which `is_unseen` has yet to be looked at, and so may turn out to be a root.
    pub(super) fn relink(
        &mut self,
        memory: &Memory,
        is_unseen: impl Fn(&ObjectKey) -> bool,
        also_undecided: Option<Undecided>,
    ) -> Relinked {
        let changed = std::mem::take(&mut self.changed);
        let mut reached = BTreeMap::new();
        let mut queue: Vec<_> = changed.iter().cloned().collect();
        while let Some(key) = queue.pop() {
            if reached
                .insert(Arc::clone(&key), self.held.get(&key))
                .is_some()
            {
                continue;
            }
            let findings = self.findings(&key);
            queue.extend(named(findings));
            // A healthy node does not connect the pods that name it.
            if !findings.is_empty() || changed.contains(&key) {
                queue.extend(self.named_by.get(&key).into_iter().flatten().cloned());
            }
        }

        let held = || reached.values().flatten();
        let mut undecided: Vec<_> = held().flat_map(|it| it.undecided.iter().cloned()).collect();
        undecided.extend(also_undecided);
        for key in reached
            .keys()
            .filter(|it| self.named_by.contains_key(*it) && is_unseen(it))
        {
            undecided.push(Undecided::wholly(key.identity()));
            self.changed.insert(Arc::clone(key));
        }
        let mut findings: Vec<_> = held().flat_map(|it| it.findings.iter().cloned()).collect();
        findings.iter_mut().for_each(|it| memory.hold_open(it));
        sort(&mut findings);
        link(&mut findings, &undecided);

        let kept: HashSet<_> = findings.iter().map(Finding::id).collect();
        let ids = held().flat_map(|it| &it.findings).map(Finding::id);
        let unneeded = ids
            .filter(|id| !kept.contains(id))
            .map(str::to_owned)
            .collect();
        // So that a root is mostly told before its symptoms.
        findings.sort_by_key(|it| !it.symptom_of.is_empty());
        Relinked { findings, unneeded }
    }
}

fn named(findings: &[Finding]) -> BTreeSet<Arc<ObjectKey>> {
    let named = findings.iter().flat_map(Finding::named);
    named.map(|(name, _)| Arc::new(name.into())).collect()
}
