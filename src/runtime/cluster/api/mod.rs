//! Reads a live cluster through its API server. Nothing here writes.

mod changes;
mod discovery;
mod gaps;
mod list;
mod logs;
mod page;
pub(crate) mod progress;
mod scan;
mod schemas;
mod session;
mod subjects;

use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use tokio::sync::{Mutex, Semaphore};
use tokio::time::Instant;

pub(crate) use changes::{Change, End};
pub(crate) use discovery::{Discovery, Kind};
pub(crate) use gaps::Gaps;
pub(crate) use list::{Listing, MAX_KEPT_BYTES};
pub use scan::Scan;
pub(crate) use subjects::Subject;

use super::http::{Call, Reply, SERVER, namespace_path};
use crate::Error;
use crate::base::retry::{DEFAULT_TIMEOUT, Retry};
use crate::engine::query::{Answer, LogsRequest, ObjectsRequest, Reader};
use crate::language::object::Object;

/// As kubectl asks for.
const DEFAULT_PAGE_SIZE: u32 = 500;

/// How long a query trusts a discovery that found its kind. For a missing kind it always asks again.
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(30);

/// A cluster, as a [`Reader`] of objects and logs, and as something to [scan](Self::scan).
///
/// Cloning is cheap.
#[derive(Clone)]
pub struct Cluster {
    client: kube::Client,
    page_size: u32,
    api_server: Arc<Retry>,
    /// Kept apart, so that dead nodes do not make the API server look dead.
    kubelets: Arc<Retry>,
    log_turns: Arc<Semaphore>,
    discovered: Arc<Mutex<Option<Discovered>>>,
}

struct Discovered {
    begun: Instant,
    discovery: Arc<Discovery>,
}

impl Cluster {
    /// Reads through `client`. No request is made yet.
    pub fn new(client: kube::Client) -> Self {
        Self {
            client,
            page_size: DEFAULT_PAGE_SIZE,
            api_server: Arc::new(Retry::new(SERVER, DEFAULT_TIMEOUT)),
            kubelets: Arc::new(Retry::new(logs::SERVER, DEFAULT_TIMEOUT)),
            log_turns: Arc::new(Semaphore::new(logs::CONCURRENCY)),
            discovered: Arc::default(),
        }
    }

    /// Sets the time for one request with its retries. The default is 30 seconds.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self {
            api_server: Arc::new(Retry::new(SERVER, timeout)),
            kubelets: Arc::new(Retry::new(logs::SERVER, timeout)),
            ..self
        }
    }

    /// Sets how many objects one request asks for. The default is 500.
    #[must_use]
    pub fn with_page_size(self, objects: NonZeroU32) -> Self {
        let page_size = objects.get();
        Self { page_size, ..self }
    }

    /// The client that it reads through.
    pub fn client(&self) -> &kube::Client {
        &self.client
    }

    /// A misspelt namespace would otherwise look healthy. One passes if the account may not ask.
    pub(crate) async fn check_namespace(&self, name: &str) -> Result<(), Error> {
        match self.read(Call::get(&namespace_path(name)?)).await {
            Ok(Reply::Refused(StatusCode::NOT_FOUND, _)) => Err(Error::invalid(format!(
                "the cluster has no namespace `{name}`"
            ))),
            _ => Ok(()),
        }
    }

    async fn read(&self, call: Call<'_>) -> Result<Reply, Error> {
        self.api_server.run(|| call.attempt(&self.client)).await
    }

    /// Asks what the cluster serves now.
    pub(crate) async fn discover(&self) -> Result<Arc<Discovery>, Error> {
        let now = Instant::now();
        self.discover_unless(|known| known.begun > now).await
    }

    async fn discover_unless(
        &self,
        will_do: impl Fn(&Discovered) -> bool,
    ) -> Result<Arc<Discovery>, Error> {
        let mut discovered = self.discovered.lock().await;
        if let Some(known) = discovered.as_ref().filter(|known| will_do(known)) {
            return Ok(Arc::clone(&known.discovery));
        }
        let begun = Instant::now();
        let discovery = Arc::new(Discovery::fetch(self).await?);
        *discovered = Some(Discovered {
            begun,
            discovery: Arc::clone(&discovery),
        });
        Ok(discovery)
    }
}

impl Reader for Cluster {
    async fn objects(&self, request: &ObjectsRequest) -> Answer<Vec<Object>> {
        let (resource, now) = (request.resource(), Instant::now());
        let will_do = |known: &Discovered| match known.discovery.find(resource) {
            Answer::Found(Some(_)) => known.begun.elapsed() < DISCOVERY_LIFETIME,
            _ => known.begun > now,
        };
        let discovery = match self.discover_unless(will_do).await {
            Ok(discovery) => discovery,
            Err(error) => return Answer::Failed(error),
        };
        let list = |kind| async move {
            let listing = self.list(kind, request.namespace(), request.projection());
            listing.await?.complete()
        };
        discovery.answer(resource, list).await
    }

    async fn logs(&self, request: &LogsRequest) -> Answer<String> {
        let log = self.log(request).await;
        log.map_err(|error| error.context("cannot read pods/log"))
            .into()
    }
}

impl From<kube::Client> for Cluster {
    fn from(client: kube::Client) -> Self {
        Self::new(client)
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").finish_non_exhaustive()
    }
}
