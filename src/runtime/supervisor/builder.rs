//! Chooses the parts of a supervisor.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use tokio::sync::watch;

use super::approvals::Desk;
use super::events::Publisher;
use super::lease::Election;
use super::reports::Reporter;
use super::storage::{ConfigMaps, Nowhere};
use super::term::{Acting, Hooks, Parts};
use super::{Approvals, Findings, Storage, Supervisor};
use crate::Error;
use crate::engine::query::Reader;
use crate::load::config::{Config, Handle};
use crate::runtime::cluster::api::Cluster;
use crate::runtime::cluster::executor::Record;
use crate::runtime::cluster::http::namespace_path;
use crate::runtime::cluster::watch::{Event, Events, Memory};
#[cfg(feature = "prometheus")]
use crate::runtime::prometheus::PrometheusBuilder;

const RELOAD_INTERVAL: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_secs(30);

/// The parts of a [`Supervisor`]. Each has a default, and can be left out or replaced.
#[must_use = "it does nothing until it is built"]
pub struct Builder<R = ()> {
    reader: R,
    options: Options,
}

pub(super) enum Packs {
    Own(Box<Config>),
    Followed(Handle),
}

struct Options {
    cluster: Cluster,
    packs: Packs,
    actor: Option<Client>,
    namespace: String,
    scope: Option<String>,
    identity: Option<String>,
    storage: Option<Arc<dyn Storage>>,
    approvals: Option<Box<dyn Approvals>>,
    hooks: Hooks,
    longest_retry: Option<Duration>,
    has_events: bool,
    has_reports: bool,
    has_lease: bool,
    stops_when_deposed: bool,
}

impl Builder {
    pub(super) fn new(client: Client, packs: Packs) -> Self {
        let options = Options {
            namespace: client.default_namespace().to_owned(),
            cluster: Cluster::new(client),
            packs,
            actor: None,
            scope: None,
            identity: None,
            storage: None,
            approvals: None,
            hooks: Hooks::default(),
            longest_retry: Some(LONGEST_RETRY),
            has_events: true,
            has_reports: true,
            has_lease: true,
            stops_when_deposed: false,
        };
        Self {
            reader: (),
            options,
        }
    }
}

