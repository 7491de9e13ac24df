//! `celpack new`.

use celpack::{Error, ErrorKind};

use crate::Status;

#[derive(clap::Args)]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        Err(Error::new(ErrorKind::Invalid, "`new` is not built yet"))
    }
}
