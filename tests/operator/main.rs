//! Embedding: `celpack run` and the example on a real control plane, and the library's telemetry.
#![cfg(all(feature = "cli", unix))]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    reason = "tests"
)]

#[path = "../support/cache_operator.rs"]
mod cache_operator;
#[path = "../support/mod.rs"]
mod support;

mod approval;
mod brakes;
mod chart;
mod example;
mod leftovers;
mod lifecycle;
mod parts;
mod reports;
mod schemas;
mod site;
mod telemetry;
mod text;
mod widgets;
