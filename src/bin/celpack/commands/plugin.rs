//! `celpack plugin`.

use std::path::{Path, PathBuf};

use celpack::Error;
use celpack::internal::{Check, CheckResult, Suite};
use celpack::plugin::{Endpoint, Tls};
use serde_json::{Value, json};

use crate::args::object;
use crate::output::{self, DIM, Format, GREEN, RED};
use crate::{Status, invalid};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check a running plugin against the specification
    Check(CheckArgs),
}

#[derive(clap::Args)]
struct CheckArgs {
    /// HOST:PORT, or unix:PATH. Without --tls, it must be on this machine
    address: String,
    /// Use mutual TLS, with the ca.crt, tls.crt and tls.key in this directory
    #[arg(long, value_name = "DIR")]
    tls: Option<PathBuf>,
    /// The name in the plugin's certificate, if it is not the address's host
    #[arg(long, value_name = "NAME", requires = "tls")]
    server_name: Option<String>,
    /// The object that requests are about, in place of a made-up StatefulSet
    #[arg(long, value_name = "FILE|-")]
    object: Option<PathBuf>,
    /// Really run this operation, to check keys, progress and final states
    #[arg(long, value_name = "TYPE")]
    operation: Option<String>,
    /// The operation's parameters
    #[arg(long, value_name = "JSON", requires = "operation", value_parser = str::parse::<Value>)]
    params: Option<Value>,
    /// Cancel the operation, and require it to stop
    #[arg(long, requires = "operation")]
    cancel: bool,
    /// How to print the checks
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let Command::Check(args) = self.command;
        let mut printed = Ok(());
        let show = |check: &Check| {
            if args.output == Format::Table && printed.is_ok() {
                printed = print(check);
            }
        };
        let checks = args.suite()?.run(show).await?;
        printed?;

        let [passed, failed, skipped] = [
            CheckResult::Passed,
            CheckResult::Failed,
            CheckResult::Skipped,
        ]
        .map(|outcome| checks.iter().filter(|it| it.outcome() == outcome).count());
        args.output.print(&json!({ "checks": checks }), |out| {
            writeln!(out, "\n{passed} passed, {failed} failed, {skipped} skipped")
        })?;
        Ok(Status::clean_if(failed == 0))
    }
}

impl CheckArgs {
    fn suite(&self) -> Result<Suite, Error> {
        let mut suite = Suite::new(self.endpoint()?);
        if let Some(path) = &self.object {
            suite = suite.with_resource(object::read(path)?);
        }
        if let Some(operation) = &self.operation {
            suite = suite.with_operation(operation, self.params.clone().unwrap_or(json!({})));
        }
        Ok(if self.cancel {
            suite.with_cancellation()
        } else {
            suite
        })
    }

    fn endpoint(&self) -> Result<Endpoint, Error> {
        let Some(folder) = &self.tls else {
            return Endpoint::local(&self.address);
        };
        let [ca, certificate, key] =
            ["ca.crt", "tls.crt", "tls.key"].map(|it| read(&folder.join(it)));
        let mut tls = Tls::from_pem(&ca?, &certificate?, &key?);
        if let Some(name) = &self.server_name {
            tls = tls.with_server_name(name);
        }
        Endpoint::new(&self.address, tls)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let failed = |error| format!("cannot read {}: {error}", path.display());
    std::fs::read(path).map_err(|error| invalid(failed(error)))
}

fn print(check: &Check) -> Result<(), Error> {
    let (style, word) = match check.outcome() {
        CheckResult::Passed => (GREEN, "pass"),
        CheckResult::Failed => (RED, "FAIL"),
        CheckResult::Skipped => (DIM, "skip"),
    };
    let why = check.why().map(|why| format!("\n      {why}"));
    output::line(format_args!(
        "{style}{word}{style:#}  {}{}",
        check.name(),
        why.unwrap_or_default()
    ))
}
