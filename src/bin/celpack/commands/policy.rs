//! `celpack policy`.

use celpack::Error;
use celpack::policy::{self, ServiceAccount};

use crate::args::catalog::CatalogArgs;
use crate::{Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The account that applies actions
    #[arg(long, value_name = "NS:NAME")]
    service_account: ServiceAccount,
    /// Also deny the account every write to other kinds
    #[arg(long)]
    catch_all: bool,
    #[command(flatten)]
    catalog: CatalogArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let config = self.catalog.config()?;
        let catalog = config.load().await?;
        let mut manifests = policy::admission(&catalog, &self.service_account, config.execution())?;
        if manifests.is_empty() {
            output::remark("No action is granted, so no kind needs a policy.");
        }
        if self.catch_all {
            manifests.extend(policy::catch_all(&catalog, &self.service_account));
        }
        output::yaml_stream(&manifests)?;
        Ok(Status::Clean)
    }
}
