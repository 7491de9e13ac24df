//! The evaluator: against cel-go's results and the `cel` crate, under projection, at its limits,
//! and through `celpack eval`.
#![cfg(feature = "cli")]
#![allow(
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unwrap_used,
    reason = "tests"
)]

#[path = "../../benches/rules/hostile.rs"]
mod hostile;
#[path = "../../benches/rules/peer.rs"]
mod peer;
#[path = "../../benches/rules/suite.rs"]
mod suite;
#[path = "../support/mod.rs"]
mod support;

mod agreement;
mod bounded;
mod command;
mod generate;
mod projection;
mod variables;

use std::time::SystemTime;

const NOW: SystemTime = SystemTime::UNIX_EPOCH;

fn with_stack(mebibytes: usize, run: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(mebibytes << 20);
    thread.spawn(run).unwrap().join().unwrap();
}
