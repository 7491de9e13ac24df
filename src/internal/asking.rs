//! The flags of `scan` that narrow a report, or compare it with an earlier one.

use std::path::Path;

pub use crate::engine::report::baseline::{Baseline, Gone, Novelty};
pub use crate::engine::select::{LabelSelector, Narrowed, Question, Target};

use crate::Error;
use crate::base::{disk, encoding};
use crate::engine::catalog::Catalog;
use crate::engine::report::{Problem, Report};
use crate::runtime::cluster::api::Cluster;

/// A catalog whose reports `question` can narrow.
pub fn asking(catalog: &Catalog, question: &Question) -> Result<Catalog, Error> {
    catalog.asking(question)
}

/// The target under the cluster's own name for its kind, and whether that kind has namespaces.
pub async fn resolve_target(cluster: &Cluster, target: Target) -> Result<(Target, bool), Error> {
    let discovery = cluster.discover().await?;
    let mut kinds = discovery.kinds();
    let found =
        kinds.find(|it| target.is_of(&it.resource, it.short_names.iter().chain([&it.plural])));
    let Some(kind) = found else {
        return Err(Error::invalid(format!(
            "the cluster does not serve the kind of {target}"
        )));
    };
    Ok((target.of_kind(&kind.resource), kind.is_namespaced))
}

/// Reads what an earlier `scan -o json` printed.
pub fn read_baseline(path: &Path) -> Result<Baseline, Error> {
    const MAX_BYTES: u64 = 512 << 20;

    let name = path.display().to_string();
    let text = encoding::decode(&name, &disk::read_file_or_pipe(path, MAX_BYTES)?)?;
    serde_json::from_str(&text).map_err(|error| {
        let why = crate::base::redact::redact(&error.to_string()).to_string();
        Error::invalid(format!("{name} is not a report: {why}"))
            .with_hint("a baseline is what `celpack scan -o json` prints")
    })
}

/// How a problem compares with the baseline, if there is one.
pub fn novelty(problem: &Problem) -> Option<Novelty> {
    problem.baseline
}

/// The problems of the baseline that are no more.
pub fn gone(report: &Report) -> &[Gone] {
    &report.gone
}

/// The problems that the pending findings would make, with positions among those.
pub fn pending_problems(report: &Report) -> Vec<Problem> {
    report.pending_problems()
}
