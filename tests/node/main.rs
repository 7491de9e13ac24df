//! celpack beside a real kubelet, containerd and scheduler. `.ci/node` runs these tests.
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

#[allow(dead_code, reason = "the supervisor's own tests use the rest")]
#[path = "../operator/site.rs"]
mod site;

mod chart;
mod delivery;
mod faults;
mod harness;
mod images;
mod memory;
mod workloads;
