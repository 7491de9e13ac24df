//! `celpack push`.

use std::path::PathBuf;

use celpack::Error;
use celpack::internal::Release;
use celpack::source::read_directory;
use celpack::trust::Verified;

use crate::Status;
use crate::args::registry::RegistryArgs;
use crate::output::{self, YELLOW};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The pack's directory, with an up-to-date pack.sum
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// HOST/REPOSITORY[:TAG]; the default tag is the pack's version
    #[arg(value_name = "REF")]
    reference: String,
    /// Another pack that this one's tests need; repeatable
    #[arg(long = "with", value_name = "DIR")]
    others: Vec<PathBuf>,
    #[command(flatten)]
    registry: RegistryArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        // Not parsed by clap, which would repeat a mistaken URL and any password in it.
        let reference = self.reference.parse()?;
        let config = self.registry.config(&reference)?;
        let read = |directory| Verified::dangerously_unsigned(read_directory(directory)?);
        let others = Result::<Vec<_>, _>::from_iter(self.others.iter().map(read))?;

        let release = Release::check(&self.directory, &others)?;
        let review = release.review();
        for warning in review.warnings() {
            output::remark(format_args!("{YELLOW}warning:{YELLOW:#} {warning:#}"));
        }
        if !review.passed() {
            review.errors().iter().for_each(output::error);
            output::remark("Nothing was pushed.");
            return Ok(Status::Failed);
        }
        output::line(release.push(&reference, &config).await?)?;
        Ok(Status::Clean)
    }
}
