//! How `scan` takes files.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use celpack::query::Reader;
use celpack::scan::{Input, Scan};
use celpack::{Error, Report, internal};

use crate::invalid;

#[derive(clap::Args)]
pub(crate) struct InputArgs {
    /// Files, directories or archives of objects, or `-` for standard input
    #[arg(value_name = "FILE|DIR|-")]
    inputs: Vec<PathBuf>,

    /// The files hold the whole cluster, so what they lack does not exist
    #[arg(long, conflicts_with = "cluster")]
    complete: bool,

    /// Answer `logs` queries from DIR/NAMESPACE/POD/CONTAINER[.previous].log
    #[arg(long, value_name = "DIR", conflicts_with = "cluster")]
    logs: Option<PathBuf>,
}

impl InputArgs {
    pub(crate) async fn run(&self, scan: Scan<'_>, reader: &impl Reader) -> Result<Report, Error> {
        let mut scan = internal::leaking(scan);
        if self.complete {
            scan = scan.complete();
        }
        if let Some(directory) = &self.logs {
            scan = scan.with_logs(directory);
        }
        scan.run(self.inputs()?, reader).await
    }

    fn inputs(&self) -> Result<Vec<Input>, Error> {
        if !self.inputs.is_empty() {
            return Ok(self.inputs.iter().map(|path| input(path)).collect());
        }
        if io::stdin().is_terminal() {
            let error = invalid("there is nothing to scan");
            return Err(error.with_hint(
                "name a file or a directory, pipe kubectl's output in, or pass --cluster",
            ));
        }
        Ok(vec![input(Path::new("-"))])
    }
}

/// What is at `path` or, for `-`, on standard input.
pub(crate) fn input(path: &Path) -> Input {
    if path.as_os_str() == "-" {
        Input::reader(name_of(path), io::stdin())
    } else {
        Input::path(path)
    }
}

/// What errors call the [`input`] at `path`.
pub(crate) fn name_of(path: &Path) -> String {
    if path.as_os_str() == "-" {
        "standard input".to_owned()
    } else {
        path.display().to_string()
    }
}
