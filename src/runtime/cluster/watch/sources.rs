//! The kinds that are being watched, and the copy of their objects that rules query.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::feed::{Feed, News};
use super::ledger::Ledger;
use crate::Error;
use crate::engine::catalog::Catalog;
use crate::engine::query::{Answer, Facts, Need, ObjectKey, Resource, Table, Topic};
use crate::language::object::{Object, Projection};
use crate::runtime::cluster::api::{
    Change, Cluster, Discovery, Kind, Listing, MAX_KEPT_BYTES, Subject,
};

/// How many changes may wait for the engine before the feeds stop reading.
const QUEUED_CHANGES: usize = 256;

pub(super) struct Sources {
    cluster: Cluster,
    pub(super) namespace: Option<String>,
    pub(super) facts: Facts,
    /// The lists that were fetched for the objects which links name outside the scope.
    pub(super) outside: Facts,
    sources: BTreeMap<Resource, Source>,
    started: u64,
    sender: mpsc::Sender<(u64, News)>,
    pub(super) news: mpsc::Receiver<(u64, News)>,
}

struct Source {
    id: u64,
    kind: Kind,
    projection: Projection,
    /// Set where detections look at it, and not only queries.
    subject: Option<Subject>,
    health: Health,
    /// About how much memory its objects take.
    bytes: u64,
    /// Aborts the feed when it is dropped.
    _task: JoinSet<()>,
}

#[derive(PartialEq)]
enum Health {
    Listing,
    Sound,
    Broken(Error),
    Gone,
}

/// What to watch for one catalog on one cluster.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Wanted {
    kinds: BTreeMap<Resource, (Kind, Option<Subject>)>,
    /// The served kind behind each that a query names, which may be in any version.
    queried: BTreeMap<Resource, Answer<Option<Resource>>>,
}

/// What the engine should do about some news, beyond looking at what has been marked.
pub(super) enum Alarm {
    Broken(Option<Subject>, Error),
    Gone,
}

impl Wanted {
    pub(super) fn new(catalog: &Catalog, discovery: &Discovery, subjects: Vec<Subject>) -> Self {
        let mut wanted = Self::default();
        for subject in subjects {
            wanted.kinds.insert(
                subject.kind.resource.clone(),
                (subject.kind.clone(), Some(subject)),
            );
        }
        for resource in catalog.queried() {
            let found = discovery.find(resource);
            if let Answer::Found(Some(kind)) = found {
                wanted
                    .kinds
                    .entry(kind.resource.clone())
                    .or_insert((kind.clone(), None));
            }
            wanted.queried.insert(
                resource.clone(),
                found.map(|kind| kind.map(|it| it.resource.clone())),
            );
        }
        wanted
    }
}

impl Sources {
    pub(super) fn new(cluster: Cluster, namespace: Option<String>) -> Self {
        let (sender, news) = mpsc::channel(QUEUED_CHANGES);
        Self {
            cluster,
            namespace,
            facts: Facts::default(),
            outside: Facts::default(),
            sources: BTreeMap::new(),
            started: 0,
            sender,
            news,
        }
    }

    /// Whether `discovery` lacks a kind that the server has not said is gone. A server that is
    /// starting up leaves out custom resources for a moment.
    pub(super) fn contradicts(&self, discovery: &Discovery) -> bool {
        let is_missing = |resource| {
            matches!(
                discovery.find(resource),
                Answer::Found(None) | Answer::Unavailable(_)
            )
        };
        self.sources
            .iter()
            .any(|(resource, source)| source.health != Health::Gone && is_missing(resource))
    }

