//! Signed packs of CEL rules and bounded actions for Kubernetes operators.
//!
//! A [`Config`](config::Config) names packs and the keys that may sign them. Loading it gives a
//! [`Catalog`](catalog::Catalog), which turns objects into a [`Report`](report::Report) of
//! findings, their causes, and [plans](action::Plan) that would mend them.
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
//! With the `kube` feature, the `cluster` module watches a live cluster and applies plans.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

// In import order: a module uses only those above it.
#[cfg_attr(
    not(feature = "cli"),
    expect(unreachable_pub, reason = "for `internal`")
)]
mod text;

mod error;

mod quantity;

mod stored;

mod time;

mod yaml;

pub mod redact;

pub mod object;

pub mod schema;

pub mod cel;

pub mod files;

#[cfg(any(feature = "oci", feature = "prometheus"))]
mod https;

pub mod source;

pub mod pack;

pub mod trust;

pub mod query;

pub mod check;

pub mod action;

pub mod report;

pub mod rule;

pub mod catalog;

pub mod policy;

pub mod config;

pub mod scan;

#[cfg(any(feature = "kube", feature = "prometheus"))]
pub mod cluster;

#[cfg(feature = "plugins")]
pub mod plugin;

pub mod author;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internal;

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;

pub use error::{Error, ErrorKind, Location};
pub(crate) use text::{printable, printable_json};

/// Compiles the manual's examples.
#[cfg(all(doctest, feature = "kube"))]
#[doc = include_str!("../docs/embedding.md")]
struct Embedding;
