//! The checks of the Operations service.

use std::time::Duration;

use serde_json::json;
use tonic::Code;

use super::{Run, Trial, UNKNOWN, fresh_key};
use crate::Error;
use crate::runtime::plugin::client::Client;
use crate::runtime::plugin::description::Description;
use crate::runtime::plugin::operation::{Operation, OperationRequest, OperationState, pauses};
use crate::runtime::plugin::wire;

/// How long the trial operation may take.
const MAX_TRIAL: Duration = Duration::from_secs(600);

impl Run<'_> {
    pub(super) async fn operations(&mut self, description: &Description) {
        let (client, trial) = (self.client, &self.suite.trial);
        if description.operations().is_empty() && trial.is_none() {
            return self.skip("operations", "none are declared");
        }

        let key = fresh_key();
        let name = "operations: Get refuses an unknown key";
        self.refuses(name, wire::GetRequest { key: key.clone() }, Code::NotFound)
            .await;
        let name = "operations: Cancel refuses an unknown key";
        self.refuses(name, wire::CancelRequest { key }, Code::NotFound)
            .await;

        let name = "operations: an undeclared type is refused";
        let request = self.request(UNKNOWN, json!({})).to_wire(client);
        self.refuses(name, request, Code::InvalidArgument).await;
        for operation in description.operations() {
            let name = format!("operations: {} has a valid schema", operation.name());
            self.record(&name, client.validator(operation).await);
            let name = format!(
                "operations: {} refuses malformed parameters",
                operation.name()
            );
            let request = self.request(operation.name(), json!([])).to_wire(client);
            self.refuses(&name, request, Code::InvalidArgument).await;
        }

        match trial {
            Some(trial) => drop(self.trial(trial).await),
            None => self.skip("operations: a real run", "no operation was named"),
        }
    }

    async fn trial(&mut self, trial: &Trial) -> Option<()> {
        let client = self.client;
        let request = self.request(&trial.operation, trial.params.clone());
        let first = self.record("operations: it starts", client.start(&request).await)?;
        let again = restart(client, &request, &first).await;
        let running = self.record("operations: a repeated key starts nothing", again)?;

        let mut other = request.to_wire(client);
        other
            .resource
            .get_or_insert_default()
            .name
            .push_str("-other");
        let name = "operations: the key is refused for another request";
        self.refuses(name, other, Code::AlreadyExists).await;

        let mut malformed = request.to_wire(client);
        malformed.key.push(' ');
        let name = "operations: a malformed key is refused";
        self.refuses(name, malformed, Code::InvalidArgument).await;

        let ended = tokio::time::timeout(MAX_TRIAL, finish(client, running, trial.cancel)).await;
        let late = |_| {
            Err(Error::retry(format!(
                "it is still running after {MAX_TRIAL:?}"
            )))
        };
        let name = if trial.cancel {
            "operations: it stops when it is cancelled"
        } else {
            "operations: it makes progress and succeeds"
        };
        let ended = self.record(name, ended.unwrap_or_else(late))?;

        let stays = async {
            client.cancel(&request.key).await?.follows(&ended)?;
            restart(client, &request, &ended).await?;
            client.refresh(&ended).await.map(drop)
        };
        self.record("operations: its end is final", stays.await)
    }
}

async fn restart(
    client: &Client,
    request: &OperationRequest,
    earlier: &Operation,
) -> Result<Operation, Error> {
    let later = client.start(request).await?;
    later.follows(earlier).map(|()| later)
}

async fn finish(
    client: &Client,
    mut operation: Operation,
    cancel: bool,
) -> Result<Operation, Error> {
    if cancel {
        client.cancel(operation.key()).await?.follows(&operation)?;
    }
    let mut pauses = pauses();
    while operation.state() == OperationState::Running {
        tokio::time::sleep(pauses()).await;
        operation = client.refresh(&operation).await?;
    }
    match (operation.state(), cancel) {
        (OperationState::Succeeded, false) | (OperationState::Cancelled, true) => Ok(operation),
        (OperationState::Succeeded, true) => Err(Error::invalid("it succeeded all the same")
            .with_hint("if it was merely too quick, try a longer one")),
        (state, _) => Err(Error::invalid(format!(
            "it ended as {state:?}: {}",
            operation.message()
        ))),
    }
}
