//! `celpack plan`.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::SystemTime;

use celpack::Error;
use celpack::action::Refusal;
use celpack::object::Object;
use celpack::query::Snapshot;
use celpack::scan::Input;
use serde_json::{Value, json};

use crate::Status;
use crate::args::catalog::CatalogArgs;
use crate::args::time;
use crate::output::{self, RED};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    action: ActionArgs,
    /// The target, as YAML or JSON
    #[arg(long, value_name = "FILE")]
    object: PathBuf,
    /// Other objects, for the queries of the action's precondition; repeatable
    #[arg(long, value_name = "FILE|DIR")]
    with: Vec<PathBuf>,
    /// The time, such as 2026-01-01T00:00:00Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    now: Option<SystemTime>,
    #[command(flatten)]
    catalog: CatalogArgs,
}

/// An action and its parameters.
#[derive(clap::Args)]
pub(super) struct ActionArgs {
    /// The action, such as workloads/restart
    #[arg(value_name = "PACK/ACTION")]
    pub(super) id: String,
    /// The action's parameters
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = str::parse::<Value>)]
    pub(super) params: Value,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let catalog = self.catalog.load().await?;
        let target = Object::from_path(&self.object)?;
        let mut others = Vec::new();
        for path in self.with {
            others.extend(Input::path(path).values()?);
        }
        let others: Snapshot = others
            .iter()
            .map(Object::from_value)
            .collect::<Result<_, _>>()?;

        let (ActionArgs { id, params }, now) =
            (self.action, self.now.unwrap_or_else(SystemTime::now));
        match catalog.plan(&id, &target, &params, &others, now).await {
            Ok(plan) => output::json(&plan).map(|()| Status::Clean),
            Err(refusal) => refuse(&refusal),
        }
    }
}

/// Reports that there is no plan.
pub(super) fn refuse(refusal: &Refusal) -> Result<Status, Error> {
    output::json(&json!({"refused": refusal}))?;
    explain("refused", refusal);
    Ok(Status::Failed)
}

pub(super) fn explain(what: impl Display, refusal: &Refusal) {
    output::remark(format_args!("{RED}{what}:{RED:#} {refusal}"));
    if let Some(diff) = refusal.diff() {
        output::remark(diff.trim_end());
    }
}
