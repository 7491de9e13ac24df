//! `--config` and `--pack`.

use std::path::PathBuf;

use celpack::Error;
use celpack::catalog::Catalog;
use celpack::config::Config;

#[derive(clap::Args)]
#[command(next_help_heading = "Packs (default: all that are built in)")]
pub(crate) struct CatalogArgs {
    /// The admin's config: which packs, whose signatures, what grants
    #[arg(long, value_name = "FILE", conflicts_with = "packs")]
    config: Option<PathBuf>,
    /// Your own pack's directory, unverified and with every grant; repeatable
    #[arg(long = "pack", value_name = "DIR")]
    packs: Vec<PathBuf>,
}

impl CatalogArgs {
    pub(crate) fn config(&self) -> Result<Config, Error> {
        match &self.config {
            Some(path) => Config::from_path(path),
            None if self.packs.is_empty() => Ok(Config::builtin()),
            None => Ok(Config::dangerously_unsigned(&self.packs)),
        }
    }

    pub(crate) async fn load(&self) -> Result<Catalog, Error> {
        self.config()?.load().await
    }
}
