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
            let word = shell_word(&directory);
            writeln!(
                out,
                "  {BOLD}celpack lint {word} && celpack test {word}{BOLD:#}"
            )
        })?;
        Ok(Status::Clean)
    }
}

/// The line is meant to be pasted into a shell.
fn shell_word(text: &str) -> String {
    if text
        .chars()
        .all(|c| c.is_alphanumeric() || "-_./".contains(c))
    {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
