//! `celpack lint`.

use std::io::{self, Write};
use std::path::PathBuf;

use celpack::Error;
use celpack::author::Review;
use celpack::internal::{self, lint_directory, printable, read_crds};

use crate::args::cluster::ConnectionArgs;
use crate::output::{DIM, Format, GREEN, RED, YELLOW};
use crate::{Status, output};

#[derive(clap::Args)]
#[command(mut_group("ConnectionArgs", |flags| flags.requires("cluster")))]
pub(crate) struct Args {
    /// The pack's directory
    #[arg(value_name = "DIR", default_value = ".")]
    directory: PathBuf,
    /// Take schemas from the CRDs in this file or directory; repeatable
    #[arg(long, value_name = "FILE|DIR")]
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
        let mut schemas = read_crds(&self.crds)?;
        if self.cluster {
            let cluster = self.connection.connect().await?;
            internal::add_schemas(&cluster, &mut schemas).await?;
        }
        let review = lint_directory(&self.directory, &schemas)?;
        self.output.print(&review, |out| print(out, &review))?;
        Ok(Status::clean_if(review.passed()))
    }
}

fn print(out: &mut dyn Write, review: &Review) -> io::Result<()> {
    // Errors come last, where a terminal leaves them in view.
    for warning in review.warnings() {
        writeln!(out, "{YELLOW}warning:{YELLOW:#} {warning:#}\n")?;
    }
    for error in review.errors() {
        writeln!(out, "{RED}error:{RED:#} {error:#}\n")?;
    }
    for kind in review.unchecked() {
        let kind = printable(kind);
        writeln!(
            out,
            "{DIM}note: the fields of {kind} were not checked; put its CRD in crds/, or pass --crds{DIM:#}"
        )?;
    }

    let counts = [
        (review.errors().len(), "error"),
        (review.warnings().len(), "warning"),
    ];
    let counts: Vec<_> = (counts.into_iter().filter(|(count, _)| *count > 0))
        .map(|(count, noun)| output::count(count, noun))
        .collect();
    match (review.passed(), counts.join(", ")) {
        (true, counts) if counts.is_empty() => writeln!(out, "{GREEN}ok{GREEN:#}"),
        (true, counts) => writeln!(out, "{GREEN}ok{GREEN:#}, with {counts}"),
        (false, counts) => writeln!(out, "{RED}failed{RED:#} with {counts}"),
    }
}
