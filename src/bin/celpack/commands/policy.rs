//! `celpack policy`.

use celpack::Error;
use celpack::catalog::Catalog;
use celpack::config::Config;
use celpack::internal::{self, Proof, printable};
use celpack::policy::{self, ServiceAccount};
use serde_json::Value;

use crate::args::catalog::CatalogArgs;
use crate::args::cluster::ConnectionArgs;
use crate::output::{DIM, GREEN, RED};
use crate::{Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The account that applies actions
    #[arg(long, value_name = "NS:NAME")]
    service_account: ServiceAccount,
    /// Also deny the account every write to other kinds
    #[arg(long)]
    catch_all: bool,
    /// Print no policy, but tell whether the cluster enforces these; it impersonates the account
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    catalog: CatalogArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let config = self.catalog.config()?;
        let catalog = config.load().await?;
        let manifests = policies(&config, &catalog, &self.service_account, self.catch_all)?;
        if catalog.actions().next().is_none() {
            output::remark("No action is granted, so no kind needs a policy.");
        }
        if self.check {
            return self.check(&manifests, &catalog, &config).await;
        }
        output::yaml_stream(&manifests)?;
        Ok(Status::Clean)
    }

    /// Compares what is installed with `manifests`, and then sends the canary for each kind.
    async fn check(
        &self,
        manifests: &[Value],
        catalog: &Catalog,
        config: &Config,
    ) -> Result<Status, Error> {
        let cluster = self.connection.connect().await?;
        let mut lines = Vec::new();
        for manifest in manifests {
            let text = |pointer| {
                manifest
                    .pointer(pointer)
                    .and_then(Value::as_str)
                    .unwrap_or_default()
            };
            let what = format!("{} {}", text("/kind"), text("/metadata/name"));
            lines.push(
                match internal::is_installed(cluster.client(), manifest).await? {
                    Some(true) => (GREEN, "installed", what),
                    Some(false) => (RED, "differs", what),
                    None => (RED, "missing", what),
                },
            );
        }

        let actor = self.connection.impersonate(&self.service_account).await?;
        let proofs = internal::prove(cluster.client(), &actor, catalog, config.execution(), None);
        for (kind, proof) in proofs.await {
            lines.push(match proof {
                Ok(Proof::Enforced) => (GREEN, "enforced", kind),
                Ok(Proof::Untried) => {
                    (DIM, "untried", format!("{kind}: there is no object to try"))
                }
                Ok(Proof::Unenforced(why)) => (RED, "unenforced", format!("{kind}: {why}")),
                // The account may well lack its roles, since the policy goes first.
                Err(error) if error.http_status() == Some(403) => {
                    (DIM, "untried", format!("{kind}: {}", error.message()))
                }
                Err(error) => return Err(error),
            });
        }

        for (style, state, what) in &lines {
            output::line(format_args!(
                "{style}{state:<10}{style:#}  {}",
                printable(what)
            ))?;
        }
        let is_in_force = lines.iter().all(|(style, ..)| *style != RED);
        if !is_in_force {
            output::remark("Apply what this command prints without --check.");
        }
        Ok(Status::clean_if(is_in_force))
    }
}

/// Every policy that holds `account` to the grants, each followed by its binding.
pub(super) fn policies(
    config: &Config,
    catalog: &Catalog,
    account: &ServiceAccount,
    has_catch_all: bool,
) -> Result<Vec<Value>, Error> {
    let mut manifests = policy::admission(catalog, account, config.execution())?;
    if !manifests.is_empty() {
        manifests.extend(policy::approvers(account));
    }
    if has_catch_all {
        manifests.extend(policy::catch_all(catalog, account));
    }
    Ok(manifests)
}
