//! The open findings, filed under each object that owns theirs. It is built whole, with no I/O.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;

use super::Waiting;
use super::observer::{Gaps, Open, Sight};
use super::queue::Queue;
use crate::engine::report::ObjectRef;

/// The most objects that one finding is filed under.
const MAX_OWNERS: usize = 256;

#[derive(Debug, Default)]
pub(super) struct View {
    /// By uid.
    pub(super) nodes: HashMap<String, Arc<Node>>,
    pub(super) blindness: Blindness,
}

/// One object, with the findings on it and on all that it owns.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) object: ObjectRef,
    /// Roots first, and then worst first.
    pub(super) open: Vec<Arc<Open>>,
    pub(super) waiting: Vec<Waiting>,
}

/// Where no finding does not mean healthy.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Blindness {
    pub(super) state: State,
    gaps: Gaps,
    outage: Option<String>,
    /// By namespace, why the owners of some finding in it are not all known.
    untraced: BTreeMap<Option<String>, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum State {
    #[default]
    Syncing,
    Synced,
    Stopped,
}

/// Why celpack cannot see all of one object.
#[derive(Clone, Debug)]
pub(super) struct Blind {
    pub(super) reason: &'static str,
    pub(super) message: String,
    /// Whether even the findings that there are may be out of date.
    pub(super) is_total: bool,
}

impl View {
    /// `owners` gives the direct owners of an object, or why they are not known.
    pub(super) fn new<'o>(
        sight: &Sight,
        queue: &Queue,
        mut owners: impl FnMut(&ObjectRef) -> Result<&'o [ObjectRef], String>,
    ) -> Self {
        let (mut nodes, mut untraced) = (HashMap::new(), BTreeMap::new());
        for open in sight.ranked() {
            let object = open.finding.object();
            let (mut line, mut next) = (vec![object], 0);
            while let Some(&member) = line.get(next).filter(|_| next < MAX_OWNERS) {
                next += 1;
                let uid = member.uid().unwrap_or_default().to_owned();
                let node = nodes.entry(uid).or_insert_with(|| Node::new(member));
                node.add(open, queue);
                match owners(member) {
                    Ok(owners) => {
                        for owner in owners {
                            if line.iter().all(|known| known.uid() != owner.uid()) {
                                line.push(owner);
                            }
                        }
                    }
                    Err(why) => drop(untraced.insert(object.namespace().map(str::to_owned), why)),
                }
            }
        }
        let nodes = nodes.into_iter().map(|(uid, node)| (uid, Arc::new(node)));
        let blindness = Blindness {
            state: if sight.is_synced {
                State::Synced
            } else {
                State::Syncing
            },
            gaps: sight.gaps.clone(),
            outage: sight.outages.first().cloned(),
            untraced,
        };
        Self {
            nodes: nodes.collect(),
            blindness,
        }
    }

    /// The objects under which this view and `other` have different things.
    pub(super) fn differences<'v>(
        &'v self,
        other: &'v Self,
    ) -> impl Iterator<Item = &'v ObjectRef> {
        let changed = self.nodes.iter().filter(|(uid, node)| {
            let before = other.nodes.get(*uid);
            !before.is_some_and(|before| before.is_same(node))
        });
        let gone = other.nodes.iter();
        let gone = gone.filter(|(uid, _)| !self.nodes.contains_key(*uid));
        changed.chain(gone).map(|(_, node)| &node.object)
    }
}

impl Node {
    fn new(object: &ObjectRef) -> Self {
        Self {
            object: object.clone(),
            open: Vec::new(),
            waiting: Vec::new(),
        }
    }

    fn add(&mut self, open: &Arc<Open>, queue: &Queue) {
        self.open.push(Arc::clone(open));
        for waiting in open.plans().filter_map(|(id, _)| queue.get(id)) {
            if self.waiting.iter().all(|known| known.id() != waiting.id()) {
                self.waiting.push(waiting.clone());
            }
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|node| node.open.iter().map(Arc::as_ptr));
        ours.eq(theirs) && self.waiting == other.waiting
    }
}

impl Blindness {
    /// What is unseen of an object in `namespace`, or of a cluster-scoped one.
    pub(super) fn at(&self, namespace: Option<&str>) -> Option<Blind> {
        let blind = |reason, message: &str, is_total| {
            let message = message.to_owned();
            Some(Blind {
                reason,
                message,
                is_total,
            })
        };
        match self.state {
            State::Syncing => return blind("NotSynced", "the cluster has not been read yet", true),
            State::Stopped => return blind("Stopped", "the supervisor has stopped", true),
            State::Synced => {}
        }
        let Gaps {
            unloaded,
            excluded,
            scope,
        } = &self.gaps;
        if namespace.is_some_and(|name| excluded.contains(name)) {
            return blind(
                "NamespaceExcluded",
                "the config excludes this namespace",
                true,
            );
        }
        if let Some(only) = scope.as_deref().filter(|only| Some(*only) != namespace) {
            let message = format!("only the namespace {only} is watched");
            return blind("NamespaceExcluded", &message, namespace.is_some());
        }
        if let Some(why) = unloaded.first() {
            return blind("PackNotLoaded", why, false);
        }
        if let Some(why) = &self.outage {
            return blind("WatchFailed", why, false);
        }
        // An owner lies in the namespace of what it owns, or in none.
        let mut untraced = self.untraced.iter();
        let (_, why) =
            untraced.find(|(it, _)| namespace.is_none() || it.as_deref() == namespace)?;
        blind("OwnersUnknown", why, false)
    }
}

/// The owners of an object in `namespace`. Those that are cluster-scoped get that namespace too.
pub(super) fn owners(namespace: Option<&str>, references: &[OwnerReference]) -> Vec<ObjectRef> {
    // A static Pod's Node is where it runs, not what made it.
    let makers = references.iter().filter(|it| it.kind != "Node");
    let named = |it: &OwnerReference| {
        ObjectRef::new(
            &it.api_version,
            &it.kind,
            namespace,
            &it.name,
            Some(&it.uid),
        )
    };
    makers.map(named).collect()
}
