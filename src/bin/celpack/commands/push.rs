//! `celpack push`.

use std::path::PathBuf;

use celpack::{Error, author};

use crate::args::registry::RegistryArgs;
use crate::{Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The pack's directory, with an up-to-date pack.sum
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// HOST/REPOSITORY[:TAG]; the default tag is the pack's version
    #[arg(value_name = "REF")]
    reference: String,
    #[command(flatten)]
    registry: RegistryArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        // Not parsed by clap, which would repeat a mistaken URL and any password in it.
        let reference = self.reference.parse()?;
        let config = self.registry.config(&reference)?;
        output::line(author::push(&self.directory, &reference, &config).await?)?;
        Ok(Status::Clean)
    }
}
