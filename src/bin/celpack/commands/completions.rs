//! `celpack completions`.

use celpack::{Error, ErrorKind};

use crate::Status;

#[derive(clap::Args)]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        Err(Error::new(
            ErrorKind::Invalid,
            "`completions` is not built yet",
        ))
    }
}