    /// Starts and stops feeds. A kind is listed again if its objects lack fields that are now read.
    pub(super) fn want(&mut self, wanted: &Wanted, projection: &Projection, discovery: &Discovery) {
        // The objects behind a broken aggregated API are hidden, not gone.
        let is_hidden = |resource| matches!(discovery.find(resource), Answer::Failed(_));
        let unwanted = self
            .sources
            .keys()
            .filter(|it| !wanted.kinds.contains_key(it) && !is_hidden(it));
        for resource in unwanted.cloned().collect::<Vec<_>>() {
            self.sources.remove(&resource);
        }

        for (resource, (kind, subject)) in &wanted.kinds {
            let fields = |projection: &Projection| {
                Arc::clone(projection.fields(resource.group(), resource.kind()))
            };
            let fits = |source: &Source| {
                source.kind == *kind && fields(&source.projection).covers(&fields(projection))
            };
            if !self.sources.get(resource).is_some_and(fits) {
                let source = self.start(kind, projection);
                self.sources.insert(resource.clone(), source);
            }
            if let Some(source) = self.sources.get_mut(resource) {
                source.subject.clone_from(subject);
            }
        }

        let is_listed = |resource: &Resource| {
            self.sources
                .get(resource)
                .is_some_and(|it| it.health != Health::Listing)
        };
        self.facts.watched.retain(is_listed);
        self.facts.forget_lists();
        self.outside.forget_lists();
        self.facts.watched.alias(wanted.queried.clone());
    }

    /// Replaces a kind's feed by one that lists it again. What was last seen stays meanwhile.
    fn restart(&mut self, resource: &Resource) {
        if let Some(old) = self.sources.remove(resource) {
            let source = Source {
                subject: old.subject,
                health: old.health,
                bytes: old.bytes,
                ..self.start(&old.kind, &old.projection)
            };
            self.sources.insert(resource.clone(), source);
        }
    }

    fn start(&mut self, kind: &Kind, projection: &Projection) -> Source {
        self.started += 1;
        let feed = Feed {
            id: self.started,
            cluster: self.cluster.clone(),
            kind: kind.clone(),
            namespace: self.namespace.clone(),
            projection: projection.clone(),
            news: self.sender.clone(),
        };
        let mut task = JoinSet::new();
        task.spawn(feed.run());
        Source {
            id: self.started,
            kind: kind.clone(),
            projection: projection.clone(),
            subject: None,
            health: Health::Listing,
            bytes: 0,
            _task: task,
        }
    }

    /// Whether every kind has been listed, or has failed to be. Until then, rules would take what
    /// is still on its way for absent.
    pub(super) fn is_ready(&self) -> bool {
        self.sources
            .values()
            .all(|source| source.health != Health::Listing)
    }

    /// The error of each kind whose watch is failing.
    pub(super) fn errors(&self) -> impl Iterator<Item = &Error> {
        self.sources.values().filter_map(|it| match &it.health {
            Health::Broken(error) => Some(error),
            _ => None,
        })
    }

    /// Takes in one feed's news, and marks in `ledger` the objects that it bears on.
    pub(super) fn receive(&mut self, id: u64, news: News, ledger: &mut Ledger) -> Option<Alarm> {
        let (resource, source) = self
            .sources
            .iter_mut()
            .find(|(_, source)| source.id == id)?;
        let namespace = self.namespace.clone().filter(|_| source.kind.is_namespaced);
        let watched = &mut self.facts.watched;
        let mut store = Store {
            is_subject: source.subject.is_some(),
            bytes: &mut source.bytes,
            ledger,
        };

        let health = match news {
            News::Changed(change) => {
                store.apply(watched.table_mut(resource)?, change);
                if source.bytes > MAX_KEPT_BYTES {
                    // A list has the same limit, so it fails and says so until there is room again.
                    let resource = resource.clone();
                    self.restart(&resource);
                }
                return None;
            }
            News::Watching => Health::Sound,
            News::Listed(Listing {
                objects, gap: None, ..
            }) => {
                if watched.table_mut(resource).is_none() {
                    watched.insert(resource.clone(), namespace, Answer::Found(Table::default()));
                    store.ledger.mark_kind(resource);
                }
                store.replace(watched.table_mut(resource)?, objects);
                Health::Sound
            }
            News::Gone => {
                if let Some(table) = watched.table_mut(resource) {
                    store.replace(table, Vec::new());
                }
                watched.insert(resource.clone(), namespace, Answer::Found(Table::default()));
                store.ledger.mark_kind(resource);
                Health::Gone
            }
            News::Listed(Listing {
                gap: Some(error), ..
            })
            | News::Broken(error) => {
                // What was last seen is a better guess than nothing, and keeps findings steady.
                if watched.table_mut(resource).is_none() {
                    watched.insert(resource.clone(), namespace, Answer::Failed(error.clone()));
                    store.ledger.mark_topics([Topic::of_kind(resource)]);
                }
                Health::Broken(error)
            }
        };
        match (
            std::mem::replace(&mut source.health, health),
            &source.health,
        ) {
            (was, is) if was == *is => None,
            (_, Health::Broken(error)) => {
                Some(Alarm::Broken(source.subject.clone(), error.clone()))
            }
            (_, Health::Gone) => Some(Alarm::Gone),
            _ => None,
        }
    }

