//! What the executor must remember across a restart.

use serde::{Deserialize, Serialize};

use super::Origin;
use super::brakes::Brakes;
use super::cooldown::Cooldowns;
use super::target::Revision;
use crate::Error;
use crate::base::stored::{Version, Versioned};
use crate::base::time::Moment;
use crate::engine::action::Plan;
use crate::engine::check;

/// The most changes that may be under way at once.
pub(super) const MAX_RUNNING: usize = 64;

/// Cool-downs, unfinished changes and what the brakes have counted, as a value to serialise and store.
///
/// A state from a later version of the library fails to deserialise, and is never misread.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Versioned<Stored>")]
pub struct State {
    version: Version,
    pub(super) running: Vec<Running>,
    pub(super) cooldowns: Cooldowns,
    #[serde(skip_serializing_if = "Brakes::is_empty")]
    pub(super) brakes: Brakes,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    running: Vec<Running>,
    cooldowns: Cooldowns,
    #[serde(default)]
    brakes: Brakes,
}

impl From<Versioned<Stored>> for State {
    fn from(Versioned(stored): Versioned<Stored>) -> Self {
        Self {
            version: Version::V1,
            running: stored.running,
            cooldowns: stored.cooldowns,
            brakes: stored.brakes,
        }
    }
}

/// Keeps an executor's [`State`] where it outlives the process. `()` keeps nothing.
///
/// The executor saves what it means to do before each write, and does not write if that fails.
pub trait Store: Send + Sync {
    /// Replaces the stored state, whole or not at all, and returns once it is durable.
    fn save(&self, state: &State) -> impl Future<Output = Result<(), Error>> + Send;
}

impl Store for () {
    async fn save(&self, _: &State) -> Result<(), Error> {
        Ok(())
    }
}

/// One change that has begun.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Running {
    pub(super) plan: Plan,
    /// Present until it is known whether the patch reached the server.
    pub(super) intent: Option<Intent>,
    /// Once this has failed, the undo is due, and may or may not have reached the server.
    pub(super) check: Option<check::State>,
    /// Since when every attempt to go on has ended in an error.
    pub(super) stalled_since: Option<Moment>,
    /// Whether it has been recorded as stranded, and has not gone on since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) stranded: bool,
    #[serde(default, skip_serializing_if = "Origin::is_unknown")]
    pub(super) origin: Origin,
}

/// A patch that is about to be sent, or has been.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Intent {
    /// The only revision that the patch can apply to.
    pub(super) guard: Revision,
    pub(super) at: Moment,
    pub(super) approved: bool,
}

impl State {
    /// The plans that are being written, checked or reverted.
    pub fn running(&self) -> impl Iterator<Item = &Plan> {
        self.running.iter().map(|running| &running.plan)
    }

    /// Whether a running change has one of the plan's fields.
    pub(crate) fn is_at_work_on(&self, plan: &Plan) -> bool {
        self.find(plan).is_some()
    }

    /// The change that has one of the plan's fields. No field is in two.
    pub(super) fn find(&self, plan: &Plan) -> Option<&Running> {
        self.running
            .iter()
            .find(|running| overlap(&running.plan, plan))
    }

    pub(super) fn put(&mut self, running: Running) {
        match self
            .running
            .iter_mut()
            .find(|other| overlap(&other.plan, &running.plan))
        {
            Some(earlier) => *earlier = running,
            None => self.running.push(running),
        }
    }

    pub(super) fn remove(&mut self, plan: &Plan) {
        self.running.retain(|running| !overlap(&running.plan, plan));
    }
}

/// Leaves out the uid, which a plan from a manifest lacks, and the API version.
fn overlap(a: &Plan, b: &Plan) -> bool {
    let [ours, theirs] = [a, b].map(|plan| {
        let target = plan.target();
        let (group, _) = crate::language::schema::split(target.api_version());
        (group, target.kind(), target.namespace(), target.name())
    });
    ours == theirs
        && a.fields()
            .any(|field| b.fields().any(|other| other == field))
}
