//! `celpack plans`.

use std::io::{self, Write};

use celpack::Error;
use celpack::internal::printable;
use celpack::supervisor::Waiting;
use serde_json::json;

use crate::Status;
use crate::args::desk::DeskArgs;
use crate::output::{BOLD, DIM, Format, GREEN, RED};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The form of the output
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    desk: DeskArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let plans = self.desk.connect().await?.waiting().await?;
        self.output.print(&json!({"plans": plans}), |out| {
            for waiting in &plans {
                print(out, waiting)?;
                writeln!(out)?;
            }
            match plans.len() {
                0 => writeln!(out, "No plan is waiting."),
                _ => writeln!(out, "`celpack approve ID` approves one."),
            }
        })?;
        Ok(Status::Clean)
    }
}

/// All of it was read from the cluster, and is escaped.
pub(super) fn print(out: &mut dyn Write, waiting: &Waiting) -> io::Result<()> {
    let plan = waiting.plan();
    let [id, action, rule, message] = [
        waiting.id(),
        plan.action(),
        waiting.rule(),
        waiting.message(),
    ]
    .map(printable);
    writeln!(out, "{BOLD}{id}{BOLD:#}  {action} on {}", plan.target())?;
    writeln!(out, "  {DIM}for{DIM:#}       {rule}")?;
    match waiting.approver() {
        Some(name) => writeln!(out, "  {DIM}approved{DIM:#}  by {}", printable(name))?,
        None => writeln!(out, "  {DIM}waits{DIM:#}     {message}")?,
    }
    if let Ok(time) = jiff::Timestamp::try_from(waiting.expires_at()) {
        writeln!(out, "  {DIM}expires{DIM:#}   {time:.0}")?;
    }
    for line in plan.diff().lines() {
        let style = if line.starts_with('-') { RED } else { GREEN };
        writeln!(out, "  {style}{}{style:#}", printable(line))?;
    }
    Ok(())
}
