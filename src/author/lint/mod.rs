//! Finds a pack's mistakes without running it.

mod declared;
mod disk;
mod documents;
mod kinds;
mod queries;
mod scope;
mod tally;

pub use disk::{lint_directory, read_crds};

use super::Review;
use crate::engine::catalog::{Pack, PackOptions};
use crate::language::schema::Schemas;
use crate::supply::files::Files;
use crate::supply::pack::Documents;
use crate::supply::trust::Verified;
use kinds::Kinds;

/// Reports all that would refuse the pack at load, and checks the types in every expression.
///
/// Kinds are looked up in `schemas`, and then among the pack's own CRDs.
pub(super) fn lint(files: &Files, schemas: &Schemas) -> Review {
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

    let mut known = crate::supply::pack::schemas(files);
    // A load parses only the CRDs that it needs.
    errors.extend(known.added().filter_map(Result::err));
    known.extend(schemas);

    let mut review = Review::of(errors);
    let kinds = Kinds::look_up(&documents, &known, &mut review);
    let manifest = verified.as_ref().ok().map(Verified::manifest);
    for covered in manifest.iter().flat_map(|manifest| &manifest.covers) {
        kinds::check_spelling(&known, (&covered.api_version, &covered.kind), &mut review);
    }
    documents::check(manifest, &documents, &kinds, &mut review);
    review.sorted()
}
