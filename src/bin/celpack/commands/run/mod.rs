//! `celpack run`.

mod http;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;

use celpack::Error;
use celpack::config::Config;
use celpack::internal::{self, Checkup};
use celpack::policy::ServiceAccount;
use celpack::supervisor::Supervisor;
use metrics_exporter_prometheus::PrometheusBuilder;
use tokio::net::TcpListener;

use crate::args::cluster::ConnectionArgs;
use crate::args::prometheus::PrometheusArgs;
use crate::{Status, invalid, signal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The admin's config; edits take effect within seconds
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// Where to keep the state and the Lease; every namespace is watched
    #[arg(short, long, value_name = "NAME")]
    namespace: String,
    /// The account to impersonate for changes [default: only report]
    #[arg(long, value_name = "NS:NAME")]
    acting_account: Option<ServiceAccount>,
    /// Serve /healthz, /readyz and /metrics here, as on 127.0.0.1:8080; :8080 is every interface
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    listen: Option<SocketAddr>,
    /// This replica's name in the Lease and in Events [default: a random one]
    #[arg(long, value_name = "NAME", env = "POD_NAME")]
    identity: Option<String>,
    /// The uid of the Pod named --identity in --namespace; its Events then say what is amiss
    #[arg(long, value_name = "UID", env = "POD_UID")]
    pod_uid: Option<String>,
    /// Keep no PolicyReports, even where their CRDs are installed
    #[arg(long)]
    no_policy_reports: bool,
    #[command(flatten)]
    prometheus: PrometheusArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let shutdown = signal::interrupted()?;
        // Before the packs are loaded, since a rule's counters are registered then.
        let metrics = PrometheusBuilder::new().install_recorder();
        let metrics = metrics.map_err(|error| invalid(error.to_string()))?;
        let config = Config::from_path(&self.config)?;
        let listener = match self.listen {
            Some(address) => Some(listen(address).await?),
            None => None,
        };

        let (cluster, reader) = (
            self.connection.connect().await?,
            self.prometheus.connect(&config)?,
        );
        let mut builder = Supervisor::builder(cluster.client().clone(), config)
            .in_namespace(&self.namespace)
            .with_reader(reader)
            // Kubernetes starts it again, and counts that where an admin looks.
            .stopping_when_deposed();
        if let Some(account) = &self.acting_account {
            builder = builder.acting_as(self.connection.impersonate(account).await?);
        }
        if self.no_policy_reports {
            builder = builder.without_policy_reports();
        }
        let identity = self.identity.filter(|name| !name.is_empty());
        if let Some(name) = &identity {
            builder = builder.with_identity(name);
        }
        let supervisor = builder.build().await?;

        if let Some(listener) = listener {
            let readiness = internal::readiness(&supervisor);
            tokio::spawn(http::serve(listener, readiness, metrics));
        }
        let mut checkup = Checkup::new(&supervisor, self.namespace, self.acting_account);
        if let Some((name, uid)) = identity.zip(self.pod_uid) {
            checkup = checkup.on_pod(&name, &uid);
        }
        tokio::spawn(checkup.run());
        supervisor.run(shutdown).await.map(|()| Status::Clean)
    }
}

async fn listen(address: SocketAddr) -> Result<TcpListener, Error> {
    let failed = |error| invalid(format!("cannot listen on {address}: {error}"));
    // A Pod may have only IPv6, or none. Where there is any, `[::]` takes IPv4 too.
    let fallback = SocketAddr::from((Ipv4Addr::UNSPECIFIED, address.port()));
    let fallback = (address.ip() == Ipv6Addr::UNSPECIFIED).then_some(fallback);
    let choices = Vec::from_iter([address].into_iter().chain(fallback));
    let listener = TcpListener::bind(&choices[..]).await.map_err(failed)?;
    tracing::info!(address = %listener.local_addr().map_err(failed)?, "listening");
    Ok(listener)
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let address = match text.strip_prefix(':').map(str::parse) {
        Some(Ok(port)) => Ok((Ipv6Addr::UNSPECIFIED, port).into()),
        _ => text.parse(),
    };
    address.map_err(|_| "expected an IP address and a port, such as 127.0.0.1:8080 or :8080")
}
