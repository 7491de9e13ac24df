//! Tries the plans of open findings, queues those that need a person, and sees the checks through.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use super::Storage;
use super::events::Notice;
use super::observer::Sight;
use super::queue::{self, Queue};
use super::storage::{ACTIONS, tolerate};
use super::term::{Acting, Parts, Readers, Stopping, is_stopped_within};
use crate::Error;
use crate::base::retry::Backoff;
use crate::engine::action::{Plan, Reason, Refusal};
use crate::engine::query::Reader;
use crate::engine::report::Finding;
use crate::load::config::Snapshot;
use crate::runtime::cluster::api::Cluster;
use crate::runtime::cluster::executor::{Executor, Origin, Outcome, Record, State, Store};

/// The pause between rounds, and so the shortest wait before a plan is tried again.
const PAUSE: Duration = Duration::from_secs(2);

/// The most plans that are tried in one round, so that a storm of them does not hold up checks.
const PLANS_PER_ROUND: usize = 16;

/// How many times longer a plan waits after a refusal that time alone is unlikely to mend.
const LASTING: u32 = 10;

pub(super) struct Actor<'p, R> {
    parts: &'p Parts<R>,
    acting: &'p Acting,
    executor: Executor<(Cluster, Readers<R>), Actions>,
    queue: Queue,
    /// What the storage holds.
    saved: Queue,
    /// By the plan's id.
    attempts: HashMap<String, Attempt>,
    /// The generation of the packs and the config that the attempts were made under.
    generation: u64,
    /// What held changes up in the last round. It may last a day, and is logged once.
    hindrances: HashSet<String>,
}

/// How the last try of a plan went.
struct Attempt {
    refused: Option<Reason>,
    was_approved: bool,
    backoff: Backoff,
    /// `None` if it is not to be tried again.
    due_at: Option<Instant>,
}

/// Where the executor saves its state.
struct Actions(Arc<dyn Storage>);

impl Store for Actions {
    async fn save(&self, state: &State) -> Result<(), Error> {
        self.0.save_json(ACTIONS, state).await
    }
}

