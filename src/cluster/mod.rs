//! Everything that talks to a live cluster or to its Prometheus.

#[cfg(feature = "kube")]
pub mod api;
#[cfg(feature = "kube")]
pub mod delivery;
#[cfg(feature = "kube")]
pub mod executor;
#[cfg(feature = "kube")]
pub(crate) mod http;
#[cfg(feature = "prometheus")]
pub mod prometheus;
mod retry;
#[cfg(feature = "kube")]
pub mod watch;
