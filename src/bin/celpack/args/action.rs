//! The action that `plan` and `apply` are about.

use serde_json::Value;

#[derive(clap::Args)]
pub(crate) struct ActionArgs {
    /// The action, such as workloads/restart
    #[arg(value_name = "PACK/ACTION")]
    pub(crate) id: String,
    /// The action's parameters
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = str::parse::<Value>)]
    pub(crate) params: Value,
}
