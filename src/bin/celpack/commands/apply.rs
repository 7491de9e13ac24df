//! `celpack apply`.

use std::path::PathBuf;

use celpack::Error;
use celpack::cluster::executor::{Executor, Outcome, Record};
use celpack::config::Config;

use super::plan::{ActionArgs, explain, refuse};
use crate::Status;
use crate::args::cluster::ConnectionArgs;
use crate::args::prometheus::PrometheusArgs;
use crate::output::{self, GREEN, RED};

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
            Err(refusal) => return refuse(&refusal),
        };
        let mut record = match (self.dry_run, self.approve) {
            (true, _) => executor.dry_run(&catalog, &plan).await?,
            (false, false) => executor.apply(&catalog, &plan).await?,
            (false, true) => executor.apply_approved(&catalog, &plan).await?,
        };
        narrate(&record);

        if self.wait && executor.state().running().next().is_some() {
            output::remark("Waiting for the check. If this is interrupted, the change stays.");
            if let Some(end) = executor.verify(&catalog, record.plan()).await? {
                narrate(&end);
                record = end;
            }
        }
        output::json(&record)?;
        Ok(if is_success(&record) {
            Status::Clean
        } else {
            Status::Failed
        })
    }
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
        output::remark(format_args!(
            "check {status}: {}",
            celpack::internal::printable(detail)
        ));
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
    if record.check().is_none() {
        output::remark(plan.diff().trim_end());
    }
}
