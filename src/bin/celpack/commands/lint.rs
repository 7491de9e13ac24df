//! `celpack lint`.

use std::io::{self, Write};
use std::path::PathBuf;

use celpack::author::lint::{self, Report};
use celpack::source::read_directory;
use celpack::{Error, printable};

use crate::args::cluster::ConnectionArgs;
use crate::output::{DIM, Format, GREEN, RED, YELLOW};
use crate::{Status, output};

#[derive(clap::Args)]
#[command(mut_group("ConnectionArgs", |flags| flags.requires("cluster")))]
pub(crate) struct Args {
    /// The pack
    #[arg(value_name = "DIR", default_value = ".")]
    directory: PathBuf,
    /// Take schemas from the CRDs in this directory or file; may be repeated
    #[arg(long, value_name = "DIR")]
    crds: Vec<PathBuf>,
    /// Take schemas from the cluster's API server
    #[arg(long)]
    cluster: bool,
    /// How to print the problems
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
    #[command(flatten)]
    connection: ConnectionArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let mut schemas = lint::read_crds(&self.crds)?;
        if self.cluster {
            let cluster = self.connection.connect().await?;
            cluster.add_schemas(&mut schemas).await?;
        }
        let report = match read_directory(&self.directory) {
            Ok(files) => lint::check(&files, &schemas),
            // The directory is there, so the fault is the pack's: a link, or too many files.
            Err(error) if self.directory.is_dir() => Report::from_iter([error]),
            Err(error) => return Err(error),
        };

        self.output.print(&report, |out| print(out, &report))?;
        Ok(if report.passed() {
            Status::Clean
        } else {
            Status::Failed
        })
    }
}

fn print(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    // Errors come last, where a terminal leaves them in view.
    for warning in report.warnings() {
        writeln!(out, "{YELLOW}warning:{YELLOW:#} {warning:#}\n")?;
    }
    for error in report.errors() {
        writeln!(out, "{RED}error:{RED:#} {error:#}\n")?;
    }
    for kind in report.unchecked() {
        let kind = printable(kind);
        writeln!(
            out,
            "{DIM}note: the fields of {kind} were not checked; put its CRD in crds/, or pass --crds{DIM:#}"
        )?;
    }

    let counts = [
        (report.errors().len(), "error"),
        (report.warnings().len(), "warning"),
    ];
    let counts: Vec<_> = (counts.into_iter().filter(|(count, _)| *count > 0))
        .map(|(count, noun)| output::count(count, noun))
        .collect();
    match (report.passed(), counts.join(", ")) {
        (true, counts) if counts.is_empty() => writeln!(out, "{GREEN}ok{GREEN:#}"),
        (true, counts) => writeln!(out, "{GREEN}ok{GREEN:#}, with {counts}"),
        (false, counts) => writeln!(out, "{RED}failed{RED:#} with {counts}"),
    }
}
