//! How `push` and `pull` reach a registry.

use std::path::PathBuf;

use celpack::Error;
use celpack::config::Config;
use celpack::internal::{self, Reference};
use serde_json::json;

#[derive(clap::Args)]
#[command(next_help_heading = "Registry")]
pub(crate) struct RegistryArgs {
    /// The admin's config, to which the flags add
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Speak HTTP without TLS
    #[arg(long)]
    plain_http: bool,
    /// PEM certificates to trust beside the system's
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// A .dockerconfigjson file, or its directory, to use in place of Docker's config
    #[arg(long, value_name = "PATH")]
    pull_secret: Option<PathBuf>,
    /// Another host whose token service may be sent the login; repeatable
    #[arg(long = "token-host", value_name = "HOST")]
    token_hosts: Vec<String>,
}

impl RegistryArgs {
    pub(crate) fn has_config(&self) -> bool {
        self.config.is_some()
    }

    /// The config, with the flags applied to the registry of each of `references`.
    pub(crate) fn config<'a>(
        &self,
        references: impl IntoIterator<Item = &'a Reference>,
    ) -> Result<Config, Error> {
        let registries = references.into_iter().map(|reference| {
            json!({
                "host": reference.host(),
                "plainHttp": self.plain_http,
                "caFile": self.ca_file.as_deref().map(|path| path.to_string_lossy()),
                "pullSecret": self.pull_secret.as_deref().map(|path| path.to_string_lossy()),
                "tokenHosts": self.token_hosts,
            })
        });
        let flags = Config::from_value(&json!({"registries": Vec::from_iter(registries)}))?;
        let file = self.config.as_ref().map(Config::from_path).transpose()?;
        Ok(internal::extended(file.unwrap_or_default(), &flags))
    }
}
