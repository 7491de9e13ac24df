//! Signed packs of CEL rules and bounded actions for Kubernetes operators.

// In import order: a module uses only those above it.
mod error;

mod quantity;

mod time;

mod yaml;

pub mod redact;

pub mod object;

pub mod schema;

pub mod cel;

pub mod files;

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

pub use error::{Error, ErrorKind, Location, printable};

/// Writes a report, or any other value, as one YAML document.
///
/// Text stays text for every reader: kubectl reads YAML 1.1, in which a bare `n` or `on` is not.
///
/// # Errors
///
/// If the value cannot be serialised.
pub fn to_yaml(value: &impl serde::Serialize) -> Result<String, Error> {
    yaml::to_string(value)
}
