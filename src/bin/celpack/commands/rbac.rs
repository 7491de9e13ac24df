//! `celpack rbac`.

use std::path::{Path, PathBuf};

use celpack::Error;
use celpack::catalog::Catalog;
use celpack::config::Config;
use celpack::internal::{self, ChartValues};
use celpack::policy::{self, ServiceAccount};
use celpack::scan::Input;
use celpack::schema::Schemas;
use serde_json::Value;

use super::policy::policies;
use crate::args::catalog::CatalogArgs;
use crate::{Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The account that reads the cluster, and also acts unless another does
    #[arg(long, value_name = "NS:NAME", required_unless_present = "values")]
    service_account: Option<ServiceAccount>,
    /// A separate account to apply actions with
    #[arg(long, value_name = "NS:NAME")]
    acting_account: Option<ServiceAccount>,
    /// Also allow a supervisor, such as `celpack run`, that keeps its state in this namespace
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// First print what `celpack policy` does, with --catch-all if there is an --acting-account
    #[arg(long)]
    policies: bool,
    /// Read these values of the Helm chart, and print the roles and policies as further values
    #[arg(
        long,
        value_name = "FILE",
        requires = "namespace",
        conflicts_with_all = ["service_account", "acting_account", "config", "packs", "builtins"]
    )]
    values: Option<PathBuf>,
    /// The CRDs of the kinds that a rule for any custom resource may read; repeatable
    #[arg(long, value_name = "FILE|DIR")]
    crds: Vec<PathBuf>,
    #[command(flatten)]
    catalog: CatalogArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        if let Some((values, namespace)) = self.values.as_ref().zip(self.namespace.as_ref()) {
            self.print_values(values, namespace).await?;
        } else if let Some(reader) = &self.service_account {
            self.print_manifests(reader).await?;
        }
        Ok(Status::Clean)
    }

    async fn print_manifests(&self, reader: &ServiceAccount) -> Result<(), Error> {
        let config = self.catalog.config()?;
        let catalog = config.load().await?;
        let actor = self.acting_account.as_ref();
        output::yaml_stream(&self.manifests(&config, &catalog, reader, actor)?)?;
        if !self.policies && catalog.actions().next().is_some() {
            output::remark(format_args!(
                "These roles let {} patch. First apply what `celpack policy` prints for that \
                 account and the same --config, or add --policies.",
                actor.unwrap_or(reader)
            ));
        }
        Ok(())
    }

    async fn print_values(&self, path: &Path, namespace: &str) -> Result<(), Error> {
        internal::check_namespace_name(namespace)?;
        let values = ChartValues::from_path(path)?;
        let catalog = values.config().load().await?;
        // The chart's own accounts.
        let reader = format!("{namespace}:celpack").parse()?;
        let actor = format!("{namespace}:celpack-actor").parse()?;
        let actor = values.grants_actions().then_some(&actor);
        let manifests = self.manifests(values.config(), &catalog, &reader, actor)?;
        output::line("# Printed by `celpack rbac --values`. Do not edit it, but print it again.")?;
        output::yaml(&values.access(namespace, &catalog, &manifests))
    }

    fn manifests(
        &self,
        config: &Config,
        catalog: &Catalog,
        reader: &ServiceAccount,
        actor: Option<&ServiceAccount>,
    ) -> Result<Vec<Value>, Error> {
        let patcher = actor.unwrap_or(reader);
        let roles = policy::roles(catalog, reader, patcher, &self.read_crds()?)?;
        let mut roles = roles.with_plugins(config, reader)?;
        if let Some(namespace) = &self.namespace {
            roles = roles.with_supervisor(namespace, reader, actor)?;
        }
        roles.notes().for_each(output::remark);

        let mut manifests = Vec::new();
        if self.policies || self.values.is_some() {
            manifests = policies(config, catalog, patcher, actor.is_some())?;
        }
        manifests.extend_from_slice(roles.manifests());
        Ok(manifests)
    }

    fn read_crds(&self) -> Result<Schemas, Error> {
        let mut crds = Schemas::new();
        for path in &self.crds {
            let objects = internal::read_values(Input::path(path))?;
            let is_crd = |it: &&Value| it["kind"] == "CustomResourceDefinition";
            let mut found = objects.iter().filter(is_crd);
            found.try_for_each(|crd| crds.add_crd(crd))?;
        }
        Ok(crds)
    }
}