impl<R: Reader + Clone + Send + 'static> Builder<R> {
    /// Applies plans through `actor`, which the admission policy must bind. Without one, the
    /// supervisor only reports.
    pub fn acting_as(mut self, actor: Client) -> Self {
        self.options.actor = Some(actor);
        self
    }

    /// Keeps the state, the approvals and the Lease in this namespace, and not in the client's own.
    pub fn in_namespace(mut self, name: impl Into<String>) -> Self {
        self.options.namespace = name.into();
        self
    }

    /// Looks at the objects of this namespace only.
    pub fn watching_only(mut self, namespace: impl Into<String>) -> Self {
        self.options.scope = Some(namespace.into());
        self
    }

    /// Names this replica in the Lease and in Events. No two running processes may share a name.
    ///
    /// One that restarts under its name gets its Lease back at once. The default is `$POD_NAME`,
    /// and without that a random name.
    pub fn with_identity(mut self, name: impl Into<String>) -> Self {
        self.options.identity = Some(name.into());
        self
    }

    /// Adds a reader for what the cluster cannot answer. It is asked before the config's Prometheus.
    pub fn with_reader<Other: Reader>(self, reader: Other) -> Builder<Other> {
        let options = self.options;
        Builder { reader, options }
    }

    /// Replaces the watcher with the one that `start` starts, from the given packs and memory.
    pub fn with_watcher(
        mut self,
        start: impl Fn(Handle, Memory) -> Events + Send + Sync + 'static,
    ) -> Self {
        self.options.hooks.watcher = Some(Box::new(start));
        self
    }

    /// Sets the longest wait before a plan is tried again after a refusal that may pass, such as a
    /// cool-down. The default is 30 seconds. With `None`, a plan is tried again only once it has
    /// been approved, or the config or a pack has changed.
    pub fn with_retry(mut self, longest: Option<Duration>) -> Self {
        self.options.longest_retry = longest.map(|it| it.min(Duration::from_hours(24)));
        self
    }

    /// Keeps the state in `storage`, and not in ConfigMaps.
    pub fn with_storage(mut self, storage: impl Storage + 'static) -> Self {
        self.options.storage = Some(Arc::new(storage));
        self
    }

    /// Stores nothing. A restart then forgets running checks, and what the brakes have counted.
    pub fn without_storage(self) -> Self {
        self.with_storage(Nowhere)
    }

    /// Takes approvals from `approvals`, and not from `celpack approve`. With `()`, there are none.
    pub fn with_approvals(mut self, approvals: impl Approvals + 'static) -> Self {
        self.options.approvals = Some(Box::new(approvals));
        self
    }

    /// Publishes no Kubernetes Events.
    pub fn without_events(mut self) -> Self {
        self.options.has_events = false;
        self
    }

    /// Keeps no PolicyReports, even where their CRDs are installed.
    pub fn without_policy_reports(mut self) -> Self {
        self.options.has_reports = false;
        self
    }

    /// Calls `listener` on the leader with each of the watcher's events. It must not block.
    ///
    /// A new leader tells each finding that is still open once more, as changed.
    pub fn on_event(mut self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.options.hooks.on_event = Some(Box::new(listener));
        self
    }

    /// Calls `listener` with each of the executor's records. It must not block.
    pub fn on_record(mut self, listener: impl Fn(&Record) + Send + Sync + 'static) -> Self {
        self.options.hooks.on_record = Some(Box::new(listener));
        self
    }

    /// Leads from the start, for an application that has elected this replica by itself.
    pub fn without_lease(mut self) -> Self {
        self.options.has_lease = false;
        self
    }

    /// Makes a lost Lease an error of [`Supervisor::run`]. By default it goes back to standing by.
    pub fn stopping_when_deposed(mut self) -> Self {
        self.options.stops_when_deposed = true;
        self
    }

    /// Loads the packs. One that fails is left out, and is tried again. The cluster is not asked yet.
    ///
    /// # Errors
    ///
    /// If a namespace's name or the config's `prometheus` is invalid, or no catalog can be made.
    pub async fn build(self) -> Result<Supervisor<R>, Error> {
        let Self { reader, options } = self;
        let (client, namespace) = (options.cluster.client(), &options.namespace);
        for name in options.scope.iter().chain([namespace]) {
            namespace_path(name)?;
        }
        let (handle, reloader) = match options.packs {
            Packs::Followed(handle) => (handle, None),
            Packs::Own(config) => {
                let (handle, reloader) = config.follow(RELOAD_INTERVAL).await?;
                (handle, Some(reloader))
            }
        };
        #[cfg(feature = "prometheus")]
        let prometheus = match handle.snapshot().config().prometheus() {
            Some(configured) => Some(PrometheusBuilder::from(configured).build()?),
            None => None,
        };
        #[cfg(not(feature = "prometheus"))]
        let prometheus = None;

        let identity = options.identity.unwrap_or_else(default_identity);
        let desk = || Desk::new(client, namespace).following(handle.clone());
        let config_maps = || ConfigMaps::new(client, namespace, &identity);
        let reporter = || Reporter::new(client, namespace, options.scope.clone());
        let parts = Parts {
            reader: (reader, prometheus),
            acting: options.actor.map(|client| Acting {
                client,
                approvals: options.approvals.unwrap_or_else(|| Box::new(desk())),
                longest_retry: options.longest_retry,
            }),
            storage: options.storage.unwrap_or_else(|| Arc::new(config_maps())),
            publisher: options
                .has_events
                .then(|| Publisher::new(client, &identity)),
            reporter: options.has_reports.then(reporter),
            election: (options.has_lease).then(|| Election::new(client, namespace, &identity)),
            stops_when_deposed: options.stops_when_deposed,
            hooks: options.hooks,
            scope: options.scope,
            cluster: options.cluster.clone(),
            handle,
            sight: watch::Sender::new(Arc::default()),
            queue: watch::Sender::default(),
            policy_lapse: watch::Sender::default(),
        };
        Ok(Supervisor {
            parts,
            findings: Findings::new(),
            _reloader: reloader,
        })
    }
}

/// Not the host's name, which two Pods on the host's network would share.
fn default_identity() -> String {
    let pod = std::env::var("POD_NAME").ok().filter(|it| !it.is_empty());
    pod.unwrap_or_else(|| format!("celpack-{:016x}", fastrand::u64(..)))
}

impl<R> fmt::Debug for Builder<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("namespace", &self.options.namespace)
            .finish_non_exhaustive()
    }
}
