//! Checks a pack, and pushes it to a registry.

use super::Draft;
use crate::Error;
use crate::author::{Review, lint_and_test};
use crate::load::config::Config;
use crate::supply::files::SUM;
use crate::supply::source::Reference;
use crate::supply::source::oci::Artifact;
use crate::supply::source::registry::Access;
use crate::supply::trust::Verified;

/// A built pack that has been linted and tested. The files that were checked are those it pushes.
#[derive(Clone, Debug)]
pub struct Release {
    pack: Verified,
    review: Review,
}

impl Release {
    /// Lints the pack, and runs its tests with `others` at hand.
    ///
    /// # Errors
    ///
    /// If its `pack.sum` is out of date.
    pub fn check(draft: Draft, others: &[Verified]) -> Result<Self, Error> {
        let pack = draft.pack;
        pack.files().check_sum().map_err(|error| {
            Error::invalid(error.message())
                .context(format_args!("{SUM} is out of date"))
                .with_hint("run `celpack build`, and sign pack.sum again if it was signed")
        })?;

        let review = lint_and_test(pack.files(), others);
        Ok(Self { pack, review })
    }

    /// What lint and the tests found. Any error stops [`push`](Self::push).
    pub fn review(&self) -> &Review {
        &self.review
    }

    /// Pushes the pack, and gives its pinned reference. It needs a Tokio runtime.
    ///
    /// Without a tag in `reference`, the pack's version is the tag. `config` tells how to reach the
    /// registry. The same files always give the same digest.
    ///
    /// # Errors
    ///
    /// The review's first error, or why the registry did not take the pack.
    pub async fn push(&self, reference: &Reference, config: &Config) -> Result<Reference, Error> {
        if let Some(error) = self.review.errors().first() {
            return Err(error.clone());
        }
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
