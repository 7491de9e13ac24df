//! `celpack verify`.

use std::io::{self, Write};

use celpack::Error;
use celpack::config::{PackStatus, Snapshot};
use celpack::internal::printable;
use celpack::trust::Verified;
use serde_json::json;

use crate::Status;
use crate::args::catalog::CatalogArgs;
use crate::output::{self, BOLD, DIM, Format, GREEN, YELLOW};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How to print the outcome
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
    #[command(flatten)]
    catalog: CatalogArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let snapshot = self.catalog.config()?.load_each().await?;
        let entry = |error: &Error| json!({"message": error.to_string()});
        let errors = Vec::from_iter(snapshot.config_errors().iter().map(entry));
        let report = json!({"packs": snapshot.packs(), "errors": errors});
        self.output
            .print(&report, |out| write_packs(out, &snapshot))?;
        let of_packs = snapshot.packs().iter().filter_map(PackStatus::error);
        snapshot
            .config_errors()
            .iter()
            .chain(of_packs)
            .for_each(output::error);
        Ok(snapshot
            .check()
            .map_or_else(|error| Status::from(&error), |()| Status::Clean))
    }
}

fn write_packs(out: &mut dyn Write, snapshot: &Snapshot) -> io::Result<()> {
    if snapshot.packs().is_empty() {
        writeln!(out, "The config lists no packs.")?;
    }
    for status in snapshot.packs() {
        if let Some(pack) = status.active() {
            write_pack(out, status.source(), pack)?;
        }
    }
    Ok(())
}

pub(super) fn write_pack(out: &mut dyn Write, source: &str, pack: &Verified) -> io::Result<()> {
    let (name, version) = (pack.manifest().name(), pack.manifest().version());
    writeln!(out, "{BOLD}{name} {version}{BOLD:#}")?;
    writeln!(out, "  {DIM}source{DIM:#}     {}", printable(source))?;
    writeln!(out, "  {DIM}content{DIM:#}    {}", pack.content_digest())?;
    let (style, signers) = match pack.signers() {
        [] => (YELLOW, "nobody: this source needs no signature".to_owned()),
        names => (GREEN, names.join(", ")),
    };
    writeln!(
        out,
        "  {DIM}signed by{DIM:#}  {style}{}{style:#}",
        printable(&signers)
    )
}
