//! `celpack completions`.

use celpack::Error;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell to print a script for
    shell: Shell,
}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        // The generator panics if a write fails, as it does on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "celpack", &mut script);
        output::write(|out| out.write_all(&script))?;
        Ok(Status::Clean)
    }
}
