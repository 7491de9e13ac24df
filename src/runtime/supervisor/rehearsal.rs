//! A supervisor over objects in memory, for an operator's unit tests.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Serialize;
use serde_json::Value;

use super::findings::Presenter;
use super::observer::{Gaps, Open, Sight};
use super::queue::Queue;
use super::view::{self, View};
use super::{Findings, Waiting};
use crate::Error;
use crate::base::time::Moment;
use crate::engine::action::{Plan, Reason, Refusal};
use crate::engine::query::Snapshot as Objects;
use crate::engine::report::{Memory, ObjectRef};
use crate::load::config::{Config, Snapshot};

/// Stands in for a [`Supervisor`](super::Supervisor) in a test that has no cluster.
///
/// It runs the real packs over the objects that it is given, has the same [`Findings`] and the same
/// queue, and makes the granted changes in its own copies. It has no checks, cool-downs or brakes.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), celpack::Error> {
/// use celpack::{config::Config, supervisor::Rehearsal};
///
/// let mut rehearsal = Rehearsal::new(&Config::from_path("testdata/demo/celpack.yaml")?).await?;
/// rehearsal.put(&serde_json::json!({
///     "apiVersion": "acme.example/v1", "kind": "Queue", "metadata": {"name": "orders", "uid": "q"},
///     "spec": {"consumers": 4}, "status": {"waiting": 48210, "busy": 4},
/// }))?;
/// assert_eq!(rehearsal.step().await?.len(), 1);
/// assert_eq!(rehearsal.get("q").unwrap()["spec"]["consumers"], 6);
/// # Ok(()) }
/// ```
pub struct Rehearsal {
    packs: Snapshot,
    /// By uid, as are their owners.
    objects: BTreeMap<String, Value>,
    owners: HashMap<String, Vec<ObjectRef>>,
    now: Moment,
    memory: Memory,
    queue: Queue,
    /// By ticket.
    approvers: BTreeMap<String, String>,
    findings: Findings,
    presenter: Presenter,
}

impl Rehearsal {
    /// Loads the packs. As under a supervisor, one that fails to load makes conditions unknown.
    ///
    /// # Errors
    ///
    /// Only if no catalog at all can be made.
    pub async fn new(config: &Config) -> Result<Self, Error> {
        let findings = Findings::new();
        Ok(Self {
            packs: config.load_each().await?,
            objects: BTreeMap::new(),
            owners: HashMap::new(),
            now: Moment(SystemTime::now()),
            memory: Memory::default(),
            queue: Queue::default(),
            approvers: BTreeMap::new(),
            presenter: findings.presenter(),
            findings,
        })
    }

    /// What the reconciler asks. It is not synced until the first [`step`](Self::step).
    pub fn findings(&self) -> Findings {
        self.findings.clone()
    }

    /// Adds an object, or replaces the one with its uid.
    ///
    /// # Errors
    ///
    /// If it has no `metadata.uid`, by which owners are known.
    pub fn put(&mut self, object: &impl Serialize) -> Result<(), Error> {
        let invalid = |error: serde_json::Error| Error::invalid(error.to_string());
        let object = serde_json::to_value(object).map_err(invalid)?;
        let metadata = object.get("metadata").cloned().unwrap_or_default();
        let metadata: ObjectMeta = serde_json::from_value(metadata).map_err(invalid)?;
        let uid = (metadata.uid).ok_or_else(|| Error::invalid("the object has no metadata.uid"))?;
        let references = metadata.owner_references.unwrap_or_default();
        let owners = view::owners(metadata.namespace.as_deref(), &references);
        self.owners.insert(uid.clone(), owners);
        self.objects.insert(uid, object);
        Ok(())
    }

    /// Deletes the object with this uid.
    pub fn remove(&mut self, uid: &str) {
        self.objects.remove(uid);
        self.owners.remove(uid);
    }

    /// The object with this uid, as plans have left it.
    pub fn get(&self, uid: &str) -> Option<&Value> {
        self.objects.get(uid)
    }

    /// The plans that wait for approval.
    pub fn waiting(&self) -> &[Waiting] {
        self.queue.plans()
    }

    /// Approves a waiting plan, for the next step to apply.
    ///
    /// # Errors
    ///
    /// If no such plan waits.
    pub fn approve(&mut self, id: &str, approver: &str) -> Result<(), Error> {
        let ticket = self.queue.find(id, self.now.0)?.ticket();
        self.approvers.insert(ticket, approver.to_owned());
        Ok(())
    }

    /// Sets the clock forward, as for a rule's `for` or the expiry of a plan.
    pub fn skip(&mut self, time: Duration) {
        self.now = self.now.after(time);
    }

    /// Looks at every object and shows what it finds. It then queues each plan that needs approval,
    /// and applies and returns the others. Their effect shows at the next step.
    ///
    /// # Errors
    ///
    /// If an object is malformed, or a rule fails on one.
    pub async fn step(&mut self) -> Result<Vec<Plan>, Error> {
        let (now, mut applied) = (self.now.0, Vec::new());
        let sight = self.look(now).await?;
        self.queue.prune(&sight, now);
        self.queue.set_approvers(&self.approvers);
        let execution = self.packs.config().execution();
        for open in &sight.open {
            for (id, plan) in open.plans() {
                let is_approved = self.queue.get(id).and_then(Waiting::approver).is_some();
                let target = plan.target().uid().and_then(|it| self.objects.get_mut(it));
                if plan.needs_approval() && !is_approved {
                    let why = Refusal::new(plan.action(), Reason::Approval, "it needs approval");
                    let timeout = execution.approval_timeout();
                    self.queue.add(&open.finding, plan, &why, now, timeout);
                } else if let Some(target) = target.filter(|_| !execution.paused) {
                    let changed = plan.apply_to(target);
                    changed.map_err(|why| Error::invalid(why.to_string()))?;
                    self.queue.remove_if(|waiting| waiting.id() == id);
                    applied.push(plan.clone());
                }
            }
        }
        let view = View::new(&sight, &self.queue, |object| {
            let owners = object.uid().and_then(|uid| self.owners.get(uid));
            Ok(owners.map_or(&[], Vec::as_slice))
        });
        self.presenter.present(Arc::new(view));
        Ok(applied)
    }

    async fn look(&mut self, now: SystemTime) -> Result<Sight, Error> {
        let catalog = self.packs.catalog();
        let objects = self.objects.values();
        let objects = objects.map(|object| catalog.projection().object_from_value(object));
        let objects = objects.collect::<Result<Vec<_>, _>>()?;
        let reader = Objects::from_iter(objects.iter().cloned()).complete();
        let report = catalog
            .examine_with_memory(&objects, &reader, now, &mut self.memory)
            .await;
        if let Some(failure) = report.errors().first() {
            return Err(Error::invalid(failure.to_string()));
        }
        let open = report.findings().iter().cloned();
        Ok(Sight {
            open: open.map(|it| Arc::new(Open::new(it))).collect(),
            is_synced: true,
            gaps: Gaps::new(&self.packs, None),
            outages: Vec::new(),
        })
    }
}

impl fmt::Debug for Rehearsal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rehearsal")
            .field("objects", &self.objects.keys())
            .finish_non_exhaustive()
    }
}
