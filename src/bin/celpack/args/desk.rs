//! The supervisor that `plans` and `approve` are about.

use celpack::Error;
use celpack::internal::Desk;

use super::cluster::ConnectionArgs;

#[derive(clap::Args)]
pub(crate) struct DeskArgs {
    /// The namespace that `celpack run` keeps its state in [default: the context's]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    #[command(flatten)]
    connection: ConnectionArgs,
}

impl DeskArgs {
    pub(crate) async fn connect(&self) -> Result<Desk, Error> {
        let cluster = self.connection.connect().await?;
        let (client, namespace) = (cluster.client(), self.namespace.as_deref());
        Ok(Desk::new(
            client,
            namespace.unwrap_or(client.default_namespace()),
        ))
    }
}
