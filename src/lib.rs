//! Signed packs of CEL rules and bounded actions for Kubernetes operators.
//!
//! A [`Config`] names packs and the keys that may sign them. Loading it gives a [`Catalog`], which
//! turns objects into a [`Report`] of findings, their causes, and [plans](action::Plan) that would
//! mend them.
//!
//! ```
//! use celpack::config::Config;
//!
//! let catalog = Config::from_path("testdata/demo/celpack.yaml")?.load_blocking()?;
//! let queue = catalog.projection().object_from_slice(br#"{
//!     "apiVersion": "acme.example/v1", "kind": "Queue", "metadata": {"name": "orders"},
//!     "spec": {"consumers": 4}, "status": {"waiting": 48210, "busy": 4}
//! }"#)?;
//!
//! let report = catalog.detect(&queue, std::time::SystemTime::now());
//! assert_eq!(report.findings()[0].reason(), "Backlog");
//! assert_eq!(report.plans().next().unwrap().params()["consumers"], 6);
//! # Ok::<(), celpack::Error>(())
//! ```
//!
//! With the `kube` feature, the `supervisor` module watches a live cluster and applies plans, and
//! the `cluster` module has its parts.

// What only `internal` reaches is unused without it. A build with all features still finds dead code.
#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unreachable_pub, unused_imports)
)]

// The wings, in import order: each uses only those above it.
mod base;

mod language;

mod supply;

mod engine;

mod load;

mod runtime;

pub mod author;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internal;

#[cfg(fuzzing)]
#[doc(hidden)]
#[path = "internal/fuzzing.rs"]
pub mod fuzzing;

pub use base::error::{Error, ErrorKind, Location};
pub use base::redact;
pub(crate) use base::text::{printable, printable_json};
pub use engine::{action, catalog, check, policy, query, report, rule};
#[doc(no_inline)]
pub use engine::{catalog::Catalog, report::Report};
pub use language::{cel, object, schema};
pub use load::config;
#[doc(no_inline)]
pub use load::config::Config;
#[cfg(feature = "plugins")]
pub use runtime::plugin;
pub use runtime::scan;
#[cfg(feature = "kube")]
pub use runtime::supervisor;
pub use supply::{files, pack, source, trust};

/// Everything that talks to a live cluster or to its Prometheus.
#[cfg(any(feature = "kube", feature = "prometheus"))]
pub mod cluster {
    #[cfg(feature = "kube")]
    pub use crate::runtime::cluster::{api, delivery, executor, watch};
    #[cfg(feature = "prometheus")]
    pub use crate::runtime::prometheus;
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// Compiles the manual's examples.
#[cfg(all(doctest, feature = "kube"))]
#[doc = include_str!("../docs/embedding.md")]
struct Embedding;
