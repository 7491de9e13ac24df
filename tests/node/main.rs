//! celpack beside a real kubelet, containerd and scheduler. `.ci/node` runs these tests.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    reason = "tests"
)]

#[path = "../support/mod.rs"]
mod support;

mod harness;
mod images;
mod volume;
