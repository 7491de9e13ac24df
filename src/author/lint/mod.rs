//! Finds a pack's mistakes without running it.

mod crds;
mod documents;
mod kinds;
mod report;
mod scope;
mod tally;

pub use crds::read_crds;
pub use report::Report;

use crate::catalog::{Pack, PackOptions};
use crate::files::Files;
use crate::pack::Documents;
use crate::schema::Schemas;
use crate::trust::Verified;
use kinds::Kinds;

/// Reports all that would refuse the pack at load, and checks the types in every expression.
///
/// Kinds are looked up in `schemas`, and then among the pack's own CRDs.
///
/// ```
/// use celpack::{author::lint, files::Files, schema::Schemas};
///
/// let manifest = "{apiVersion: celpack.dev/v1, kind: Pack, name: a, version: 1.0.0, description: A.}";
/// let rule = "{kind: Detection, name: a, resource: {apiVersion: v1, kind: Pod}, \
///             when: has(object.statuss), severity: info, reason: A, summary: A.}";
/// let files = Files::new("a", [("pack.yaml", manifest), ("rules.yaml", rule)])?;
///
/// let report = lint::check(&files, &Schemas::new());
/// assert_eq!(report.errors()[0].hint(), Some("did you mean `status`?"));
/// # Ok::<(), celpack::Error>(())
/// ```
pub fn check(files: &Files, schemas: &Schemas) -> Report {
    let mut errors = Vec::new();
    let documents = Documents::read(files, &mut errors);
    let verified = Verified::dangerously_unsigned(files.clone());
    match &verified {
        Ok(pack) => drop(Pack::compile_all(
            pack,
            &PackOptions::default(),
            schemas,
            &mut errors,
        )),
        Err(error) => errors.push(error.clone()),
    }

    let mut known = crate::pack::schemas(files);
    // A load parses only the CRDs that it needs.
    errors.extend(known.added().filter_map(Result::err));
    known.extend(schemas);

    let mut report = Report::from_iter(errors);
    let kinds = Kinds::look_up(&documents, &known, &mut report);
    let manifest = verified.as_ref().ok().map(Verified::manifest);
    documents::check(manifest, &documents, &kinds, &mut report);
    report.sorted()
}
