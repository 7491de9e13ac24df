//! `celpack push`.

use std::path::PathBuf;

use celpack::Error;
use celpack::internal::Release;

use super::build::read_draft;
use crate::args::catalog::read_unsigned;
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
    /// Another pack that this one's tests need; repeatable
    #[arg(long = "with-pack", value_name = "DIR")]
    others: Vec<PathBuf>,
    #[command(flatten)]
    registry: RegistryArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        // Not parsed by clap, which would repeat a mistaken URL and any password in it.
        let reference = self.reference.parse()?;
        let config = self.registry.config([&reference])?;
        let others = read_unsigned(&self.others)?;

        let release = Release::check(read_draft(&self.directory)?, &others)?;
        let review = release.review();
        review.warnings().iter().for_each(output::warning);
        if !review.passed() {
            review.errors().iter().for_each(output::error);
            output::remark("Nothing was pushed.");
            return Ok(Status::Failed);
        }
        output::line(release.push(&reference, &config).await?)?;
        Ok(Status::Clean)
    }
}
