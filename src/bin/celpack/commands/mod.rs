//! One module for each command.

mod apply;
mod approve;
mod build;
mod completions;
mod eval;
mod inspect;
mod lint;
mod new;
mod plan;
mod plans;
mod plugin;
mod policy;
mod pull;
mod push;
mod rbac;
mod run;
mod scan;
mod schema;
mod test;
mod verify;

use celpack::Error;

use crate::Status;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Detect and diagnose problems in files or a live cluster
    Scan(scan::Args),
    /// Load every pack, and print its digests and signer
    Verify(verify::Args),
    /// Show all that each pack may read and change
    Inspect(inspect::Args),
    /// Evaluate one CEL expression, and print its value unredacted
    Eval(eval::Args),
    /// Print the patch that an action would make, or why it is refused
    Plan(plan::Args),
    /// Apply a granted action to the cluster
    Apply(apply::Args),
    /// Watch a cluster, report what is wrong, and apply the granted plans
    Run(run::Args),
    /// List the plans that wait for approval
    Plans(plans::Args),
    /// Approve a waiting plan
    Approve(approve::Args),
    /// Print the admission policies that enforce the granted actions
    Policy(policy::Args),
    /// Print the least-privilege roles for the packs
    Rbac(rbac::Args),
    /// Start a pack
    New(new::Args),
    /// Check a pack's documents and the types in its rules
    Lint(lint::Args),
    /// Run a pack's tests
    Test(test::Args),
    /// Write a pack's pack.sum
    Build(build::Args),
    /// Publish a pack to a registry
    Push(push::Args),
    /// Fetch and verify a pack
    Pull(pull::Args),
    /// Work with gRPC plugins
    Plugin(plugin::Args),
    /// Print the JSON Schema of a pack, the config or the report
    Schema(schema::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        match self {
            Self::Scan(args) => args.run().await,
            Self::Verify(args) => args.run().await,
            Self::Inspect(args) => args.run().await,
            Self::Eval(args) => args.run(),
            Self::Plan(args) => args.run().await,
            Self::Apply(args) => args.run().await,
            Self::Run(args) => args.run().await,
            Self::Plans(args) => args.run().await,
            Self::Approve(args) => args.run().await,
            Self::Policy(args) => args.run().await,
            Self::Rbac(args) => args.run().await,
            Self::New(args) => args.run(),
            Self::Lint(args) => args.run().await,
            Self::Test(args) => args.run(),
            Self::Build(args) => args.run(),
            Self::Push(args) => args.run().await,
            Self::Pull(args) => args.run().await,
            Self::Plugin(args) => args.run().await,
            Self::Schema(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}
