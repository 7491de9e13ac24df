//! Work that outlasts a call. The plugin holds all of its state, so the host has none to lose.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tonic::Code;

use super::client::{Cause, Client};
use super::host::{Plugin, blame};
use super::validity::{Syntax, breach, required, violation};
use super::wire::{self, operation::State};
use crate::Error;
use crate::base::stored::{Version, Versioned};
use crate::language::object::Object;

/// The pause between two looks at a running operation doubles from the first to the second.
const POLL_INTERVAL: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(2));

/// A request for an operation, which may be repeated without repeating the work.
#[derive(Clone, Debug)]
pub struct OperationRequest {
    pub(super) key: String,
    operation: String,
    resource: Object,
    params: Value,
}

impl OperationRequest {
    /// Asks for an `operation`, such as `backup`, on `resource`.
    ///
    /// Derive `key` from something that survives the operator, such as the uid of the object that
    /// asks for the backup. It has at most 128 letters, digits, `.`, `_` and `-`.
    pub fn new(
        key: impl Into<String>,
        operation: impl Into<String>,
        resource: Object,
        params: Value,
    ) -> Self {
        Self {
            key: key.into(),
            operation: operation.into(),
            resource,
            params,
        }
    }

    pub(super) fn to_wire(&self, client: &Client) -> wire::StartRequest {
        wire::StartRequest {
            key: self.key.clone(),
            r#type: self.operation.clone(),
            resource: Some(client.scrubber.resource(&self.resource)),
            params_json: self.params.to_string(),
        }
    }
}

/// An operation as it last stood, fit to be copied into a resource's status.
///
/// One that a later version of the library stored fails to deserialise, and is never misread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Versioned<Stored>")]
#[schemars(!from)]
pub struct Operation {
    version: Version,
    #[serde(flatten)]
    stored: Stored,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
struct Stored {
    key: String,
    id: String,
    state: OperationState,
    done: u64,
    total: Option<u64>,
    message: String,
    outputs: BTreeMap<String, String>,
}

impl From<Versioned<Stored>> for Operation {
    fn from(Versioned(stored): Versioned<Stored>) -> Self {
        let version = Version::V1;
        Self { version, stored }
    }
}

/// Whether an operation has ended, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum OperationState {
    /// Queued, working, or being cancelled. The other states are final.
    Running,
    /// The work is done.
    Succeeded,
    /// The work was given up. Another try needs another key.
    Failed,
    /// The work was stopped on request.
    Cancelled,
}

impl Operation {
    /// The idempotency key.
    pub fn key(&self) -> &str {
        &self.stored.key
    }

    /// The plugin's own name for the work.
    pub fn id(&self) -> &str {
        &self.stored.id
    }

    /// Whether it has ended, and how.
    pub fn state(&self) -> OperationState {
        self.stored.state
    }

    /// How much is done, in a unit of the plugin's choice.
    pub fn done(&self) -> u64 {
        self.stored.done
    }

    /// How much there is to do in all, once that is known.
    pub fn total(&self) -> Option<u64> {
        self.stored.total
    }

    /// What is happening, or why it failed.
    pub fn message(&self) -> &str {
        &self.stored.message
    }

    /// Facts to show, such as where a backup lies.
    pub fn outputs(&self) -> &BTreeMap<String, String> {
        &self.stored.outputs
    }

    /// Checks that this can be a later state of `earlier`.
    pub(super) fn follows(&self, earlier: &Self) -> Result<(), Error> {
        if self.stored.id != earlier.stored.id {
            Err(violation(
                "one key has two ids, so the work was started twice",
            ))
        } else if earlier.stored.state != OperationState::Running
            && self.stored.state != earlier.stored.state
        {
            Err(violation("a finished operation changed its state"))
        } else if self.stored.done < earlier.stored.done {
            Err(violation("the progress fell"))
        } else {
            Ok(())
        }
    }
}

impl Plugin {
    /// Starts an operation, or finds the one that has the request's key. Does not wait for it.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid) if the admin has not enabled the operation, if the
    /// parameters do not match the plugin's schema or look like a secret, or if the key belongs to
    /// another request. After [`Retry`](crate::ErrorKind::Retry) the work may or may not have
    /// begun: repeat the request.
    pub async fn start(&self, request: &OperationRequest) -> Result<Operation, Error> {
        let name = &request.operation;
        if !self.settings()?.operations.iter().any(|it| **it == *name) {
            let error = Error::invalid(format!("the operation `{name}` is not enabled"));
            let error = error.with_hint("list it under the plugin's `operations`");
            return Err(blame(self.name(), error));
        }
        self.with(async |client| client.start(request).await).await
    }

