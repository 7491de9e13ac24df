//! `celpack schema`.

use celpack::Error;
use celpack::internal::SchemaFormat;

use crate::{Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What the schema describes
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Any document of a pack, its manifest included
    Pack,
    /// The admin's config
    Config,
    /// What `celpack scan -o json` prints
    Report,
}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        let format = match self.format {
            Format::Pack => SchemaFormat::Pack,
            Format::Config => SchemaFormat::Config,
            Format::Report => SchemaFormat::Report,
        };
        output::write(|out| out.write_all(format.schema().as_bytes()))?;
        Ok(Status::Clean)
    }
}
