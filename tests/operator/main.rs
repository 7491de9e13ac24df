//! Embedding: the reference operator on a real control plane, and the library's spans and metrics.
#![cfg(all(feature = "cli", unix))]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    reason = "tests"
)]

#[path = "../support/mod.rs"]
mod support;

mod lifecycle;
mod site;
mod telemetry;
mod text;
