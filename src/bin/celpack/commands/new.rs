//! `celpack new`.

use std::path::PathBuf;

use celpack::Error;
use celpack::internal::{printable, scaffold};

use crate::output::{BOLD, GREEN};
use crate::{Status, invalid, output};

#[derive(clap::Args)]
#[command(override_usage = "celpack new <DIR> [--crd <FILE>...]")]
pub(crate) struct Args {
    /// A new or empty directory, which gives the pack its name
    #[arg(value_name = "DIR", required_unless_present = "crd")]
    directory: Option<PathBuf>,
    /// Start with a rule for each CustomResourceDefinition in these files
    #[arg(long, value_name = "FILE", num_args = 1..)]
    crd: Vec<PathBuf>,
}

impl Args {
    pub(crate) fn run(mut self) -> Result<Status, Error> {
        // In `new --crd FILE DIR`, the flag has taken both.
        let directory = self.directory.or_else(|| {
            let is_last = self.crd.len() > 1;
            self.crd.pop_if(|last| is_last && !last.is_file())
        });
        let directory = directory.ok_or_else(|| invalid("name a directory for the pack"))?;
        let files = scaffold(&directory, &self.crd)?;
        let directory = printable(files.origin());
        output::write(|out| {
            writeln!(out, "{GREEN}created{GREEN:#} {directory}")?;
            files
                .iter()
                .try_for_each(|(path, _)| writeln!(out, "  {path}"))?;
            writeln!(out, "\nEdit rules.yaml and tests.yaml, then run:")?;
            let word = output::shell_word(&directory);
            writeln!(
                out,
                "  {BOLD}celpack lint {word} && celpack test {word}{BOLD:#}"
            )
        })?;
        Ok(Status::Clean)
    }
}
