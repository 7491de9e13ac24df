//! `celpack policy`.

use celpack::{Error, ErrorKind};

use crate::Status;

#[derive(clap::Args)]
pub(crate) struct Args {}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        Err(Error::new(ErrorKind::Invalid, "`policy` is not built yet"))
    }
}
