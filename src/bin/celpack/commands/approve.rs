//! `celpack approve`.

use celpack::Error;

use crate::Status;
use crate::args::desk::DeskArgs;
use crate::output::{self, Format};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The plan, as `celpack plans` names it
    id: String,
    /// The form of the output
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    desk: DeskArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let desk = self.desk.connect().await?;
        let approved = desk.approve(&self.id).await?;
        (self.output).print(&approved, |out| super::plans::print(out, &approved))?;
        if let Err(error) = desk.prove_policy().await {
            output::warning(format_args!(
                "{error}, so the supervisor will discard this, unless `execution.allowUnenforced` is set"
            ));
        }
        Ok(Status::Clean)
    }
}