    /// The object under `key`, in each version that detections look at. `None` if its kind could
    /// not be listed, so that nothing is known of it.
    pub(super) fn subjects_at(&self, key: &ObjectKey) -> Option<Vec<Object>> {
        let mut found = Vec::new();
        for resource in self.subjects().filter(|it| it.is(&key.group, &key.kind)) {
            let object = self
                .facts
                .watched
                .table(resource)?
                .get(key.namespace.as_deref(), &key.name);
            found.extend(object.cloned());
        }
        Some(found)
    }

    /// Whether a watch keeps this object current, for the sake of queries.
    pub(super) fn is_watched(&self, kind: &Resource, namespace: Option<&str>) -> bool {
        self.facts.watched.answer(kind, namespace).is_some()
    }

    /// Whether detections look at the objects of this kind and namespace.
    pub(super) fn is_in_scope(&self, key: &ObjectKey) -> bool {
        (self.namespace.is_none() || self.namespace == key.namespace)
            && self.subjects().any(|it| it.is(&key.group, &key.kind))
    }

    /// Every object that detections look at.
    pub(super) fn subject_objects(&self) -> impl Iterator<Item = &Object> {
        self.subjects()
            .filter_map(|it| self.facts.watched.table(it))
            .flat_map(Table::iter)
    }

    fn subjects(&self) -> impl Iterator<Item = &Resource> {
        self.sources
            .iter()
            .filter(|(_, it)| it.subject.is_some())
            .map(|(resource, _)| resource)
    }

    /// Has the logs, metrics and unwatched lists that rules asked for fetched again, and gives the
    /// topics of those lists.
    pub(super) fn outdate_fetched<'n>(
        &mut self,
        underway: impl Iterator<Item = &'n Need>,
    ) -> BTreeSet<Topic> {
        self.outside.forget_lists();
        self.facts
            .outdate(underway)
            .iter()
            .map(Topic::of_kind)
            .collect()
    }
}

/// Writes to one kind's table, and marks what each write bears on.
struct Store<'s> {
    is_subject: bool,
    bytes: &'s mut u64,
    ledger: &'s mut Ledger,
}

impl Store<'_> {
    fn apply(&mut self, table: &mut Table, change: Change) {
        let (object, old) = match change {
            // Most updates touch only fields that no rule reads.
            Change::Applied(object)
                if table.get(object.namespace(), object.name()) == Some(&object) =>
            {
                return;
            }
            Change::Applied(object) => {
                *self.bytes += object.heap_bytes() as u64;
                (object.clone(), table.insert(object))
            }
            Change::Deleted(object) => {
                let old = table.remove(object.namespace(), object.name());
                (object, old)
            }
        };
        *self.bytes = self
            .bytes
            .saturating_sub(old.as_ref().map_or(0, Object::heap_bytes) as u64);
        for version in old.iter().chain([&object]) {
            self.ledger.mark_topics(Topic::of_object(version));
        }
        let key = ObjectKey::from(&object);
        // An object outside the scope has a record if a link names it.
        if self.is_subject || self.ledger.record(&key).is_some() {
            self.ledger.mark(key);
        }
    }

    fn replace(&mut self, table: &mut Table, objects: Vec<Object>) {
        let listed: HashSet<_> = objects
            .iter()
            .map(|it| (it.namespace(), it.name()))
            .collect();
        let missing = table
            .iter()
            .filter(|it| !listed.contains(&(it.namespace(), it.name())));
        let deleted: Vec<_> = missing.cloned().map(Change::Deleted).collect();
        for change in deleted
            .into_iter()
            .chain(objects.into_iter().map(Change::Applied))
        {
            self.apply(table, change);
        }
    }
}
