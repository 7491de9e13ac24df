//! Checks a running plugin against the specification, as `celpack plugin check` does.

mod anonymous;
mod operations;

use std::hash::{BuildHasher, RandomState};

use serde::Serialize;
use serde_json::{Value, json};
use tonic::Code;

use super::client::{Cause, Client, Connection, DEFAULT_TIMEOUT, Rpc};
use super::description::Description;
use super::endpoint::Endpoint;
use super::hook::Hook;
use super::operation::OperationRequest;
use super::scrubber::Scrubber;
use super::validity::violation;
use super::wire;
use crate::Error;
use crate::base::redact::Redactor;
use crate::language::object::Object;
use crate::load::config::Phase;

/// A name that no plugin is expected to know.
const UNKNOWN: &str = "celpack-check-unknown";

/// A conformance run. It changes nothing, unless it is given an operation to try.
#[derive(Clone, Debug)]
pub struct Suite {
    endpoint: Endpoint,
    resource: Option<Object>,
    trial: Option<Trial>,
}

/// An operation that is really run.
#[derive(Clone, Debug)]
struct Trial {
    operation: String,
    params: Value,
    cancel: bool,
}

impl Suite {
    /// A run against `endpoint`, whose requests are about a made-up StatefulSet.
    pub fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            resource: None,
            trial: None,
        }
    }

    /// Makes the requests about this resource.
    #[must_use]
    pub fn with_resource(mut self, resource: Object) -> Self {
        self.resource = Some(resource);
        self
    }

    /// Also runs one real operation to its end, to check keys, progress and final states.
    #[must_use]
    pub fn with_operation(mut self, operation: impl Into<String>, params: Value) -> Self {
        self.trial = Some(Trial {
            operation: operation.into(),
            params,
            cancel: false,
        });
        self
    }

    /// Cancels that operation once it runs, and requires it to end as cancelled.
    #[must_use]
    pub fn with_cancellation(mut self) -> Self {
        if let Some(trial) = &mut self.trial {
            trial.cancel = true;
        }
        self
    }

    /// Runs each check that the plugin's capabilities call for, and shows it to `progress`.
    ///
    /// # Errors
    ///
    /// If no connection can be made. A plugin that answers wrongly gives failed checks instead.
    pub async fn run(&self, mut progress: impl FnMut(&Check) + Send) -> Result<Vec<Check>, Error> {
        let client = connect(&self.endpoint)?;
        if let Err(failure) = client.call(wire::DescribeRequest {}).await
            && !matches!(failure.cause, Cause::Status(_))
        {
            return Err(failure.error);
        }
        let mut run = Run {
            suite: self,
            resource: self.resource.clone().map_or_else(made_up, Ok)?,
            client: &client,
            checks: Vec::new(),
            progress: &mut progress,
        };
        if let Some(description) = run.identity().await {
            run.hooks(&description).await;
            run.operations(&description).await;
            run.findings(&description).await;
        }
        Ok(run.checks)
    }
}

/// One requirement, and how the plugin fared.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    name: String,
    outcome: CheckResult,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<String>,
}

/// How a [`Check`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum CheckResult {
    /// The requirement is met.
    Passed,
    /// It is not.
    Failed,
    /// It does not apply, or could not be tried.
    Skipped,
}

impl Check {
    /// The requirement.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is met.
    pub fn outcome(&self) -> CheckResult {
        self.outcome
    }

    /// Why it failed or was skipped, in one printable line.
    pub fn why(&self) -> Option<&str> {
        self.why.as_deref()
    }
}

struct Run<'a> {
    suite: &'a Suite,
    resource: Object,
    client: &'a Client,
    checks: Vec<Check>,
    progress: &'a mut (dyn FnMut(&Check) + Send),
}

