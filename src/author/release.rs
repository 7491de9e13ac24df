//! Checks a pack, and pushes it to a registry.

use std::path::Path;

use super::build::publishable;
use super::{lint, test};
use crate::Error;
use crate::config::Config;
use crate::files::SUM;
use crate::pack::Documents;
use crate::schema::Schemas;
use crate::source::Reference;
use crate::source::oci::Artifact;
use crate::source::registry::Access;
use crate::trust::Verified;

/// A built pack that has been linted and tested. The files that were checked are those it pushes.
#[derive(Clone, Debug)]
pub struct Release {
    pack: Verified,
    errors: Vec<Error>,
    warnings: Vec<Error>,
}

impl Release {
    /// Reads the pack in `directory`, lints it, and runs its tests with `others` at hand.
    ///
    /// # Errors
    ///
    /// If the directory is not a pack, holds a private key, or has an outdated `pack.sum`.
    pub fn check(directory: impl AsRef<Path>, others: &[Verified]) -> Result<Self, Error> {
        let pack = publishable(directory.as_ref())?;
        pack.files().check_sum().map_err(|error| {
            Error::invalid(error.message())
                .context(format_args!("{SUM} is out of date"))
                .with_hint("run `celpack build`, and sign pack.sum again if it was signed")
        })?;

        let lint = lint::check(pack.files(), &Schemas::new());
        let (mut errors, mut warnings) = (lint.errors().to_vec(), lint.warnings().to_vec());
        if lint.passed() {
            let has_tests = !Documents::read(pack.files(), &mut Vec::new())
                .tests
                .is_empty();
            for case in test::run(&pack, others)?.cases() {
                // A pack with no Test is not held to testing each rule, but is to its own examples.
                if has_tests || !case.name().starts_with("rule ") {
                    let failures = case.failures().iter().cloned();
                    errors.extend(
                        failures.map(|it| it.context(format_args!("test `{}`", case.name()))),
                    );
                }
            }
            if !has_tests {
                warnings.push(Error::invalid("the pack has no tests"));
            }
        }
        Ok(Self {
            pack,
            errors,
            warnings,
        })
    }

    /// The lint errors, or else the failed tests. Any of them stops [`push`](Self::push).
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// The lint warnings, and whether the pack has no tests.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// Pushes the pack, and gives its pinned reference. It needs a Tokio runtime.
    ///
    /// Without a tag in `reference`, the pack's version is the tag. `config` tells how to reach the
    /// registry. The same files always give the same digest.
    ///
    /// # Errors
    ///
    /// The first of [`errors`](Self::errors), or why the registry did not take the pack.
    pub async fn push(&self, reference: &Reference, config: &Config) -> Result<Reference, Error> {
        self.errors.first().cloned().map_or(Ok(()), Err)?;
        let manifest = self.pack.manifest();
        let image = Artifact::build(self.pack.files(), manifest.name(), manifest.version())?;
        let (digest, mut pinned) = (image.digest(), reference.clone());
        if let Some(asked) = pinned.digest.replace(digest).filter(|it| *it != digest) {
            return Err(Error::invalid(format!(
                "the image is {digest}, and not {asked}"
            )));
        }

        // A tag cannot hold the plus of a version.
        let tag = (pinned.tag.take()).unwrap_or_else(|| manifest.version().replace('+', "_"));
        let pushed = async {
            config
                .session(reference, Access::Push)?
                .push(&image, &tag)
                .await
        };
        match pushed.await {
            Ok(()) => Ok(pinned),
            Err(error) => Err(error.context(format_args!("cannot push {reference}"))),
        }
    }
}
