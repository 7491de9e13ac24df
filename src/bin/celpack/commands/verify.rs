//! `celpack verify`.

use celpack::{Error, ErrorKind};

use crate::Status;

#[derive(clap::Args)]
pub(crate) struct Args {}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        Err(Error::new(ErrorKind::Invalid, "`verify` is not built yet"))
    }
}
