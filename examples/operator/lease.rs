//! Leader election by a Lease.
//!
//! A replica counts a lease's age on its own clock, from when it last saw it change, so clocks
//! need not agree.

use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::Api;
use kube::api::PostParams;
use tokio::time::{Instant, sleep, timeout, timeout_at};

const NAME: &str = "celpack-operator";

/// How long the others wait for a silent leader.
const DURATION: Duration = Duration::from_secs(15);

/// How long a leader goes on without a renewal. It stops well before another may start.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);

const RETRY: Duration = Duration::from_secs(2);

pub(crate) struct Election {
    api: Api<Lease>,
    replica: String,
}

impl Election {
    /// No two running processes may share a `replica`. A restarted one gets its lease back at once.
    pub(crate) fn new(api: Api<Lease>, replica: &str) -> Self {
        let replica = replica.to_owned();
        Self { api, replica }
    }

    /// Waits for the lease, and gives the time from which it counts.
    pub(crate) async fn win(&self) -> Instant {
        let (mut seen, mut seen_at) = (None, Instant::now());
        loop {
            let started = Instant::now();
            let claim = self.claim(|lease| {
                if seen != lease.metadata.resource_version {
                    seen.clone_from(&lease.metadata.resource_version);
                    seen_at = Instant::now();
                }
                holder(lease).is_none() || self.holds(lease) || seen_at.elapsed() > DURATION
            });
            match timeout(RENEW_DEADLINE, claim).await {
                Ok(Ok(true)) => return started,
                Ok(Ok(false)) => {}
                Ok(Err(error)) => {
                    tracing::warn!(error = error.to_string(), "cannot claim the lease")
                }
                Err(error) => tracing::warn!(error = error.to_string(), "cannot claim the lease"),
            }
            sleep(RETRY).await;
        }
    }

    /// Renews the lease, and returns once it may be lost.
    pub(crate) async fn hold(&self, mut since: Instant) {
        loop {
            let renew = async {
                sleep(RETRY).await;
                (Instant::now(), self.claim(|lease| self.holds(lease)).await)
            };
            match timeout_at(since + RENEW_DEADLINE, renew).await {
                Ok((started, Ok(true))) => since = started,
                Ok((_, Err(error))) => {
                    tracing::warn!(error = error.to_string(), "cannot renew the lease")
                }
                Ok((_, Ok(false))) | Err(_) => return,
            }
        }
    }

    /// Spares the next leader its wait. If this fails, the lease runs out anyway.
    pub(crate) async fn resign(&self) {
        let release = async {
            let mut lease = self.api.get(NAME).await?;
            if self.holds(&lease) {
                lease.spec = None;
                self.replace(&lease).await?;
            }
            kube::Result::<()>::Ok(())
        };
        let _ = timeout(RETRY, release).await;
    }

    async fn claim(&self, may: impl FnOnce(&Lease) -> bool) -> kube::Result<bool> {
        let mut lease = self.api.get(NAME).await?;
        if !may(&lease) {
            return Ok(false);
        }
        let spec = lease.spec.get_or_insert_default();
        spec.holder_identity = Some(self.replica.clone());
        spec.lease_duration_seconds = DURATION.as_secs().try_into().ok();
        spec.renew_time = Some(MicroTime(Timestamp::now()));
        self.replace(&lease).await.map(|_| true)
    }

    /// Of two replicas that read the same version, the server lets only one write.
    async fn replace(&self, lease: &Lease) -> kube::Result<Lease> {
        self.api.replace(NAME, &PostParams::default(), lease).await
    }

    fn holds(&self, lease: &Lease) -> bool {
        holder(lease) == Some(&self.replica)
    }
}

fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref()
}
