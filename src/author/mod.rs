//! Lints and tests a program's compiled-in packs, from `cargo test`.
//!
//! ```
//! let packs = celpack::include_packs!("$CARGO_MANIFEST_DIR/testdata/demo");
//! let review = celpack::author::review(&packs);
//! assert!(review.passed(), "{:#?}", review.errors());
//! ```
//!
//! The `celpack` command has the rest of an author's tools.

// This wing may import `base`, `language`, `supply`, `engine`, `load` and `runtime`.

pub(crate) mod lint;
#[cfg(feature = "cli")]
pub(crate) mod publish;
mod review;
pub(crate) mod scaffold;
pub(crate) mod schemas;
pub(crate) mod test;

pub use review::Review;

use crate::Error;
use crate::language::schema::Schemas;
use crate::supply::files::Files;
use crate::supply::source::Builtins;
use crate::supply::trust::Verified;

/// Lints each of `packs` and runs its tests, as `celpack push` does before it publishes one.
///
/// Kinds are looked up among the built-in ones and in each pack's `crds/`.
pub fn review(packs: &Builtins) -> Review {
    let mut review = Review::default();
    let mut all = Vec::new();
    for name in packs.names() {
        match packs.files(name) {
            Ok(files) => all.push(files),
            Err(error) => review.error(error),
        }
    }
    if packs.names().next().is_none() {
        let error = Error::invalid("there is no pack to review");
        review.error(error.with_hint("give `include_packs!` the directory above the packs"));
    }

    let unsigned = |files: &Files| Verified::dangerously_unsigned(files.clone()).ok();
    let others = Vec::from_iter(all.iter().filter_map(unsigned));
    for files in &all {
        review.merge(lint_and_test(files, &others));
    }
    review
}

/// Lint's verdict and, if that has no error, the failed tests.
fn lint_and_test(files: &Files, others: &[Verified]) -> Review {
    let mut review = lint::lint(files, &Schemas::new());
    if review.passed() {
        let pack = Verified::dangerously_unsigned(files.clone());
        match pack.and_then(|pack| test::run_tests(&pack, others)) {
            Ok(report) => report.add_to(&mut review),
            Err(error) => review.error(error),
        }
    }
    review
}
