//! `celpack schema`.

use celpack::Error;
use celpack::author::schemas;

use crate::{Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What the schema describes
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Any document of a pack
    Pack,
    /// The admin's config
    Config,
    /// The output of `scan -o json`
    Report,
}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        let format = match self.format {
            Format::Pack => schemas::Format::Pack,
            Format::Config => schemas::Format::Config,
            Format::Report => schemas::Format::Report,
        };
        output::write(|out| out.write_all(format.schema().as_bytes()))?;
        Ok(Status::Clean)
    }
}
