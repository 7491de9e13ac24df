//! The `celpack` command: argument parsing and printing only.

mod args;
mod commands;
mod output;

use std::process::ExitCode;

use celpack::{Error, ErrorKind};
use clap::Parser;
use tracing_subscriber::EnvFilter;

/// Finds what is wrong in a Kubernetes cluster, with signed packs of CEL rules.
#[derive(Parser)]
#[command(name = "celpack", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

#[tokio::main]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_env("CELPACK_LOG").unwrap_or_else(|_| "off".into()))
        .with_writer(std::io::stderr)
        .init();

    let status = cli.command.run().await.unwrap_or_else(|error| {
        output::error(&error);
        Status::from(&error)
    });
    ExitCode::from(status as u8)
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

impl From<&Error> for Status {
    fn from(error: &Error) -> Self {
        match error.kind() {
            ErrorKind::Retry => Self::Incomplete,
            ErrorKind::Untrusted => Self::Untrusted,
            _ => Self::Invalid,
        }
    }
}
