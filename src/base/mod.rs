//! What any program needs: errors, text, time, quantities, files, YAML, redaction and HTTP.
//!
//! It imports no other wing.

pub(crate) mod disk;
pub(crate) mod duration;
pub(crate) mod encoding;
pub(crate) mod error;
#[cfg(test)]
pub(crate) mod generated;
#[cfg(any(feature = "oci", feature = "prometheus"))]
pub(crate) mod https;
pub(crate) mod json;
pub(crate) mod quantity;
pub mod redact;
#[cfg(any(feature = "kube", feature = "oci", feature = "prometheus"))]
pub(crate) mod retry;
pub(crate) mod stored;
pub(crate) mod structural;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod yaml;

/// Makes a property test try the same `cases` inputs on every run.
#[cfg(test)]
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
