//! `celpack apply`.

use std::path::PathBuf;
use std::time::Duration;

use celpack::action::Refusal;
use celpack::cluster::executor::{Executor, Outcome, Record};
use celpack::config::Config;
use celpack::internal::printable;
use celpack::{Error, ErrorKind};
use futures_util::FutureExt;
use serde::Serialize;
use serde_json::Value;
use tokio::time::sleep;

use super::plan::explain;
use crate::args::action::ActionArgs;
use crate::args::cluster::ConnectionArgs;
use crate::args::prometheus::PrometheusArgs;
use crate::output::{self, GREEN, RED};
use crate::{Status, signal};

/// How long a write that is under way may go on after a signal.
const GRACE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    action: ActionArgs,
    /// The name of the object to change
    name: String,
    /// The object's namespace [default: the context's]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// The admin's config, which must grant the action
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// Ask the API server whether it would admit the change, but write nothing
    #[arg(long)]
    dry_run: bool,
    /// Wait for the action's check, and revert the change if it fails
    #[arg(long, conflicts_with = "dry_run")]
    wait: bool,
    /// Approve a plan that is irreversible, or whose grant asks for approval
    #[arg(long)]
    approve: bool,
    #[command(flatten)]
    prometheus: PrometheusArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let config = Config::from_path(&self.config)?;
        let catalog = config.load().await?;
        let cluster = self.connection.connect().await?;
        let (client, reader) = (
            cluster.client(),
            (&cluster, self.prometheus.connect(&config)?),
        );
        let mut executor = Executor::new(client.clone(), reader, config.execution().clone());

        let ActionArgs { id, params } = &self.action;
        let namespace = self
            .namespace
            .as_deref()
            .unwrap_or(client.default_namespace());
        let plan = match executor
            .plan(&catalog, id, namespace, &self.name, params)
            .await?
        {
            Ok(plan) => plan,
            Err(refusal) => return refuse(&refusal, params),
        };
        // From here on, a signal must not end the process before it has printed the record.
        let interrupted = signal::interrupted()?.shared();
        let applying = async {
            match (self.dry_run, self.approve) {
                (true, _) => executor.dry_run(&catalog, &plan).await,
                (false, false) => executor.apply(&catalog, &plan).await,
                (false, true) => executor.apply_approved(&catalog, &plan).await,
            }
        };
        let mut record = tokio::select! {
            record = applying => record?,
            () = interrupted.clone().then(|()| sleep(GRACE)) => return Err(left_in_doubt()),
        };
        narrate(&record);

        let mut ending = Ok(None);
        if self.wait && executor.state().running().next().is_some() {
            output::remark("Waiting for the check. If this is interrupted, the change stays.");
            ending = tokio::select! {
                ending = executor.verify(&catalog, record.plan()) => ending,
                () = interrupted => Err(left_unchecked()),
            };
        }
        if let Ok(Some(end)) = &ending {
            narrate(end);
            record = end.clone();
        }
        // A script must learn of the change even if the wait for its check broke off.
        output::json(&record)?;
        ending.map(|_| Status::clean_if(is_success(&record)))
    }
}

fn left_in_doubt() -> Error {
    Error::new(
        ErrorKind::Retry,
        "interrupted while the API server had not answered",
    )
    .with_hint("look at the object: the change may have been made")
}

fn left_unchecked() -> Error {
    Error::new(ErrorKind::Retry, "interrupted before the check had ended")
        .with_hint("the change stays; the record's `undo` is the JSON Patch that takes it back")
}

/// As much of a [`Record`] as there is before a plan has been made.
#[derive(Serialize)]
struct Unplanned<'a> {
    time: jiff::Timestamp,
    outcome: Outcome,
    refused: &'a Refusal,
    action: &'a str,
    params: &'a Value,
}

fn refuse(refusal: &Refusal, params: &Value) -> Result<Status, Error> {
    explain(Outcome::Refused, refusal);
    output::json(&Unplanned {
        time: jiff::Timestamp::now(),
        outcome: Outcome::Refused,
        refused: refusal,
        action: refusal.action(),
        params,
    })?;
    Ok(Status::Failed)
}

fn is_success(record: &Record) -> bool {
    matches!(
        record.outcome(),
        Outcome::Admitted | Outcome::Applied | Outcome::Passed
    )
}

/// Tells a person on standard error what the JSON tells a script.
fn narrate(record: &Record) {
    let (outcome, plan) = (record.outcome(), record.plan());
    if let Some((status, detail)) = record.check().zip(record.detail()) {
        output::remark(format_args!("check {status}: {}", printable(detail)));
    }
    if let Some(refusal) = record.refusal() {
        return explain(outcome, refusal);
    }
    let style = if is_success(record) { GREEN } else { RED };
    output::remark(format_args!(
        "{style}{outcome}:{style:#} {} on {}",
        plan.action(),
        plan.target()
    ));
    if outcome != Outcome::Passed {
        output::remark(record.diff().trim_end());
    }
}
