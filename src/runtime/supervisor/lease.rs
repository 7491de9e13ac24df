//! Leader election by a Lease.
//!
//! A replica counts a lease's age on its own clock, from when it last saw it change, so clocks
//! need not agree.

use std::time::Duration;

use kube::Client;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::Error;
use crate::runtime::cluster::request::{self, Write};

/// The reference operator used the same name, so it and a supervisor never both lead.
pub(super) const NAME: &str = "celpack-operator";

/// How long the others wait for a silent leader.
const DURATION: Duration = Duration::from_secs(15);

/// How long a leader goes on without a renewal. It stops well before another may start.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);

const RETRY: Duration = Duration::from_secs(2);

pub(super) struct Election {
    client: Client,
    path: String,
    replica: String,
}

impl Election {
    pub(super) fn new(client: &Client, namespace: &str, replica: &str) -> Self {
        Self {
            client: client.clone(),
            path: format!("/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/{NAME}"),
            replica: replica.to_owned(),
        }
    }

    /// Waits for the lease, and gives the time from which it counts.
    pub(super) async fn win(&self) -> Instant {
        let (mut seen, mut seen_at) = (None, Instant::now());
        loop {
            let started = Instant::now();
            let claim = self.claim(|lease| {
                if seen.as_ref() != Some(lease) {
                    (seen, seen_at) = (Some(lease.clone()), Instant::now());
                }
                holder(lease).is_none() || self.holds(lease) || seen_at.elapsed() > DURATION
            });
            match timeout(RENEW_DEADLINE, claim).await {
                Ok(Ok(true)) => return started,
                Ok(Ok(false)) => {}
                Ok(Err(error)) => tracing::warn!(%error, "cannot claim the lease"),
                Err(_) => tracing::warn!("cannot claim the lease in time"),
            }
            sleep(RETRY).await;
        }
    }

    /// Renews the lease, and returns once it may be lost.
    pub(super) async fn hold(&self, mut since: Instant) {
        loop {
            let renew = async {
                sleep(RETRY).await;
                (Instant::now(), self.claim(|lease| self.holds(lease)).await)
            };
            match timeout_at(since + RENEW_DEADLINE, renew).await {
                Ok((started, Ok(true))) => since = started,
                Ok((_, Err(error))) => tracing::warn!(%error, "cannot renew the lease"),
                Ok((_, Ok(false))) | Err(_) => return,
            }
        }
    }

    /// Spares the next leader its wait. If this fails, the lease runs out anyway.
    pub(super) async fn resign(&self) {
        let release = async {
            match request::get(&self.client, &self.path).await? {
                Some(lease) if self.holds(&lease) => self.replace(&lease, json!({})).await,
                _ => Ok(()),
            }
        };
        let _ = timeout(RETRY, release).await;
    }

    async fn claim(&self, may: impl FnOnce(&Value) -> bool) -> Result<bool, Error> {
        let stored = request::get(&self.client, &self.path).await?;
        let lease = stored.unwrap_or_else(|| json!({"metadata": {"name": NAME}}));
        if !may(&lease) {
            return Ok(false);
        }
        let spec = json!({
            "holderIdentity": self.replica,
            "leaseDurationSeconds": DURATION.as_secs(),
            "renewTime": request::micro_time(),
        });
        self.replace(&lease, spec).await.map(|()| true)
    }

    /// Of two replicas that read the same version, or found none, the server lets only one write.
    async fn replace(&self, lease: &Value, spec: Value) -> Result<(), Error> {
        let lease = json!({"metadata": lease.get("metadata"), "spec": spec});
        let written = request::write(&self.client, Write::Replace, &self.path, &lease).await;
        written.map(drop)
    }

    fn holds(&self, lease: &Value) -> bool {
        holder(lease) == Some(&self.replica)
    }
}

fn holder(lease: &Value) -> Option<&str> {
    let holder = lease.pointer("/spec/holderIdentity")?.as_str();
    holder.filter(|name| !name.is_empty())
}