    /// Starts or finds an operation, and follows it to its end, showing each change to `progress`.
    ///
    /// Dropping the future leaves the work running. After either side has restarted, call this
    /// again with the same request. An operation that fails is an `Ok`, with its state and message.
    ///
    /// # Errors
    ///
    /// As for [`start`](Self::start), and if the plugin forgets the operation or begins it anew.
    pub async fn run(
        &self,
        request: &OperationRequest,
        mut progress: impl FnMut(&Operation),
    ) -> Result<Operation, Error> {
        let mut operation = self.start(request).await?;
        progress(&operation);
        let mut pauses = pauses();
        while operation.state() == OperationState::Running {
            tokio::time::sleep(pauses()).await;
            let refresh = self.with(async |client| client.refresh(&operation).await);
            let later = refresh.await?;
            if later != operation {
                progress(&later);
            }
            operation = later;
        }
        Ok(operation)
    }

    /// The operation with this key, or `None` if the plugin has no record of it.
    ///
    /// # Errors
    ///
    /// If the plugin gives no valid answer.
    pub async fn operation(&self, key: &str) -> Result<Option<Operation>, Error> {
        self.with(async |client| client.operation(key).await).await
    }

    /// Asks for an operation to stop. It may stay [`Running`](OperationState::Running) for a while,
    /// and may yet succeed.
    ///
    /// # Errors
    ///
    /// If the plugin has no record of the key, or gives no valid answer.
    pub async fn cancel(&self, key: &str) -> Result<Operation, Error> {
        self.with(async |client| client.cancel(key).await).await
    }
}

/// Gives each pause to make between looks at an operation.
pub(super) fn pauses() -> impl FnMut() -> Duration {
    let (mut next, longest) = POLL_INTERVAL;
    move || {
        let pause = next;
        next = longest.min(next * 2);
        pause
    }
}

impl Client {
    pub(super) async fn start(&self, request: &OperationRequest) -> Result<Operation, Error> {
        Syntax::Key.check("key", &request.key)?;
        // Masking a parameter would change the work that is done, so the request is refused.
        if self.scrubber.json(request.params.clone()) != request.params {
            return Err(
                Error::invalid("the parameters hold what looks like a secret")
                    .with_hint("mount the Secret in the plugin's pod"),
            );
        }
        let (name, description) = (&request.operation, self.describe().await?);
        let mut offered = description.operations().iter();
        let Some(operation) = offered.find(|operation| operation.name() == name) else {
            return Err(Error::invalid(format!("it offers no operation `{name}`")));
        };
        if let Err(why) = self.validator(operation).await?.validate(&request.params) {
            let why = format!("params{}: {}", why.instance_path(), why.masked());
            return Err(Error::invalid(self.scrubber.text(&why)));
        }

        let answer = self.call(request.to_wire(self)).await?;
        self.read_operation(&request.key, answer.operation)
    }

    pub(super) async fn refresh(&self, earlier: &Operation) -> Result<Operation, Error> {
        let later = self.operation(earlier.key()).await?;
        let later = later.ok_or_else(|| violation("the operation was forgotten"))?;
        later.follows(earlier)?;
        Ok(later)
    }

    async fn operation(&self, key: &str) -> Result<Option<Operation>, Error> {
        Syntax::Key.check("key", key)?;
        match self.call(wire::GetRequest { key: key.into() }).await {
            Ok(answer) => self.read_operation(key, answer.operation).map(Some),
            Err(failure) if failure.cause == Cause::Status(Code::NotFound) => Ok(None),
            Err(failure) => Err(failure.into()),
        }
    }

    pub(super) async fn cancel(&self, key: &str) -> Result<Operation, Error> {
        Syntax::Key.check("key", key)?;
        let answer = self.call(wire::CancelRequest { key: key.into() }).await?;
        self.read_operation(key, answer.operation)
    }

    fn read_operation(
        &self,
        key: &str,
        found: Option<wire::Operation>,
    ) -> Result<Operation, Error> {
        let Some(found) = found.filter(|operation| operation.key == key) else {
            return Err(violation("it is not about the key that was asked for"));
        };
        Syntax::Key.check("id", &found.id).map_err(breach)?;
        let state = match found.state() {
            State::Running => OperationState::Running,
            State::Succeeded => OperationState::Succeeded,
            State::Failed => {
                required("message", &found.message).map(|()| OperationState::Failed)?
            }
            State::Cancelled => OperationState::Cancelled,
            State::Unspecified => return Err(violation("the operation has no known state")),
        };
        let total = Some(found.total).filter(|&total| total != 0);
        if total.is_some_and(|total| total < found.done) {
            return Err(violation("`done` is above `total`"));
        }
        Ok(Operation::from(Versioned(Stored {
            key: found.key,
            id: found.id,
            state,
            done: found.done,
            total,
            message: self.scrubber.text(&found.message),
            outputs: self.scrubber.map("outputs", found.outputs)?,
        })))
    }
}
