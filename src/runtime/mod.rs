//! All that reads or changes the world: dumps, the API server, Prometheus and plugins, and the
//! supervisor that drives them.
//!
//! It may import `base`, `language`, `supply`, `engine` and `load`.

#[cfg(feature = "kube")]
pub(crate) mod cluster;
#[cfg(feature = "plugins")]
pub mod plugin;
#[cfg(feature = "prometheus")]
pub mod prometheus;
pub mod scan;
#[cfg(feature = "kube")]
pub mod supervisor;
