//! What has been read so far, and how to read more.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use foldhash::{HashMap, HashSet};
use futures_util::future::join_all;

use super::index::{Index, hash};
use super::promql::Promql;
use super::rationed::{Asker, CONCURRENCY, Ration, Rationed};
use super::{Answer, LogsRequest, MetricsRequest, ObjectsRequest, Reader, Resource, Sample, Table};
use crate::Error;
use crate::language::object::{Object, Projection};

/// A kind that is needed in more namespaces than this is listed once for the whole cluster.
const MAX_NAMESPACED_LISTS: usize = 3;

/// What an evaluation stopped for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Need {
    /// A kind, in one namespace or in all.
    Objects(Resource, Option<String>),
    Logs(LogsRequest, Asker),
    Metrics(Promql, Asker),
}

/// The answers that rules can see. Evaluation only looks things up here.
#[derive(Debug, Default)]
pub(crate) struct Facts {
    /// Lists that a watcher keeps current. They come before those that were fetched.
    #[cfg(feature = "kube")]
    pub(crate) watched: super::watched::Watched,
    kinds: HashMap<Resource, Listings>,
    logs: Rationed<LogsRequest, String>,
    metrics: Rationed<Promql, Vector>,
    /// What a pack's test gives in place of logs and metrics, by the query's name.
    stand_ins: HashMap<String, StandIn>,
    /// What a watcher had fetched before its last resync.
    outdated: Option<Box<Self>>,
}

#[derive(Debug, Default)]
struct Listings {
    everywhere: Option<Answer<Table>>,
    namespaces: HashMap<String, Answer<Table>>,
}

#[derive(Clone, Debug)]
pub(crate) enum StandIn {
    Logs(String),
    Metrics(Vec<Sample>),
}

impl Facts {
    /// Answers each of `needs`, so that none can arise again.
    pub(crate) async fn fetch(
        &mut self,
        needs: BTreeSet<Need>,
        reader: &impl Reader,
        projection: &Projection,
        time: SystemTime,
    ) {
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        let (mut logs, mut metrics) = (Vec::new(), Vec::new());
        for need in needs {
            match need {
                Need::Objects(resource, at) if self.table(&resource, at.as_deref()).is_some() => {}
                Need::Objects(resource, at) => kinds.entry(resource).or_default().push(at),
                Need::Logs(request, asker) => logs.push((request, asker)),
                Need::Metrics(query, asker) => metrics.push((query, asker)),
            }
        }

        let lists = self.lists_for(kinds, projection);
        for batch in lists.chunks(CONCURRENCY) {
            let answers = join_all(batch.iter().map(|request| reader.objects(request))).await;
            for (request, answer) in batch.iter().zip(answers) {
                let table = admit(request, answer);
                self.insert(request.resource.clone(), request.namespace(), table);
            }
        }

        let read_logs = |request| async move { reader.logs(&request).await };
        self.logs.fetch(logs, read_logs).await;

        let read_metrics = |query| async move {
            let answer = reader.metrics(&MetricsRequest { query, time }).await;
            answer.map(Vector::new)
        };
        self.metrics.fetch(metrics, read_metrics).await;
    }

    fn lists_for(
        &self,
        kinds: BTreeMap<Resource, Vec<Option<String>>>,
        projection: &Projection,
    ) -> Vec<ObjectsRequest> {
        let mut requests = Vec::new();
        for (resource, mut namespaces) in kinds {
            let listed = self
                .kinds
                .get(&resource)
                .map_or(0, |kind| kind.namespaces.len());
            if namespaces.contains(&None) || listed + namespaces.len() > MAX_NAMESPACED_LISTS {
                namespaces = vec![None];
            }
            requests.extend(namespaces.into_iter().map(|namespace| ObjectsRequest {
                resource: resource.clone(),
                namespace,
                projection: projection.clone(),
            }));
        }
        requests
    }

    /// Records the objects of one kind, in one namespace or in all.
    pub(crate) fn insert(&mut self, kind: Resource, namespace: Option<&str>, table: Answer<Table>) {
        let listings = self.kinds.entry(kind).or_default();
        match namespace {
            Some(namespace) => drop(listings.namespaces.insert(namespace.to_owned(), table)),
            None => listings.everywhere = Some(table),
        }
    }

    pub(in crate::engine) fn outdated(&self) -> Option<&Self> {
        self.outdated.as_deref()
    }

    pub(crate) fn stand_in_for(&mut self, query: String, answer: StandIn) {
        self.stand_ins.insert(query, answer);
    }

    pub(crate) fn table(&self, kind: &Resource, namespace: Option<&str>) -> Option<&Answer<Table>> {
        #[cfg(feature = "kube")]
        if let Some(answer) = self.watched.answer(kind, namespace) {
            return Some(answer);
        }
        let listings = self.kinds.get(kind)?;
        let namespaced = namespace.and_then(|namespace| listings.namespaces.get(namespace));
        namespaced.or(listings.everywhere.as_ref())
    }

    pub(super) fn logs(&self, request: &LogsRequest, asker: &str) -> Option<&Answer<String>> {
        self.logs.get(request, asker)
    }

    pub(super) fn metrics(&self, query: &Promql, asker: &str) -> Option<&Answer<Vector>> {
        self.metrics.get(query, asker)
    }

    pub(super) fn stand_in(&self, query: &str) -> Option<&StandIn> {
        self.stand_ins.get(query)
    }
}

/// For a watcher, which fetches each need on its own and does not wait for it.
#[cfg(feature = "kube")]
impl Facts {
    /// Counts a fetch against its pack, unless that has none left.
    pub(crate) fn reserve(&mut self, need: &Need) -> bool {
        match need {
            Need::Objects(..) => true,
            Need::Logs(_, asker) => self.logs.reserve(asker),
            Need::Metrics(_, asker) => self.metrics.reserve(asker),
        }
    }

