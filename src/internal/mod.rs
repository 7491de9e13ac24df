//! What only the `celpack` binary needs. It is no part of the API, and may change in any release.

mod asking;
mod methods;

pub use crate::author::lint::{lint_directory, read_crds};
pub use crate::author::publish::{Built, Draft, Release};
pub use crate::author::scaffold::scaffold;
pub use crate::author::schemas::SchemaFormat;
pub use crate::author::test::{Case, TestReport, junit, run_tests};
pub use crate::base::text::{first_few, printable, printable_json};
pub use crate::engine::catalog::summary::{Read, Summary};
pub use crate::engine::query::trace::Part;
pub use crate::engine::report::explanation::{Explanation, RuleResult};
pub use crate::engine::scope::Access;
pub use crate::load::config::values::ChartValues;
pub use crate::load::loader::images::pull::Pulled;
pub use crate::runtime::cluster::api::progress::Progress;
pub use crate::runtime::cluster::executor::enforcement::{Proof, is_installed, prove};
pub use crate::runtime::plugin::conformance::{Check, CheckResult, Suite};
pub use crate::runtime::supervisor::approvals::Desk;
pub use crate::runtime::supervisor::checkup::Checkup;
pub use crate::supply::source::reference::Reference;
pub use asking::*;
pub use methods::*;

/// One YAML document, which means the same to readers of YAML 1.1 and 1.2.
pub fn to_yaml(value: &impl serde::Serialize) -> Result<String, crate::Error> {
    crate::base::yaml::to_string(value)
}

/// Refuses text that cannot be the name of a namespace.
pub fn check_namespace_name(name: &str) -> Result<(), crate::Error> {
    crate::runtime::cluster::http::namespace_path(name).map(drop)
}
