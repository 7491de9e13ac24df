//! Checks a pack, and pushes it to a registry.

use std::path::Path;

use super::build::publishable;
use super::{lint, test};
use crate::Error;
use crate::config::Config;
use crate::files::SUM;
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
            let report = test::run(&pack, others)?;
            let failed = report.cases().iter().filter(|it| !it.failures().is_empty());
            // A test that fails stops a release, and one that was never written does not.
            let (gaps, tests): (Vec<_>, Vec<_>) =
                failed.partition(|it| it.name().starts_with("rule "));
            for case in tests {
                let failures = case.failures().iter().cloned();
                errors
                    .extend(failures.map(|it| it.context(format_args!("test `{}`", case.name()))));
            }
            warnings.extend(gaps.first().map(|first| {
                Error::invalid(format!("{} is not fully tested", first.name()))
                    .with_hint("`celpack test` lists all that is missing")
            }));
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

    /// The lint warnings, and whether some rule lacks tests.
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
