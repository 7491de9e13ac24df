//! The logs, metrics and unwatched lists that rules wait for. They are fetched in the background,
//! so that a slow source holds up only the objects that need it.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use crate::engine::query::{Facts, Need, ObjectKey, Reader};
use crate::language::object::Projection;

/// The most lists, and the most PromQL queries, that are in flight. Logs have a limit of their own.
const CONCURRENCY: usize = 8;

type Waiters = BTreeSet<Arc<ObjectKey>>;

pub(super) struct Fetches<R> {
    reader: Arc<R>,
    underway: HashMap<Need, Waiters>,
    /// What packs have asked for beyond their ration. How it is refused depends on the answers
    /// that are still underway.
    surplus: HashMap<Need, Waiters>,
    tasks: JoinSet<(Need, Facts)>,
    list_turns: Arc<Semaphore>,
    query_turns: Arc<Semaphore>,
}

impl<R: Reader + Send + 'static> Fetches<R> {
    pub(super) fn new(reader: R) -> Self {
        Self {
            reader: Arc::new(reader),
            underway: HashMap::default(),
            surplus: HashMap::default(),
            tasks: JoinSet::new(),
            list_turns: Arc::new(Semaphore::new(CONCURRENCY)),
            query_turns: Arc::new(Semaphore::new(CONCURRENCY)),
        }
    }

    /// Fetches `need` for the object under `key`, unless that is already being done.
    pub(super) fn start(
        &mut self,
        need: Need,
        key: &Arc<ObjectKey>,
        facts: &mut Facts,
        projection: &Projection,
    ) {
        let need = facts.widen(need, self.underway.keys());
        let is_underway = self.underway.contains_key(&need);
        if !is_underway && !facts.reserve(&need) {
            self.surplus
                .entry(need)
                .or_default()
                .insert(Arc::clone(key));
            return;
        }
        self.underway
            .entry(need.clone())
            .or_default()
            .insert(Arc::clone(key));
        if is_underway {
            return;
        }

        let turns = match need {
            Need::Objects(..) => Some(Arc::clone(&self.list_turns)),
            Need::Metrics(..) => Some(Arc::clone(&self.query_turns)),
            Need::Logs(..) => None,
        };
        let (reader, projection) = (Arc::clone(&self.reader), projection.clone());
        self.tasks.spawn(async move {
            let _turn = match turns {
                Some(turns) => turns.acquire_owned().await.ok(),
                None => None,
            };
            let mut fetched = Facts::default();
            fetched
                .fetch(
                    [need.clone()].into(),
                    &*reader,
                    &projection,
                    SystemTime::now(),
                )
                .await;
            (need, fetched)
        });
    }

    pub(super) fn underway(&self) -> impl Iterator<Item = &Need> {
        self.underway.keys()
    }

    /// Waits for an answer, and gives `None` if none is underway. It is safe to cancel.
    pub(super) async fn next(&mut self) -> Option<(Need, Facts)> {
        match self.tasks.join_next().await? {
            Ok(answer) => Some(answer),
            // The application's reader has panicked, which must not pass for a slow answer.
            Err(error) => std::panic::resume_unwind(error.try_into_panic().ok()?),
        }
    }

    /// Adds an answer to `facts`, and gives the objects that waited for it.
    pub(super) fn deliver(&mut self, (need, fetched): (Need, Facts), facts: &mut Facts) -> Waiters {
        facts.absorb(fetched);
        self.underway.remove(&need).unwrap_or_default()
    }

    /// Refuses what packs asked for beyond their ration, once no fetch of the same sort is underway.
    /// Gives the objects that waited for it.
    pub(super) fn refuse_surplus(&mut self, facts: &mut Facts) -> Waiters {
        let mut waiters = Waiters::new();
        if !self.surplus.is_empty() {
            let busy: foldhash::HashSet<_> = self.underway.keys().map(discriminant).collect();
            for (need, keys) in self
                .surplus
                .extract_if(|need, _| !busy.contains(&discriminant(need)))
            {
                facts.refuse(&need);
                waiters.extend(keys);
            }
        }
        waiters
    }

    /// Forgets what packs could not pay for, since their rations are new.
    pub(super) fn forget_surplus(&mut self) -> Waiters {
        self.surplus.drain().flat_map(|(_, keys)| keys).collect()
    }

    /// Aborts everything, for a new catalog.
    pub(super) fn abort(&mut self) {
        self.tasks = JoinSet::new();
        self.underway.clear();
        self.surplus.clear();
    }
}
