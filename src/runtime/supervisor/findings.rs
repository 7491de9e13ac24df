//! The reconciler's side of the supervisor: it asks from memory, and is woken by a stream.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::{Stream, stream};
use kube::Resource;
use kube::core::ClusterResourceScope;
use kube::runtime::reflector;
use tokio::sync::Notify;

use super::Under;
use super::view::{State, View};
use crate::language::schema::split;

/// The most objects that a stream remembers as having asked. Past that, it wakes and forgets them.
const MAX_ASKERS: usize = 200_000;

/// The open findings, by owner. Cloning is cheap, and no call makes a request.
#[derive(Clone)]
pub struct Findings {
    pub(super) board: Arc<Mutex<Board>>,
}

#[derive(Default)]
pub(super) struct Board {
    view: Arc<View>,
    subscribers: Vec<Subscriber>,
}

/// One stream of changes.
struct Subscriber {
    group: String,
    kind: String,
    is_cluster_scoped: bool,
    /// The objects that have asked. All are woken when celpack gains or loses sight, and those that
    /// still exist then ask again.
    askers: BTreeSet<Name>,
    due: BTreeSet<Name>,
    /// The stream holds the only other reference, and is known by it.
    bell: Arc<Notify>,
}

/// A namespace, and a name.
type Name = (Option<String>, String);

/// The writing half. When it is dropped, however that happens, every answer becomes unknown.
pub(super) struct Presenter(Findings);

impl Findings {
    pub(super) fn new() -> Self {
        let board = Arc::default();
        Self { board }
    }

    pub(super) fn presenter(&self) -> Presenter {
        Presenter(self.clone())
    }

    /// What is open on `object`, and on all that it owns at any depth.
    pub fn under<K: Resource<DynamicType = ()>>(&self, object: &K) -> Under {
        let (metadata, mut board) = (object.meta(), self.lock());
        for subscriber in &mut board.subscribers {
            if subscriber.is_for(&K::group(&()), &K::kind(&())) {
                if subscriber.askers.len() >= MAX_ASKERS {
                    subscriber.wake_askers();
                }
                let name = metadata.name.clone().unwrap_or_default();
                subscriber.askers.insert((metadata.namespace.clone(), name));
            }
        }
        Under::new(&board.view, metadata)
    }

    /// Yields each object of the kind `K` for which [`under`](Self::under) has a new answer.
    ///
    /// Give it to `Controller::reconcile_on`, which needs kube's `unstable-runtime` feature. It
    /// never ends, and an object that changes often between two polls is yielded once.
    pub fn changes<K>(&self) -> impl Stream<Item = reflector::ObjectRef<K>> + Send + use<K>
    where
        K: Resource<DynamicType = ()> + 'static,
    {
        let bell = Arc::new(Notify::new());
        let mut subscriber = Subscriber {
            group: K::group(&()).into_owned(),
            kind: K::kind(&()).into_owned(),
            is_cluster_scoped: TypeId::of::<K::Scope>() == TypeId::of::<ClusterResourceScope>(),
            askers: BTreeSet::new(),
            due: BTreeSet::new(),
            bell: Arc::clone(&bell),
        };
        let mut board = self.lock();
        subscriber.wake_changed(&board.view, &View::default());
        board.subscribers.push(subscriber);

        stream::unfold((self.clone(), bell), |(findings, bell)| async move {
            loop {
                if let Some((namespace, name)) = findings.take_due(&bell) {
                    let mut object = reflector::ObjectRef::new(&name);
                    object.namespace = namespace;
                    return Some((object, (findings, bell)));
                }
                bell.notified().await;
            }
        })
    }

    /// Whether every object has been looked at, and the supervisor is running. It suits a
    /// readiness probe.
    pub fn is_synced(&self) -> bool {
        self.lock().view.blindness.state == State::Synced
    }

    fn take_due(&self, bell: &Arc<Notify>) -> Option<Name> {
        let mut board = self.lock();
        let mut subscribers = board.subscribers.iter_mut();
        let own = subscribers.find(|it| Arc::ptr_eq(&it.bell, bell))?;
        own.due.pop_first()
    }

    fn lock(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Presenter {
    pub(super) fn present(&self, view: Arc<View>) {
        let mut board = self.0.lock();
        let before = std::mem::replace(&mut board.view, Arc::clone(&view));
        (board.subscribers).retain(|it| Arc::strong_count(&it.bell) > 1);
        for subscriber in &mut board.subscribers {
            subscriber.wake_changed(&view, &before);
            if view.blindness != before.blindness {
                subscriber.wake_askers();
            }
        }
    }
}

impl Drop for Presenter {
    fn drop(&mut self) {
        let mut view = View::default();
        view.blindness.state = State::Stopped;
        self.present(Arc::new(view));
    }
}

impl Subscriber {
    fn is_for(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    fn wake_changed(&mut self, view: &View, before: &View) {
        for object in view.differences(before) {
            if self.is_for(split(object.api_version()).0, object.kind()) {
                let namespace = object.namespace().filter(|_| !self.is_cluster_scoped);
                self.due
                    .insert((namespace.map(str::to_owned), object.name().to_owned()));
                self.bell.notify_one();
            }
        }
    }

    fn wake_askers(&mut self) {
        self.due.append(&mut self.askers);
        self.bell.notify_one();
    }
}

impl fmt::Debug for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Findings")
            .field("is_synced", &self.is_synced())
            .finish_non_exhaustive()
    }
}
