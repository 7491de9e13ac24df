//! kubectl's flags for choosing a cluster.

use std::env;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use celpack::Error;
use celpack::cluster::api::Cluster;
use celpack::policy::ServiceAccount;
use celpack::redact::redact;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};

use crate::invalid;

/// Which cluster.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct ConnectionArgs {
    /// The kubeconfig [default: $KUBECONFIG, ~/.kube/config, or the Pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The time for one read with its retries [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    request_timeout: Option<Duration>,
}

/// Which cluster, and how much of it.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct ClusterArgs {
    #[command(flatten)]
    connection: ConnectionArgs,
    /// Only this namespace [default on a cluster: the context's]
    #[arg(short, long, value_name = "NAME")]
    pub(crate) namespace: Option<String>,
    /// Every namespace, and the objects that are in none
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Objects in each page of a list [default: 500]
    #[arg(long, value_name = "N")]
    chunk_size: Option<NonZeroU32>,
}

impl ClusterArgs {
    /// The flags that take another command to the same cluster.
    pub(crate) fn flags(&self) -> impl Iterator<Item = (&'static str, String)> {
        let ConnectionArgs {
            kubeconfig,
            context,
            ..
        } = &self.connection;
        let kubeconfig = kubeconfig
            .iter()
            .map(|it| ("--kubeconfig", it.display().to_string()));
        kubeconfig.chain(context.iter().map(|it| ("--context", it.clone())))
    }

    /// The cluster, and the namespace that is meant. `None` means all.
    pub(crate) async fn connect(&self) -> Result<(Cluster, Option<String>), Error> {
        let mut cluster = self.connection.connect().await?;
        if let Some(size) = self.chunk_size {
            cluster = cluster.with_page_size(size);
        }
        let default = cluster.client().default_namespace();
        let namespace = self.namespace.as_deref().unwrap_or(default);
        let namespace = (!self.all_namespaces).then(|| namespace.to_owned());
        Ok((cluster, namespace))
    }
}

impl ConnectionArgs {
    /// Reads the kubeconfig. No request is made yet.
    pub(crate) async fn connect(&self) -> Result<Cluster, Error> {
        self.connect_with(self.config().await?)
    }

    /// A client that acts as `account`. No request is made yet.
    pub(crate) async fn impersonate(&self, account: &ServiceAccount) -> Result<Client, Error> {
        let mut config = self.config().await?;
        config.auth_info.impersonate = Some(account.username());
        config.auth_info.impersonate_groups = None;
        Ok(self.connect_with(config)?.client().clone())
    }

    fn connect_with(&self, mut config: Config) -> Result<Cluster, Error> {
        // `Cluster` retries, and names the status if it gives up. kube's would hide it for minutes.
        config.default_retry = false;
        // kube would not send it, but would write it to the log.
        if (config.cluster_url.authority()).is_some_and(|it| it.as_str().contains('@')) {
            let error = invalid("the cluster's URL holds a user name or a password");
            return Err(error.with_hint("put the credentials under the kubeconfig's `users`"));
        }
        if config.default_namespace.is_empty() {
            config.default_namespace = "default".to_owned();
        }
        let cluster = Cluster::new(Client::try_from(config).map_err(unusable)?);
        Ok(match self.request_timeout {
            Some(timeout) => cluster.with_timeout(timeout),
            None => cluster,
        })
    }

    /// Unlike kube's `infer`, a broken kubeconfig is an error, and not a reason to try elsewhere.
    async fn config(&self) -> Result<Config, Error> {
        let paths = self.paths();
        if paths.is_empty() && self.context.is_none() {
            return Config::incluster().map_err(|_| {
                invalid("there is no kubeconfig, and this is not a Pod with a service account")
                    .with_hint("pass --kubeconfig, or set KUBECONFIG")
            });
        }
        let mut merged = Kubeconfig::default();
        for path in &paths {
            let next = Kubeconfig::read_from(path).and_then(|next| merged.merge(next));
            merged = next.map_err(|error| unreadable(path, &error))?;
        }
        let contexts: Vec<_> = merged.contexts.iter().map(|it| it.name.clone()).collect();
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..KubeConfigOptions::default()
        };
        let config = Config::from_custom_kubeconfig(merged, &options).await;
        config.map_err(|error| {
            let message = match error {
                KubeconfigError::LoadContext(name) => format!("there is no context `{name}`"),
                KubeconfigError::CurrentContextNotSet => "there is no current context".to_owned(),
                error => return invalid(redact(&error.to_string())),
            };
            invalid(message).with_hint(if contexts.is_empty() {
                "no kubeconfig has any".to_owned()
            } else {
                format!("--context is one of {}", contexts.join(", "))
            })
        })
    }

    /// As kubectl does, passes over the missing files of `KUBECONFIG`, unless all are missing.
    fn paths(&self) -> Vec<PathBuf> {
        if let Some(path) = &self.kubeconfig {
            return vec![path.clone()];
        }
        let list = env::var_os("KUBECONFIG").unwrap_or_default();
        let listed = env::split_paths(&list).filter(|path| !path.as_os_str().is_empty());
        let (found, missing): (Vec<_>, Vec<_>) = listed.partition(|path| path.exists());
        match (&found[..], &missing[..]) {
            ([], []) => {
                let usual = env::home_dir().map(|home| home.join(".kube/config"));
                usual.into_iter().filter(|path| path.exists()).collect()
            }
            ([], _) => missing,
            _ => found,
        }
    }
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().map(Duration::from_secs).ok();
    let duration = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    let timeout = seconds.or_else(duration).filter(|it| !it.is_zero());
    timeout.ok_or("expected a time above zero, such as 10s or 2m")
}

/// The parser's message quotes the file, tokens and all.
fn unreadable(path: &Path, error: &KubeconfigError) -> Error {
    let why = match error {
        KubeconfigError::ReadConfig(cause, _) => cause.to_string(),
        KubeconfigError::Parse(cause) => match cause.location() {
            Some(at) => format!("line {} is malformed", at.line()),
            None => "it is malformed".to_owned(),
        },
        error => error.to_string(),
    };
    invalid(format!(
        "cannot read the kubeconfig {}: {why}",
        path.display()
    ))
}

/// kube's messages quote all that a credential plugin printed, and a proxy's password.
fn unusable(error: kube::Error) -> Error {
    match error {
        kube::Error::Auth(_) => invalid("cannot get the cluster's credentials")
            .with_hint("`kubectl version` may say why"),
        kube::Error::ProxyProtocolDisabled { .. }
        | kube::Error::ProxyProtocolUnsupported { .. } => {
            invalid("the cluster's proxy must be an http or https one")
        }
        error => invalid(redact(&error.to_string())).context("cannot use the kubeconfig"),
    }
}
