//! Scans of a live cluster and its Prometheus.
//!
//! The real servers are used wherever they can show a behaviour, and a mock for their other faults.
#![cfg(feature = "cli")]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "tests"
)]

#[path = "../support/mod.rs"]
mod support;

mod api_faults;
mod harness;
mod incidents;
mod kubeconfig;
mod live;
mod logs;
mod metrics;
mod metrics_faults;
mod mock;
mod prometheus;
mod stored;
mod watch_faults;
