//! The `celpack` command: argument parsing and printing only.

mod args;
mod commands;
mod log;
mod output;
mod signal;

use std::ffi::OsString;
use std::process::ExitCode;

use celpack::internal::printable;
use celpack::{Error, ErrorKind};
use clap::Parser;

/// Loading packs and keeping objects are mostly small allocations, and first touches of memory.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Finds what is wrong in a Kubernetes cluster, with signed packs of CEL rules.
#[derive(Parser)]
#[command(name = "celpack", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

#[tokio::main]
async fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return misused(&error),
    };
    let status = cli.run().await.unwrap_or_else(|error| {
        output::error(&error);
        Status::from(&error)
    });
    ExitCode::from(status as u8)
}

impl Cli {
    async fn run(self) -> Result<Status, Error> {
        log::start(matches!(self.command, commands::Command::Run(_)))?;
        self.command.run().await
    }
}

/// clap repeats a bad argument as it is, and a shell's `*` can make one of any file's name.
fn misused(error: &clap::Error) -> ExitCode {
    let is_plain = |argument: OsString| {
        let text = argument.to_string_lossy();
        printable(&text) == text
    };
    if std::env::args_os().all(is_plain) || !error.use_stderr() {
        error.exit();
    }
    output::remark(printable(error.render().to_string().trim_end()));
    ExitCode::from(Status::Invalid as u8)
}

/// The exit status. Scripts rely on these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Clean = 0,
    /// Findings, failed tests, lint errors, a failed `eval` or a refused plan.
    Failed = 1,
    Invalid = 2,
    Untrusted = 3,
    Incomplete = 4,
}

impl Status {
    fn clean_if(passed: bool) -> Self {
        if passed { Self::Clean } else { Self::Failed }
    }
}

impl From<&Error> for Status {
    fn from(error: &Error) -> Self {
        match error.kind() {
            ErrorKind::Retry => Self::Incomplete,
            ErrorKind::Untrusted => Self::Untrusted,
            _ => Self::Invalid,
        }
    }
}

/// An error in what the user gave.
fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message)
}
