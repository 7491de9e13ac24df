//! `celpack schema`.

use celpack::Error;
use celpack::internal::SchemaFormat;

use crate::{Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What the schema describes
    format: SchemaFormat,
}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        output::write(|out| out.write_all(self.format.schema().as_bytes()))?;
        Ok(Status::Clean)
    }
}
