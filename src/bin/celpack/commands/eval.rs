//! `celpack eval`.

use std::path::PathBuf;

use celpack::Error;
use celpack::cel::Expression;

use crate::args::object;
use crate::args::time::TimeArgs;
use crate::{Status, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A YAML or JSON file with one Kubernetes object, to be the variable `object`
    #[arg(long, value_name = "FILE|-")]
    object: Option<PathBuf>,

    #[command(flatten)]
    time: TimeArgs,

    /// The CEL expression
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,
}

impl Args {
    pub(crate) fn run(self) -> Result<Status, Error> {
        let object = self.object.as_deref().map(object::read).transpose()?;
        let now = self.time.now();
        let result = Expression::compile(&self.expression)
            .and_then(|expression| expression.evaluate(object.as_ref(), now));
        match result {
            Ok(value) => output::json(&value).map(|()| Status::Clean),
            Err(error) => {
                output::error(&error);
                Ok(Status::Failed)
            }
        }
    }
}
