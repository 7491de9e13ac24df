//! Private methods of public types, as functions, so that they stay out of the API.

use serde_json::Value;

use super::{Explanation, Progress, Pulled, Reference, Summary};
use crate::Error;
use crate::engine::action::Action;
use crate::engine::catalog::{Catalog, Pack};
use crate::engine::query::Reader;
use crate::engine::report::Report;
use crate::language::schema::Schemas;
use crate::load::config::Config;
use crate::runtime::cluster::api::{self, Cluster};
use crate::runtime::scan::{Input, Scan};
use crate::runtime::supervisor::Supervisor;

/// The actions that packs declare and the admin has not granted.
pub fn ungranted_actions(catalog: &Catalog) -> impl Iterator<Item = &Action> {
    catalog.ungranted_actions()
}

/// Each field that an action may set, and the bounds in words.
pub fn limits_in_words(action: &Action) -> impl Iterator<Item = (String, String)> {
    action.limits()
}

/// All that `pack` can read in this catalog.
pub fn summary(catalog: &Catalog, pack: &Pack) -> Summary {
    catalog.summary(pack)
}

/// A catalog whose reports have [`explanations`] of `rule`.
pub fn explaining(catalog: &Catalog, rule: &str) -> Result<Catalog, Error> {
    catalog.explaining(rule)
}

/// A catalog that also counts each rule's time, findings and bytes.
pub fn profiled(catalog: Catalog) -> Catalog {
    catalog.profiled()
}

/// How the explained rule came out on each object.
pub fn explanations(report: &Report) -> &[Explanation] {
    report.explanations()
}

/// `config` with the signers, packs and registries of `more`.
pub fn extended(config: Config, more: &Config) -> Config {
    config.extended(more)
}

/// `config` with the built-in packs, but for those whose names are `taken`.
pub fn and_builtins(config: Config, taken: &[&str]) -> Config {
    config.and_builtins(taken)
}

/// Fetches and verifies one image without compiling it.
pub async fn pull(
    config: &Config,
    reference: &Reference,
    wants_every_signature: bool,
) -> Result<Pulled, Error> {
    config.pull(reference, wants_every_signature).await
}

/// Every document in full, with each list replaced by its items. Nothing is masked.
pub fn read_values(input: Input) -> Result<Vec<Value>, Error> {
    input.values()
}

/// A scan that never frees its objects, for a process that is about to exit.
pub fn leaking(scan: Scan<'_>) -> Scan<'_> {
    scan.leaking()
}

/// A scan that calls `observer` after each page.
pub fn with_progress<'s>(
    scan: api::Scan<'s>,
    observer: impl Fn(Progress) + Send + Sync + 's,
) -> api::Scan<'s> {
    scan.with_progress(observer)
}

/// Adds the schema of every kind that the cluster serves.
pub async fn add_schemas(cluster: &Cluster, schemas: &mut Schemas) -> Result<(), Error> {
    cluster.add_schemas(schemas).await
}

/// A probe that says why not every pack has yet looked at every object.
pub fn readiness<R: Reader + Clone + Send + 'static>(
    supervisor: &Supervisor<R>,
) -> impl Fn() -> Result<(), String> + Send + Sync + use<R> {
    supervisor.readiness()
}
