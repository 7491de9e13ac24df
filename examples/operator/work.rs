//! The leader's loop: tells findings, applies their plans, and sees the checks through.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use celpack::action::{Plan, Reason};
use celpack::catalog::Catalog;
use celpack::cluster::api::Cluster;
use celpack::cluster::executor::Executor;
use celpack::cluster::watch::{Event, Events, Memory, Watcher};
use celpack::config::Handle;
use celpack::report::Finding;
use futures_util::StreamExt;
use kube::Client;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep_until};

use crate::Result;
use crate::events::Publisher;
use crate::slot::Slot;

/// The pause between rounds of acting, checking and saving.
const PAUSE: Duration = Duration::from_secs(2);

/// How long a plan waits after a refusal that may not last.
const RETRY: Duration = Duration::from_secs(15);

/// The most plans that are tried in one round, so that a storm of them does not hold up checks.
const PLANS_PER_ROUND: usize = 16;

pub(crate) struct Worker {
    handle: Handle,
    events: Events,
    publisher: Publisher,
    executor: Executor<Cluster, Slot>,
    actions: Slot,
    findings: Slot,
    saved: Checkpoint,
    plans: Vec<Proposed>,
    /// How many Events each finding has had since the checkpoint.
    told: HashMap<String, u32>,
    /// Until the watcher has caught up, a stored plan's finding may be over without our knowing.
    is_synced: bool,
}

/// A watcher that resumes does not tell an open finding again, so its plans are stored with it.
#[derive(Default, PartialEq, Deserialize, Serialize)]
struct Checkpoint {
    number: u64,
    memory: Memory,
    plans: BTreeMap<String, Vec<Plan>>,
}

struct Proposed {
    finding: String,
    plan: Plan,
    due_at: Instant,
}

impl Worker {
    pub(crate) async fn resume(
        client: Client,
        actor: Client,
        handle: Handle,
        replica: &str,
    ) -> Result<Self> {
        let (findings, saved) =
            Slot::open::<Checkpoint>(client.clone(), "celpack-findings").await?;
        let (actions, state) = Slot::open(client.clone(), "celpack-actions").await?;
        let execution = handle.snapshot().config().execution().clone();
        let executor = Executor::new(actor.clone(), Cluster::new(actor), execution);
        let watcher = Watcher::new(client.clone(), handle.clone());
        let plans = saved.plans.iter();
        let plans = plans.flat_map(|(id, plans)| plans.iter().map(|it| Proposed::new(id, it)));
        let replica = replica.to_owned();
        Ok(Self {
            handle,
            events: watcher.with_memory(saved.memory.clone()).start(),
            publisher: Publisher { client, replica },
            executor: executor.with_store(actions.clone(), state),
            actions,
            findings,
            plans: plans.collect(),
            saved,
            told: HashMap::new(),
            is_synced: false,
        })
    }

    pub(crate) async fn run(mut self) -> Result<()> {
        let mut next_round = Instant::now();
        loop {
            tokio::select! {
                event = self.events.next() => self.note(event.ok_or("the watcher has stopped")?).await,
                () = sleep_until(next_round) => {
                    self.round().await?;
                    next_round = Instant::now() + PAUSE;
                }
            }
        }
    }

    async fn note(&mut self, event: Event) {
        match event {
            Event::Opened(finding) => {
                let occasion = self.occasion(&finding);
                self.publisher.opened(&finding, occasion).await;
                self.propose(&finding);
            }
            Event::Changed(finding) => self.propose(&finding),
            Event::Resolved(finding) => {
                let occasion = self.occasion(&finding);
                self.publisher.resolved(&finding, occasion).await;
                self.plans.retain(|it| it.finding != finding.id());
            }
            Event::Failed(failure) => tracing::warn!(%failure, "a rule is blind"),
            Event::Skipped(it) => tracing::info!(rule = it.rule(), why = it.why(), "skipped"),
            Event::Inactive(it) => tracing::info!(pack = it.pack(), why = it.why(), "inactive"),
            Event::Synced => self.is_synced = true,
            _ => {}
        }
    }

    /// Differs each time that a finding comes or goes, but not when a restart replays that.
    fn occasion(&mut self, finding: &Finding) -> String {
        let count = self.told.entry(finding.id().to_owned()).or_default();
        *count += 1;
        format!("{} {} {count}", finding.id(), self.saved.number)
    }

    fn propose(&mut self, finding: &Finding) {
        self.plans.retain(|it| it.finding != finding.id());
        let plans = finding.diagnoses().iter().filter_map(|it| it.plan());
        let plans = plans.map(|plan| Proposed::new(finding.id(), plan));
        self.plans.extend(plans);
    }

    async fn round(&mut self) -> Result<()> {
        let snapshot = self.handle.snapshot();
        let execution = snapshot.config().execution();
        self.executor.set_execution(execution.clone());
        for result in self.executor.advance(snapshot.catalog()).await {
            match result {
                Ok(record) => self.publisher.record(&record).await,
                Err(error) => tracing::warn!(%error, "a change is held up"),
            }
        }
        if self.is_synced {
            let now = Instant::now();
            let due = self.plans.extract_if(.., |it| it.due_at <= now);
            for mut proposed in Vec::from_iter(due.take(PLANS_PER_ROUND)) {
                if !self.settle(&self.handle.catalog(), &proposed.plan).await {
                    proposed.due_at = Instant::now() + RETRY;
                    self.plans.push(proposed);
                }
            }
            self.save().await;
        }
        self.actions.check().and(self.findings.check())
    }

    /// Tries a plan, and tells whether that is the end of it.
    async fn settle(&mut self, catalog: &Catalog, plan: &Plan) -> bool {
        let record = match self.executor.apply(catalog, plan).await {
            Ok(record) => record,
            Err(error) => {
                tracing::warn!(%error, action = plan.action(), "cannot apply a plan");
                return false;
            }
        };
        let reason = record.refusal().map(|refusal| refusal.reason());
        // Each pod of a Deployment proposes the same fix. That all but one come late is no news.
        if !matches!(
            reason,
            Some(Reason::Stale | Reason::NoChange | Reason::Duplicate)
        ) {
            self.publisher.record(&record).await;
        }
        let may_pass = [
            Reason::Cooldown,
            Reason::Duplicate,
            Reason::Precondition,
            Reason::Unenforced,
            Reason::Unevaluated,
        ];
        !reason.is_some_and(|reason| may_pass.contains(&reason))
    }

    async fn save(&mut self) {
        let mut next = Checkpoint {
            number: self.saved.number,
            memory: self.events.memory().clone(),
            plans: BTreeMap::new(),
        };
        for Proposed { finding, plan, .. } in &self.plans {
            let plans = next.plans.entry(finding.clone()).or_default();
            plans.push(plan.clone());
        }
        if next == self.saved && self.told.is_empty() {
            return;
        }
        next.number += 1;
        match self.findings.write(&next).await {
            Ok(()) => (self.saved, self.told) = (next, HashMap::new()),
            Err(error) => tracing::warn!(error = error.to_string(), "cannot save the findings"),
        }
    }
}

impl Proposed {
    fn new(finding: &str, plan: &Plan) -> Self {
        Self {
            finding: finding.to_owned(),
            plan: plan.clone(),
            due_at: Instant::now(),
        }
    }
}
