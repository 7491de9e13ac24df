//! `celpack new`.

use std::path::PathBuf;

use celpack::Error;
use celpack::internal::{printable, scaffold};

use crate::output::{BOLD, GREEN};
use crate::{Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A new or empty directory, which gives the pack its name
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Start from the kind that this CustomResourceDefinition defines
    #[arg(long, value_name = "FILE")]
    crd: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        let files = scaffold(&self.directory, self.crd.as_deref())?;
        let directory = printable(files.origin());
        output::write(|out| {
            writeln!(out, "{GREEN}created{GREEN:#} {directory}")?;
            files
                .iter()
                .try_for_each(|(path, _)| writeln!(out, "  {path}"))?;
            writeln!(out, "\nEdit rules.yaml and tests.yaml, then run:")?;
            writeln!(
                out,
                "  {BOLD}celpack lint {directory} && celpack test {directory}{BOLD:#}"
            )
        })?;
        Ok(Status::Clean)
    }
}
