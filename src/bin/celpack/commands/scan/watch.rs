//! Prints a watcher's events as they come.

use std::collections::HashMap;
use std::io::{self, Write};

use celpack::Error;
use celpack::cluster::watch::{Event, Events};
use celpack::internal::{Question, printable};
use celpack::report::{Ending, Finding};
use futures_util::StreamExt;
use serde::Serialize;

use super::Layout;
use super::page::words::place;
use super::page::{self, Options, Section};
use super::table::{Table, style};
use crate::output::{self, DIM, GREEN, RED};

#[derive(Serialize)]
struct Line<'f> {
    event: &'static str,
    #[serde(flatten)]
    finding: &'f Finding,
}

pub(super) struct Printer<'p> {
    layout: Layout,
    options: Options,
    question: &'p Question,
    /// The open findings, by their ids.
    open: HashMap<String, Open>,
    /// How many rules are skipped and packs inactive. A table only counts those of the first look.
    unsaid: Option<(usize, usize)>,
}

struct Open {
    /// How a symptom names it.
    title: String,
    /// One that has passed the filters is followed to its end.
    is_shown: bool,
}

impl<'p> Printer<'p> {
    pub(super) fn new(layout: Layout, options: Options, question: &'p Question) -> Self {
        Self {
            layout,
            options,
            question,
            open: HashMap::new(),
            unsaid: (layout == Layout::Table).then_some((0, 0)),
        }
    }

    /// Prints until the user interrupts it, or the reader of the output leaves.
    pub(super) async fn print(mut self, mut events: Events) -> Result<(), Error> {
        let mut interrupted = std::pin::pin!(tokio::signal::ctrl_c());
        while !output::is_closed() {
            let event = tokio::select! {
                event = events.next() => event,
                _ = &mut interrupted => None,
            };
            match &event {
                Some(Event::Opened(finding)) => self.finding("opened", finding)?,
                Some(Event::Changed(finding)) => self.finding("changed", finding)?,
                Some(Event::Resolved(finding)) => self.finding("resolved", finding)?,
                Some(other) => self.remark(other),
                None => break,
            }
        }
        Ok(())
    }

    fn finding(&mut self, event: &'static str, finding: &Finding) -> Result<(), Error> {
        let was_shown = self.open.remove(finding.id()).is_some_and(|it| it.is_shown);
        let is_shown = was_shown || self.question.admits(finding);
        if finding.ended().is_none() {
            let title = format!("{}: {}", place(&[finding], None), finding.reason());
            self.open
                .insert(finding.id().to_owned(), Open { title, is_shown });
        }
        let line = Line { event, finding };
        match self.layout {
            _ if !is_shown => Ok(()),
            Layout::Json => output::json_line(&line),
            Layout::Yaml => output::yaml_stream(&[line]),
            _ => output::write(|out| self.table(out, &line)),
        }
    }

    fn table(&self, out: &mut dyn Write, Line { event, finding }: &Line<'_>) -> io::Result<()> {
        let (severity, place) = (finding.severity(), place(&[finding], None));
        let (style, remarks) = match finding.ended() {
            Some(Ending::Cleared) => (GREEN, vec!["cleared"]),
            Some(Ending::ObjectGone) => (DIM, vec!["the object is gone"]),
            Some(Ending::RuleGone) => (DIM, vec!["the rule is gone"]),
            Some(Ending::Yielded) => (DIM, vec!["another rule has taken over"]),
            Some(Ending::Silenced) => (DIM, vec!["silenced"]),
            Some(_) => (DIM, vec!["out of scope"]),
            None => (
                style(severity),
                finding.diagnoses().iter().map(|it| it.cause()).collect(),
            ),
        };
        let (place, reason) = (printable(&place), finding.reason());
        write!(
            out,
            "{style}{event:<8}  {severity:<8}{style:#}  {place}  {reason}"
        )?;
        if !remarks.is_empty() {
            write!(out, " ({})", remarks.join(", "))?;
        }
        writeln!(out)?;

        let mut sections = Vec::new();
        for id in finding.symptom_of() {
            let title = self.open.get(id).map_or(id, |it| &it.title);
            sections.push(Section::text("follows", title));
        }
        if self.options.is_wide && finding.ended().is_none() {
            sections.extend(page::details(finding, &self.options));
        } else if *event == "opened" && sections.is_empty() {
            sections.extend(page::guidance(finding));
        }
        Table::new(out).details(&sections)
    }

    /// What is not a finding goes to standard error, so that each line of JSON is one.
    fn remark(&mut self, event: &Event) {
        let aside = |label: &str, subject: &str, why: &str| {
            output::remark(format_args!(
                "{DIM}{label:<10}{DIM:#}{subject}: {}",
                printable(why)
            ));
        };
        match (event, &mut self.unsaid) {
            (Event::Failed(failure), _) => {
                output::remark(format_args!("{RED}error{RED:#}     {failure}"))
            }
            (Event::Skipped(_), Some((rules, _))) => *rules += 1,
            (Event::Inactive(_), Some((_, packs))) => *packs += 1,
            (Event::Skipped(it), None) => aside("skipped", it.rule(), it.why()),
            (Event::Inactive(it), None) => aside("inactive", it.pack(), it.why()),
            (Event::Synced, unsaid) => {
                let open = self.open.values().filter(|it| it.is_shown).count();
                let mut text = output::count(open, "open finding");
                if let Some((rules, packs)) = unsaid.take()
                    && rules + packs > 0
                {
                    let (rules, packs) =
                        (output::count(rules, "rule"), output::count(packs, "pack"));
                    text = format!("{text}, {rules} skipped, {packs} inactive (see -o wide)");
                }
                output::remark(format_args!("{DIM}watching{DIM:#}  {text}"));
            }
            _ => {}
        }
    }
}
