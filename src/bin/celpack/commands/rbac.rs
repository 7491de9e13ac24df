//! `celpack rbac`.

use std::path::PathBuf;

use celpack::Error;
use celpack::internal;
use celpack::policy::{self, ServiceAccount};
use celpack::scan::Input;
use celpack::schema::Schemas;
use serde_json::Value;

use crate::args::catalog::CatalogArgs;
use crate::{Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The account that reads the cluster, and also acts unless another does
    #[arg(long, value_name = "NS:NAME")]
    service_account: ServiceAccount,
    /// A separate account to apply actions with
    #[arg(long, value_name = "NS:NAME")]
    acting_account: Option<ServiceAccount>,
    /// Also allow a supervisor, such as `celpack run`, that keeps its state in this namespace
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// The CRDs of the kinds that a rule for any custom resource may read; repeatable
    #[arg(long, value_name = "FILE|DIR")]
    crds: Vec<PathBuf>,
    #[command(flatten)]
    catalog: CatalogArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let config = self.catalog.config()?;
        let catalog = config.load().await?;
        let actor = self
            .acting_account
            .as_ref()
            .unwrap_or(&self.service_account);
        let mut crds = Schemas::new();
        for path in self.crds {
            let objects = internal::read_values(Input::path(path))?;
            let is_crd = |it: &&Value| it["kind"] == "CustomResourceDefinition";
            let mut found = objects.iter().filter(is_crd);
            found.try_for_each(|crd| crds.add_crd(crd))?;
        }

        let roles = policy::roles(&catalog, &self.service_account, actor, &crds)?;
        let mut roles = roles.with_plugins(&config, &self.service_account)?;
        if let Some(namespace) = &self.namespace {
            let actor = self.acting_account.as_ref();
            roles = roles.with_supervisor(namespace, &self.service_account, actor)?;
        }
        output::yaml_stream(roles.manifests())?;
        roles.notes().for_each(output::remark);
        if catalog.actions().next().is_some() {
            output::remark(format_args!(
                "These roles let {actor} patch. First apply what `celpack policy` prints for that \
                 account and the same --config."
            ));
        }
        Ok(Status::Clean)
    }
}
