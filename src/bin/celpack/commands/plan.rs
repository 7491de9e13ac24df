//! `celpack plan`.

use std::fmt::Display;
use std::path::PathBuf;

use celpack::Error;
use celpack::action::Refusal;
use celpack::internal;
use celpack::object::Object;
use celpack::query::Snapshot;
use celpack::scan::Input;
use serde_json::json;

use crate::Status;
use crate::args::action::ActionArgs;
use crate::args::catalog::CatalogArgs;
use crate::args::object;
use crate::args::time::TimeArgs;
use crate::output::{self, RED};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    action: ActionArgs,
    /// The target, as YAML or JSON
    #[arg(long, value_name = "FILE|-")]
    object: PathBuf,
    /// Other objects, for the queries of the action's precondition; repeatable
    #[arg(long, value_name = "FILE|DIR")]
    with: Vec<PathBuf>,
    #[command(flatten)]
    time: TimeArgs,
    #[command(flatten)]
    catalog: CatalogArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let catalog = self.catalog.load().await?;
        let target = object::read(&self.object)?;
        let mut others = Vec::new();
        for path in self.with {
            others.extend(internal::read_values(Input::path(path))?);
        }
        let others: Snapshot = others
            .iter()
            .map(Object::from_value)
            .collect::<Result<_, _>>()?;

        let (ActionArgs { id, params }, now) = (self.action, self.time.now());
        match catalog.plan(&id, &target, &params, &others, now).await {
            Ok(plan) => output::json(&plan).map(|()| Status::Clean),
            Err(refusal) => {
                explain("refused", &refusal);
                output::json(&json!({"refused": refusal})).map(|()| Status::Failed)
            }
        }
    }
}

pub(super) fn explain(what: impl Display, refusal: &Refusal) {
    output::remark(format_args!("{RED}{what}:{RED:#} {refusal}"));
    if let Some(diff) = refusal.diff() {
        output::remark(diff.trim_end());
    }
}
