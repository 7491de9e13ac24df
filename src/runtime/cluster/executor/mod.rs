//! Applies plans to a cluster, sees their checks through, and reverts what fails.
//!
//! ```no_run
//! # use celpack::{action::{Execution, Plan}, catalog::Catalog};
//! use celpack::cluster::executor::{Executor, Outcome};
//!
//! # async fn act(client: kube::Client, reader: (), catalog: Catalog, plan: Plan) -> Result<(), celpack::Error> {
//! let mut executor = Executor::new(client, reader, Execution::default());
//! if executor.apply(&catalog, &plan).await?.outcome() == Outcome::Applied {
//!     // Waits for the action's check, and reverts if it fails.
//!     let end = executor.verify(&catalog, &plan).await?;
//! }
//! # Ok(()) }
//! ```

mod apply;
mod brakes;
mod cooldown;
pub(crate) mod enforcement;
mod gitops;
mod record;
mod state;
mod target;
mod verify;

use std::fmt;
use std::time::SystemTime;

pub(crate) use record::Origin;
pub use record::{Outcome, Record};
pub use state::{State, Store};

use crate::Error;
use crate::engine::action::{Execution, Plan, Reason, Refusal};
use crate::engine::query::Reader;

/// Applies plans, and follows them to their end.
///
/// Give it a client of its own, whose service account holds the roles from
/// [`policy::roles`](crate::engine::policy::roles) and is bound by the policies from
/// [`policy::admission`](crate::engine::policy::admission). Each call takes the current catalog, so a
/// withdrawn grant ends at once. Run one executor at a time for each [`State`].
///
/// A change that is not made is a [`Record`], not an error. An error means that the API server or
/// the [`Store`] failed. After one, or after a dropped future, [`advance`](Self::advance) finds
/// out what became of the write.
pub struct Executor<R, S = ()> {
    client: kube::Client,
    reader: R,
    execution: Execution,
    store: S,
    state: State,
    /// What the store holds.
    saved: State,
    clock: Box<dyn Fn() -> SystemTime + Send + Sync>,
}

/// Why the work on one plan ended early.
enum Stop {
    Refused(Refusal),
    Failed(Error),
}

impl<R: Reader> Executor<R> {
    /// An executor that writes through `client`, and remembers only as long as it lives.
    ///
    /// `reader` answers the queries of preconditions and checks.
    pub fn new(client: kube::Client, reader: R, execution: Execution) -> Self {
        Self {
            client,
            reader,
            execution,
            store: (),
            state: State::default(),
            saved: State::default(),
            clock: Box::new(SystemTime::now),
        }
    }

    /// Goes on from the `state` that `store` last saved, and saves there from now on.
    pub fn with_store<S: Store>(self, store: S, state: State) -> Executor<R, S> {
        Executor {
            client: self.client,
            reader: self.reader,
            execution: self.execution,
            store,
            saved: state.clone(),
            state,
            clock: self.clock,
        }
    }
}

impl<R: Reader, S: Store> Executor<R, S> {
    /// Takes the time from `clock`, not from the system.
    #[must_use]
    pub fn with_clock(mut self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        self.clock = Box::new(clock);
        self
    }

    /// Replaces the admin's terms, as after a reload of the config.
    pub fn set_execution(&mut self, execution: Execution) {
        self.execution = execution;
    }

    /// The cool-downs, and the changes that have not ended.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Why no change at all may start now. It takes no request to know.
    pub(crate) fn brake(&self) -> Option<(Reason, String)> {
        // A stranded change is not under check, and must not hold up other packs for a day.
        let under_check = self.state.running.iter().filter(|it| !it.stranded);
        let brakes = &self.state.brakes;
        brakes.holding(&self.execution, under_check.count(), self.now())
    }

    fn now(&self) -> SystemTime {
        (self.clock)()
    }

    async fn save(&mut self) -> Result<(), Error> {
        if self.state != self.saved {
            let saving = self.store.save(&self.state).await;
            saving.map_err(|error| error.context("cannot save the executor's state"))?;
            self.saved = self.state.clone();
        }
        Ok(())
    }

    /// Saves what a restart could also work out from the cluster, so a failure need not stop us.
    async fn save_or_warn(&mut self) {
        if let Err(error) = self.save().await {
            tracing::warn!(%error, "the next call will try again");
        }
    }
}

impl<R, S> fmt::Debug for Executor<R, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Executor")
            .field("state", &self.state)
            .finish_non_exhaustive()
    }
}

fn span(plan: &Plan) -> tracing::Span {
    tracing::debug_span!("act", action = plan.action(), object = %plan.target())
}

impl Stop {
    /// Splits an answer from a failure to get one.
    fn into_refusal(self) -> Result<Refusal, Error> {
        match self {
            Self::Refused(refusal) => Ok(refusal),
            Self::Failed(error) => Err(error),
        }
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
