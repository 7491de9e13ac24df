//! `--config`, `--pack` and `--builtins`.

use std::path::PathBuf;

use celpack::Error;
use celpack::catalog::Catalog;
use celpack::config::Config;
use celpack::internal;
use celpack::source::read_directory;
use celpack::trust::Verified;

const HEADING: &str = "Packs (default: all that are built in)";

#[derive(clap::Args)]
pub(crate) struct CatalogArgs {
    /// The admin's config: which packs, whose signatures, what grants
    #[arg(long, value_name = "FILE", conflicts_with = "packs", help_heading = HEADING)]
    pub(crate) config: Option<PathBuf>,
    /// Your own pack's directory, unverified and with every grant; repeatable
    #[arg(long = "pack", value_name = "DIR", help_heading = HEADING)]
    packs: Vec<PathBuf>,
    /// Add the built-in packs to --pack, but for any of the same name
    #[arg(long, conflicts_with = "config", help_heading = HEADING)]
    builtins: bool,
}

impl CatalogArgs {
    pub(crate) fn config(&self) -> Result<Config, Error> {
        match &self.config {
            Some(path) => Config::from_path(path),
            None if self.packs.is_empty() => Ok(Config::builtin()),
            None if self.builtins => {
                let own = read_unsigned(&self.packs)?;
                let taken = Vec::from_iter(own.iter().map(|pack| pack.manifest().name()));
                let config = Config::dangerously_unsigned(&self.packs);
                Ok(internal::and_builtins(config, &taken))
            }
            None => Ok(Config::dangerously_unsigned(&self.packs)),
        }
    }

    pub(crate) async fn load(&self) -> Result<Catalog, Error> {
        self.config()?.load().await
    }
}

/// The packs in an author's own directories.
pub(crate) fn read_unsigned(directories: &[PathBuf]) -> Result<Vec<Verified>, Error> {
    let read = |directory| Verified::dangerously_unsigned(read_directory(directory)?);
    directories.iter().map(read).collect()
}
