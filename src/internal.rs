//! What only the `celpack` binary needs. It is no part of the API, and may change in any release.

pub use crate::author::build::{Built, build};
pub use crate::author::lint::{lint_directory, read_crds};
pub use crate::author::release::Release;
pub use crate::author::scaffold::scaffold;
pub use crate::author::schemas::SchemaFormat;
pub use crate::author::test::{Case, TestReport, junit, run_tests};
pub use crate::catalog::summary::{Read, Summary};
pub use crate::cluster::api::progress::Progress;
pub use crate::config::pull::Pulled;
pub use crate::plugin::conformance::{Check, Outcome, Suite};
pub use crate::query::trace::Part;
pub use crate::query::world::Access;
pub use crate::report::explanation::{Explanation, Verdict};
pub use crate::source::reference::Reference;
pub use crate::text::{printable, printable_json};

/// One YAML document, which means the same to readers of YAML 1.1 and 1.2.
pub fn to_yaml(value: &impl serde::Serialize) -> Result<String, crate::Error> {
    crate::yaml::to_string(value)
}

/// Refuses text that cannot be the name of a namespace.
pub fn check_namespace_name(name: &str) -> Result<(), crate::Error> {
    crate::cluster::http::namespace_path(name).map(drop)
}
