//! `celpack build`.

use std::path::{Path, PathBuf};

use celpack::Error;
use celpack::internal::{Draft, printable};

use crate::{Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The pack's directory
    #[arg(value_name = "DIR", default_value = ".")]
    directory: PathBuf,
}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        let built = read_draft(&self.directory)?.build()?;
        for signature in &built.stale_signatures {
            output::warning(format_args!(
                "pack.sum has changed, so {} no longer signs it",
                printable(signature)
            ));
        }
        output::line(built.digest)?;
        Ok(Status::Clean)
    }
}

/// Reads the files that are to be published, and names those that are not.
pub(super) fn read_draft(directory: &Path) -> Result<Draft, Error> {
    let draft = Draft::read(directory)?;
    if let Some(names) = draft.left_out() {
        output::warning(format_args!(
            "left out what is hidden, ignored by Git or an editor's backup: {}",
            printable(&names)
        ));
    }
    Ok(draft)
}
