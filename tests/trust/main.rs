//! Signatures, registries, the cache and reloads.
#![cfg(all(feature = "cli", unix))]
#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::string_slice,
    clippy::unwrap_used,
    reason = "tests"
)]

#[path = "../support/mod.rs"]
mod support;

mod double;
mod site;

mod artifacts;
mod cache;
mod config;
mod cosign;
mod faults;
mod keyless;
mod logins;
mod publish;
mod pull;
mod redirects;
mod reload;
mod saved;
mod signatures;