impl Run<'_> {
    async fn identity(&mut self) -> Option<Description> {
        let description = self.client.describe().await;
        let description = self.record("identity: the description is valid", description)?;
        self.record("identity: the plugin is ready", self.client.probe().await);

        let name = "identity: a client with no certificate is refused";
        match self.suite.endpoint.anonymous() {
            Some(endpoint) => {
                let refused = anonymous::is_refused(&endpoint, self.client, &description).await;
                self.record(name, refused);
            }
            None => self.skip(name, "the connection has no TLS"),
        }
        Some(description)
    }

    async fn hooks(&mut self, description: &Description) {
        if description.hooks().is_empty() {
            return self.skip("hooks", "none are declared");
        }
        let resource = self.resource.clone();
        for point in description.hooks() {
            let hook = Hook::new(point.phase(), point.event(), resource.clone()).with_dry_run();
            let answer = self.client.hook(&hook).await;
            self.record(&format!("hooks: {point} gets a valid verdict"), answer);
        }
        let unknown = Hook::new(Phase::Before, UNKNOWN, resource).with_dry_run();
        let name = "hooks: an undeclared hook is refused";
        self.refuses(name, unknown.to_wire(self.client), Code::InvalidArgument)
            .await;
    }

    async fn findings(&mut self, description: &Description) {
        let resource = self.client.scrubber.resource(&self.resource);
        let finding = wire::Finding {
            rule: format!("{UNKNOWN}/{UNKNOWN}"),
            reason: "ConformanceCheck".into(),
            severity: "info".into(),
            summary: "This finding was made up by `celpack plugin check`.".into(),
            resource: Some(wire::Resource {
                object_json: String::new(),
                ..resource.clone()
            }),
            key: String::new(),
            evidence_json: "{}".into(),
        };

        if description.diagnoses() {
            let request = wire::DiagnoseRequest {
                finding: Some(finding.clone()),
                resources: vec![resource],
                actions: Vec::new(),
            };
            let answer = self
                .client
                .diagnose(request, &[])
                .await
                .and_then(|answers| {
                    if answers.iter().any(|(it, _)| it.refused().is_some()) {
                        Err(violation("it proposes an action, though none was offered"))
                    } else {
                        Ok(())
                    }
                });
            self.record("diagnoses: an unknown finding gets a valid answer", answer);
        } else {
            self.skip("diagnoses", "they are not declared");
        }

        if description.notifications() {
            let request = wire::NotifyRequest {
                key: fresh_key(),
                change: wire::notify_request::Change::Opened.into(),
                finding: Some(finding),
                dry_run: true,
            };
            for what in ["a finding is accepted", "a repeated key is accepted"] {
                let answer = self.client.call(request.clone()).await;
                self.record(
                    &format!("notifications: {what}"),
                    answer.map_err(Error::from),
                );
            }
        } else {
            self.skip("notifications", "they are not declared");
        }
    }

    fn request(&self, operation: &str, params: Value) -> OperationRequest {
        OperationRequest::new(fresh_key(), operation, self.resource.clone(), params)
    }

    /// Requires `request` to fail with `code`.
    async fn refuses(&mut self, name: &str, request: impl Rpc, code: Code) {
        let got = match self.client.call(request).await {
            Err(failure) if failure.cause == Cause::Status(code) => None,
            Err(failure) => Some(failure.error.message().to_owned()),
            Ok(_) => Some("an answer".to_owned()),
        };
        let wrong = got.map(|got| Error::invalid(format!("expected {code:?}, but got {got}")));
        self.record(name, wrong.map_or(Ok(()), Err));
    }

    fn record<T>(&mut self, name: &str, result: Result<T, Error>) -> Option<T> {
        match &result {
            Ok(_) => self.push(name, CheckResult::Passed, None),
            Err(error) => self.push(name, CheckResult::Failed, Some(error.to_string())),
        }
        result.ok()
    }

    fn skip(&mut self, name: &str, why: &str) {
        self.push(name, CheckResult::Skipped, Some(why.to_owned()));
    }

    fn push(&mut self, name: &str, outcome: CheckResult, why: Option<String>) {
        let name = name.to_owned();
        let check = Check { name, outcome, why };
        (self.progress)(&check);
        self.checks.push(check);
    }
}

fn made_up() -> Result<Object, Error> {
    let metadata = json!({"namespace": "default", "name": "celpack-check"});
    Object::from_value(
        &json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata}),
    )
}

fn connect(endpoint: &Endpoint) -> Result<Client, Error> {
    let connection = Connection::new(endpoint.clone())?;
    Ok(Client::new(
        connection,
        DEFAULT_TIMEOUT,
        Scrubber(Redactor::base()),
    ))
}

/// A key that no earlier run has used.
fn fresh_key() -> String {
    let random = RandomState::new().hash_one(());
    format!("celpack-check-{random:016x}")
}
