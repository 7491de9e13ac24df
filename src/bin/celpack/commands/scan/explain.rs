//! Prints what `--explain` shows.

use std::io::{self, Write};

use celpack::internal::{self, Part, RuleResult, printable};
use celpack::report::Report;

use super::page::{self, Options};
use super::table::Table;
use crate::output::{BLUE, BOLD, GREEN, RED, YELLOW};

pub(super) fn print(
    out: &mut dyn Write,
    rule: &str,
    report: &Report,
    options: &Options,
) -> io::Result<()> {
    for explanation in internal::explanations(report) {
        let style = match explanation.verdict() {
            RuleResult::Fired | RuleResult::Failed => RED,
            RuleResult::Quiet => GREEN,
            _ => YELLOW,
        };
        write!(out, "{BOLD}{}{BOLD:#}", explanation.object())?;
        if let Some(key) = explanation.key() {
            write!(out, " [{}]", printable(key))?;
        }
        writeln!(
            out,
            ": {} {style}{}{style:#}",
            explanation.rule(),
            explanation.verdict()
        )?;
        print_part(out, explanation.condition(), 1)?;
        writeln!(out)?;
    }
    if internal::explanations(report).is_empty() {
        let why = "a detection needs an object of its kind, and a diagnosis a finding to explain";
        writeln!(out, "{} looked at nothing: {why}.\n", printable(rule))?;
    }
    Table::new(out).footer(&page::gaps(report, options), &page::totals(report))
}

fn print_part(out: &mut dyn Write, part: &Part, depth: usize) -> io::Result<()> {
    write!(
        out,
        "{}{}  ",
        "  ".repeat(depth),
        printable(part.expression())
    )?;
    match part.value() {
        Ok(value) => writeln!(out, "{BLUE}=> {}{BLUE:#}", printable(&value.to_string()))?,
        Err(why) => writeln!(out, "{RED}=> {}{RED:#}", printable(why))?,
    }
    part.parts()
        .iter()
        .try_for_each(|inner| print_part(out, inner, depth + 1))
}