impl<'p, R: Reader + Clone + Send + 'static> Actor<'p, R> {
    pub(super) async fn resume(parts: &'p Parts<R>, acting: &'p Acting) -> Result<Self, Error> {
        let storage = &*parts.storage;
        let state: State = storage.load_json(ACTIONS).await?;
        let mut queue = Queue::load(storage).await?;
        // After a crash just past the write, the approval is spent although the queue still has it.
        queue.remove_if(|waiting| state.is_at_work_on(waiting.plan()));
        // From here on, a leader before us can save no intent, and so can make no change.
        storage.save_json(ACTIONS, &state).await?;
        storage.save_json(queue::NAME, &queue).await?;

        let reader = (Cluster::new(acting.client.clone()), parts.reader.clone());
        let executor = Executor::new(acting.client.clone(), reader, Default::default());
        Ok(Self {
            parts,
            acting,
            executor: executor.with_store(Actions(Arc::clone(&parts.storage)), state),
            saved: queue.clone(),
            queue,
            attempts: HashMap::new(),
            generation: 0,
            hindrances: HashSet::new(),
        })
    }

    pub(super) async fn run(mut self, stopping: &Stopping) -> Result<(), Error> {
        loop {
            self.advance().await?;
            let sight = self.parts.sight.borrow().clone();
            let had_plans = !self.queue.plans().is_empty();
            self.queue.prune(&sight, SystemTime::now());
            if had_plans {
                self.hear_approvals().await;
            }
            if sight.is_synced {
                self.try_plans(&sight, stopping).await?;
            }
            if had_plans && self.queue.plans().is_empty() {
                self.hear_approvals().await;
            }
            self.save_queue().await?;
            if is_stopped_within(PAUSE, stopping).await {
                return Ok(());
            }
        }
    }

    /// The packs and the terms of this moment, so that a pause or a revocation holds at once.
    fn refresh(&mut self) -> Snapshot {
        let snapshot = self.parts.handle.snapshot();
        let execution = snapshot.config().execution().clone();
        self.executor.set_execution(execution.with_default_brakes());
        if std::mem::replace(&mut self.generation, snapshot.generation()) != self.generation {
            self.attempts.clear();
        }
        snapshot
    }

    async fn advance(&mut self) -> Result<(), Error> {
        let snapshot = self.refresh();
        let logged = std::mem::take(&mut self.hindrances);
        for result in self.executor.advance(snapshot.catalog()).await {
            match result {
                Ok(record) => {
                    self.tell(&record, true).await;
                    if self.acting.longest_retry.is_some() {
                        self.attempts.remove(&record.plan().id());
                    }
                }
                Err(error) => {
                    let message = error.to_string();
                    if !logged.contains(&message) {
                        tolerate(error, "a change is held up")?;
                    }
                    self.hindrances.insert(message);
                }
            }
        }
        Ok(())
    }

    async fn hear_approvals(&mut self) {
        let approvers = self.acting.approvals.approvers(self.queue.plans()).await;
        let approvers = approvers.inspect_err(|error| tracing::warn!(%error, "no approval counts"));
        self.queue.set_approvers(&approvers.unwrap_or_default());
    }

    async fn try_plans(&mut self, sight: &Sight, stopping: &Stopping) -> Result<(), Error> {
        let mut left = PLANS_PER_ROUND;
        for (id, (finding, plan)) in self.due(sight) {
            if left == 0 || *stopping.borrow() {
                break;
            }
            // A plan before it may have taken the last free turn.
            if self.is_due(id) {
                left -= 1;
                self.try_plan(id, finding, plan).await?;
            }
        }
        Ok(())
    }

    /// The plans to try now, by id and in order. It forgets those that are no longer proposed.
    fn due<'s>(&mut self, sight: &'s Sight) -> Vec<(&'s str, (&'s Finding, &'s Plan))> {
        // Each pod of a Deployment proposes the same plan, which is tried once.
        let mut proposed = BTreeMap::new();
        for open in &sight.open {
            for (id, plan) in open.plans() {
                proposed.entry(id).or_insert((&open.finding, plan));
            }
        }
        self.attempts.retain(|id, _| proposed.contains_key(&**id));

        let mut due = Vec::from_iter(proposed.into_iter().filter(|(id, _)| self.is_due(id)));
        due.sort_by_cached_key(|(id, (finding, _))| {
            // Those that have waited longest go first, so that none starves.
            let due_at = self.attempts.get(*id).map(|attempt| attempt.due_at);
            (
                self.approver(id).is_none(),
                due_at,
                Reverse(finding.severity()),
            )
        });
        due
    }

    fn is_due(&self, id: &str) -> bool {
        let Some(attempt) = self.attempts.get(id) else {
            return true;
        };
        if !attempt.was_approved && self.approver(id).is_some() {
            return true;
        }
        match (attempt.refused, attempt.due_at) {
            (_, None) => false,
            // Another try would only add the same refusal to the audit log.
            (Some(Reason::Approval | Reason::MaxReverts), _) if self.queue.get(id).is_some() => {
                false
            }
            // These cost no request to ask about, so thousands of plans can wait for them.
            (Some(Reason::Paused | Reason::MaxConcurrent | Reason::MaxPerHour), _) => {
                self.executor.brake().is_none()
            }
            (_, Some(due_at)) => due_at <= Instant::now(),
        }
    }

    fn approver(&self, id: &str) -> Option<&str> {
        self.queue.get(id)?.approver()
    }

    async fn try_plan(&mut self, id: &str, finding: &Finding, plan: &Plan) -> Result<(), Error> {
        let snapshot = self.refresh();
        let origin = Origin {
            finding: Some(finding.id().to_owned()),
            rule: Some(finding.rule().to_owned()),
            approver: self.approver(id).map(str::to_owned),
        };
        let (catalog, is_approved) = (snapshot.catalog(), origin.approver.is_some());
        let applying = self.executor.apply_from(catalog, plan, is_approved, origin);
        let record = match applying.await {
            Ok(record) => record,
            Err(error) => {
                self.schedule(id, None, is_approved);
                return tolerate(error, "cannot apply a plan");
            }
        };
        let reason = record.refusal().map(Refusal::reason);
        let is_news = self.schedule(id, reason, is_approved);

        match (record.refusal(), reason) {
            (Some(refusal), Some(Reason::Approval | Reason::MaxReverts)) => {
                let timeout = snapshot.config().execution().approval_timeout();
                let waiting = self
                    .queue
                    .add(finding, plan, refusal, record.time(), timeout);
                let notice = waiting.map(|it| (Notice::waiting(it), it.ticket()));
                // Stored first, so that whoever reads the Event can approve at once.
                self.save_queue().await?;
                if let Some(((notice, ticket), publisher)) =
                    notice.zip(self.parts.publisher.as_ref())
                {
                    publisher.publish(&notice, &ticket).await;
                }
                self.tell(&record, false).await;
            }
            // That a plan comes late, or has been overtaken by another, is no news.
            (_, Some(Reason::Stale | Reason::NoChange | Reason::Duplicate)) => {
                self.tell(&record, false).await;
            }
            _ => self.tell(&record, is_news || reason.is_none()).await,
        }
        if !reason.is_some_and(may_pass) {
            self.queue.remove_if(|waiting| waiting.id() == id);
        }
        Ok(())
    }

    /// Sets when to try the plan again, and tells whether it was refused for another reason before.
    fn schedule(&mut self, id: &str, refused: Option<Reason>, was_approved: bool) -> bool {
        let longest = self.acting.longest_retry;
        let before = self.attempts.remove(id).filter(|it| it.refused == refused);
        let mut backoff = match &before {
            Some(before) => before.backoff,
            None => Backoff::new(PAUSE, longest.unwrap_or(PAUSE)),
        };
        let wait = longest.map(|longest| match refused {
            Some(reason) if !may_pass(reason) => longest * LASTING,
            _ => backoff.next_wait(),
        });
        let attempt = Attempt {
            refused,
            was_approved,
            backoff,
            due_at: wait.map(|wait| Instant::now() + wait),
        };
        self.attempts.insert(id.to_owned(), attempt);
        before.is_none()
    }

    async fn tell(&self, record: &Record, is_event: bool) {
        if let Some(listener) = &self.parts.hooks.on_record {
            listener(record);
        }
        let Some(publisher) = self.parts.publisher.as_ref().filter(|_| is_event) else {
            return;
        };
        let occasion = match (record.outcome(), record.refusal()) {
            // However often a plan is tried, it is told once for each reason.
            (Outcome::Refused, Some(why)) => format!("{} {}", why.reason(), record.plan().id()),
            _ => format!("{:?}", record.time()),
        };
        publisher
            .publish(&Notice::recorded(record), &occasion)
            .await;
    }

    async fn save_queue(&mut self) -> Result<(), Error> {
        self.parts.show(&self.queue);
        if self.queue != self.saved {
            match self.parts.storage.save_json(queue::NAME, &self.queue).await {
                Ok(()) => self.saved = self.queue.clone(),
                Err(error) => tolerate(error, "the waiting plans are not stored")?,
            }
        }
        Ok(())
    }
}

/// Names the running changes that a supervisor with no acting account cannot see through.
pub(super) async fn warn_of_leftovers(storage: &dyn Storage) -> Result<(), Error> {
    for plan in storage.load_json::<State>(ACTIONS).await?.running() {
        let (action, undo) = (plan.action(), plan.undo().map(|patch| patch.to_string()));
        tracing::warn!(action, object = %plan.target(), undo, "no account can check this change");
    }
    Ok(())
}

/// Whether the same plan may well be applied later.
fn may_pass(reason: Reason) -> bool {
    matches!(
        reason,
        Reason::Approval
            | Reason::Cooldown
            | Reason::Duplicate
            | Reason::MaxConcurrent
            | Reason::MaxPerHour
            | Reason::MaxReverts
            | Reason::Paused
            | Reason::Precondition
            | Reason::Unenforced
            | Reason::Unevaluated
    )
}
