//! `celpack build`.

use std::path::PathBuf;

use celpack::Error;
use celpack::internal::{build, printable};

use crate::Status;
use crate::output::{self, YELLOW};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The pack's directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        let built = build(&self.directory)?;
        for signature in built.stale_signatures() {
            output::remark(format_args!(
                "{YELLOW}warning:{YELLOW:#} pack.sum has changed, so {} no longer signs it",
                printable(signature)
            ));
        }
        output::line(built.digest())?;
        Ok(Status::Clean)
    }
}
