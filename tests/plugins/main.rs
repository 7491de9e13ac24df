//! The plugin host and `celpack plugin check`, against Python plugins, ClickHouse and Kubernetes.
#![cfg(feature = "cli")]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    reason = "tests"
)]

#[path = "../support/mod.rs"]
mod support;

mod backup;
mod clickhouse;
mod conformance;
mod discovery;
mod findings;
mod generated;
mod harness;
mod hooks;
mod operations;
mod settings;