    /// Answers a need that could not be [reserved](Self::reserve).
    pub(crate) fn refuse(&mut self, need: &Need) {
        match need {
            Need::Objects(..) => {}
            Need::Logs(_, asker) => self.logs.refuse(asker),
            Need::Metrics(_, asker) => self.metrics.refuse(asker),
        }
    }

    /// A need for a kind in all namespaces, in place of one that would be too many for single ones.
    pub(crate) fn widen<'n>(&self, need: Need, underway: impl Iterator<Item = &'n Need>) -> Need {
        let Need::Objects(kind, Some(_)) = &need else {
            return need;
        };
        let listed = self.kinds.get(kind).map_or(0, |it| it.namespaces.len());
        let others = underway
            .filter(|it| matches!(it, Need::Objects(other, _) if other == kind) && **it != need);
        if listed + others.count() < MAX_NAMESPACED_LISTS {
            return need;
        }
        Need::Objects(kind.clone(), None)
    }

    /// Takes in what other facts have fetched.
    pub(crate) fn absorb(&mut self, other: Self) {
        for (kind, listings) in other.kinds {
            let own = self.kinds.entry(kind).or_default();
            own.everywhere = listings.everywhere.or(own.everywhere.take());
            own.namespaces.extend(listings.namespaces);
        }
        self.logs.absorb(other.logs);
        self.metrics.absorb(other.metrics);
    }

    /// Makes every answer from a reader one that must be fetched again, and gives the kinds that
    /// had been listed. The last answer to what is still `underway` goes on serving.
    pub(crate) fn outdate<'n>(
        &mut self,
        underway: impl Iterator<Item = &'n Need>,
    ) -> Vec<Resource> {
        let mut older = self.outdated.take().unwrap_or_default();
        for need in underway {
            match need {
                Need::Objects(kind, _) => {
                    if let Some(listings) = older.kinds.remove(kind) {
                        self.kinds.entry(kind.clone()).or_insert(listings);
                    }
                }
                Need::Logs(request, _) => self.logs.take_over(request, &mut older.logs),
                Need::Metrics(query, _) => self.metrics.take_over(query, &mut older.metrics),
            }
        }
        let kinds = self.kinds.keys().cloned().collect();
        self.outdated = Some(Box::new(Self {
            kinds: std::mem::take(&mut self.kinds),
            logs: std::mem::take(&mut self.logs).without_refusals(),
            metrics: std::mem::take(&mut self.metrics).without_refusals(),
            ..Self::default()
        }));
        kinds
    }

    /// Forgets the lists altogether, since their objects may lack fields that are now read.
    pub(crate) fn forget_lists(&mut self) {
        self.kinds.clear();
        self.outdate(std::iter::empty());
    }
}

/// Refuses objects that lack fields which the rules read, since those would look absent.
fn admit(request: &ObjectsRequest, answer: Answer<Vec<Object>>) -> Answer<Table> {
    let fields = (request.projection).fields(request.resource.group(), request.resource.kind());
    let fit = |objects: &[Object]| {
        let mut checked = HashSet::default();
        let built_alike = objects.chunk_by(|a, b| Arc::ptr_eq(a.fields(), b.fields()));
        built_alike
            .filter_map(<[_]>::first)
            .filter(|it| checked.insert(Arc::as_ptr(it.fields())))
            .all(|it| it.holds(fields))
    };
    match answer {
        Answer::Found(objects) if !fit(&objects) => Answer::Failed(Error::invalid(format!(
            "the reader's {} objects were built for a catalog that reads fewer fields",
            request.resource
        ))),
        answer => answer.map(Table::new),
    }
}

/// The samples of one PromQL query.
#[derive(Debug)]
pub(super) struct Vector {
    samples: Vec<Sample>,
    labels: OnceLock<Index>,
}

impl Ration for String {
    const WHAT: &str = "container logs";
    const AT_ONCE: usize = usize::MAX;

    fn bytes(&self) -> usize {
        self.len()
    }
}

impl Ration for Vector {
    const WHAT: &str = "distinct PromQL queries";
    const AT_ONCE: usize = CONCURRENCY;

    fn bytes(&self) -> usize {
        // The first node of a `BTreeMap` has room for eleven labels.
        const SAMPLE: usize = 600;
        const LABEL: usize = 100;
        let labels = self.samples.iter().flat_map(|sample| &sample.labels);
        let labels = labels.map(|(name, value)| LABEL + name.len() + value.len());
        self.samples.len() * SAMPLE + labels.sum::<usize>()
    }
}

impl Vector {
    fn new(mut samples: Vec<Sample>) -> Self {
        samples.sort_by(|a, b| a.labels.cmp(&b.labels));
        Self {
            samples,
            labels: OnceLock::new(),
        }
    }

    /// The samples that may have all of `labels`. An empty value stands for a missing label.
    pub(super) fn candidates(&self, labels: &[(&str, &str)]) -> Vec<&Sample> {
        let index = self.labels.get_or_init(|| {
            let samples = self.samples.iter().enumerate();
            Index::new(
                samples.flat_map(|(at, sample)| sample.labels.iter().map(move |l| (hash(l), at))),
            )
        });
        let present = labels.iter().filter(|(_, value)| !value.is_empty());
        match present
            .map(|label| index.find(hash(label)))
            .min_by_key(ExactSizeIterator::len)
        {
            Some(positions) => positions.filter_map(|at| self.samples.get(at)).collect(),
            None => self.samples.iter().collect(),
        }
    }
}
