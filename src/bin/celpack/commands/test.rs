//! `celpack test`.

use std::io::{self, Write};
use std::path::PathBuf;

use celpack::Error;
use celpack::internal::{TestReport, junit, printable, run_tests};
use serde_json::json;

use crate::args::catalog::read_unsigned;
use crate::output::{self, GREEN, RED};
use crate::{Status, invalid};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The packs' directories
    #[arg(value_name = "DIR", default_value = ".")]
    directories: Vec<PathBuf>,

    /// How to print the results
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,

    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people
    #[value(alias = "text")]
    Table,
    /// For programs
    Json,
    /// The same, as YAML
    Yaml,
    /// JUnit XML
    Junit,
}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        let packs = read_unsigned(&self.directories)?;
        let reports: Vec<_> = packs
            .iter()
            .map(|pack| run_tests(pack, &packs))
            .collect::<Result<_, _>>()?;

        for report in reports.iter().filter(|it| it.cases().next().is_none()) {
            output::warning(format_args!("the pack `{}` has no tests", report.pack()));
        }
        if let Some(path) = &self.junit {
            std::fs::write(path, junit(&reports))
                .map_err(|error| invalid(format!("cannot write {}: {error}", path.display())))?;
        }
        match self.output {
            Format::Table => output::write(|out| reports.iter().try_for_each(|it| print(out, it))),
            Format::Json => output::json(&json!({"packs": reports})),
            Format::Yaml => output::yaml(&json!({"packs": reports})),
            Format::Junit => output::line(junit(&reports).trim_end()),
        }?;
        let mut cases = reports.iter().flat_map(TestReport::cases);
        Ok(Status::clean_if(cases.all(|case| case.failures.is_empty())))
    }
}

fn print(out: &mut dyn Write, report: &TestReport) -> io::Result<()> {
    let mut failed = 0;
    for case in report.cases() {
        let name = printable(&case.name);
        if case.failures.is_empty() {
            writeln!(out, "{GREEN}ok{GREEN:#}    {name}")?;
            continue;
        }
        failed += 1;
        writeln!(out, "{RED}FAIL{RED:#}  {name}")?;
        for failure in &case.failures {
            format!("{failure:#}")
                .lines()
                .try_for_each(|line| writeln!(out, "      {line}"))?;
        }
    }
    let passed = report.cases().count() - failed;
    writeln!(out, "{}: {passed} passed, {failed} failed", report.pack())
}
