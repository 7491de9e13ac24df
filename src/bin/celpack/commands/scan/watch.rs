//! Prints a watcher's events, one line each.

use std::io::{self, Write};

use celpack::Error;
use celpack::cluster::watch::{Event, Events};
use celpack::report::Finding;
use futures_util::StreamExt;
use serde::Serialize;

use super::table::{aside, place, style};
use crate::output::{self, DIM, Format, GREEN, RED};

#[derive(Serialize)]
struct Line<'f> {
    event: &'static str,
    #[serde(flatten)]
    finding: &'f Finding,
}

/// Prints until the user interrupts it, or the reader of the output leaves.
pub(super) async fn print(mut events: Events, format: Format) -> Result<(), Error> {
    let mut interrupted = std::pin::pin!(tokio::signal::ctrl_c());
    loop {
        let event = tokio::select! {
            event = events.next() => event,
            _ = &mut interrupted => None,
        };
        let (event, finding) = match &event {
            Some(Event::Opened(finding)) => ("opened", finding),
            Some(Event::Changed(finding)) => ("changed", finding),
            Some(Event::Resolved(finding)) => ("resolved", finding),
            Some(other) => {
                remark(other, &events);
                continue;
            }
            None => return Ok(()),
        };
        let line = Line { event, finding };
        match format {
            Format::Table => output::write(|out| line.print(out))?,
            Format::Json => output::json_line(&line)?,
            Format::Yaml => output::yaml_stream(&[line])?,
        }
        if output::is_closed() {
            return Ok(());
        }
    }
}

/// What is not a finding goes to standard error, so that each line of the output is one.
fn remark(event: &Event, events: &Events) {
    output::remark(match event {
        Event::Failed(failure) => format!("{RED}error{RED:#}     {failure}"),
        Event::Skipped(it) => aside("skipped", it.rule(), it.why()),
        Event::Inactive(it) => aside("inactive", it.pack(), it.why()),
        Event::Synced => format!(
            "{DIM}watching{DIM:#}  {}",
            output::count(events.memory().open_count(), "open finding")
        ),
        _ => return,
    });
}

impl Line<'_> {
    fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { event, finding } = self;
        let style = if *event == "resolved" {
            GREEN
        } else {
            style(finding.severity())
        };
        write!(
            out,
            "{style}{event:<8}  {:<8}{style:#}  {}  {}",
            finding.severity(),
            place(finding),
            finding.reason()
        )?;
        let causes: Vec<_> = finding.diagnoses().iter().map(|it| it.cause()).collect();
        if causes.is_empty() {
            writeln!(out)
        } else {
            writeln!(out, " ({})", causes.join(", "))
        }
    }
}
