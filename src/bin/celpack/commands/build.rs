//! `celpack build`.

use std::path::PathBuf;

use celpack::Error;
use celpack::internal::{build, printable};

use crate::{Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The pack's directory
    #[arg(value_name = "DIR", default_value = ".")]
    directory: PathBuf,
}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        let built = build(&self.directory)?;
        for signature in built.stale_signatures() {
            output::warning(format_args!(
                "pack.sum has changed, so {} no longer signs it",
                printable(signature)
            ));
        }
        output::line(built.digest())?;
        Ok(Status::Clean)
    }
}
