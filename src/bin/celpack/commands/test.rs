//! `celpack test`.

use std::io::{self, Write};
use std::path::PathBuf;

use celpack::internal::{TestReport, junit, printable, run_tests};
use celpack::source::read_directory;
use celpack::trust::Verified;
use celpack::{Error, ErrorKind};

use crate::Status;
use crate::output::{self, GREEN, RED};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The packs' directories
    #[arg(value_name = "DIR", default_value = ".")]
    directories: Vec<PathBuf>,

    /// How to print the results
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,

    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Junit,
}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        let read = |directory| Verified::dangerously_unsigned(read_directory(directory)?);
        let packs: Vec<_> = self
            .directories
            .iter()
            .map(read)
            .collect::<Result<_, _>>()?;
        let reports: Vec<_> = packs
            .iter()
            .map(|pack| run_tests(pack, &packs))
            .collect::<Result<_, _>>()?;

        if let Some(path) = &self.junit {
            std::fs::write(path, junit(&reports)).map_err(|error| {
                Error::new(
                    ErrorKind::Invalid,
                    format!("cannot write {}: {error}", path.display()),
                )
            })?;
        }
        output::write(|out| match self.output {
            Format::Text => reports.iter().try_for_each(|report| print(out, report)),
            Format::Junit => out.write_all(junit(&reports).as_bytes()),
        })?;
        let mut cases = reports.iter().flat_map(TestReport::cases);
        Ok(match cases.all(|case| case.failures.is_empty()) {
            true => Status::Clean,
            false => Status::Failed,
        })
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
