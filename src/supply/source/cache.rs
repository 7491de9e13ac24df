//! Pulled images, kept as they were served.
//!
//! Each has an OCI layout to itself, whose files appear in one step each. So writers need no lock,
//! and one that is killed leaves only a temporary file. Nothing in the cache is believed: an entry
//! is verified as a registry's answer is.
//!
//! Versions of celpack may share a cache, so entries of another shape must get other names.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::oci::{Image, layout};
use crate::Error;
use crate::base::disk;
use crate::supply::files::Digest;

/// The age at which a temporary file can no longer be a live writer's.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// The place in a cache of one image.
pub(crate) struct Entry {
    root: PathBuf,
    digest: Digest,
}

impl Entry {
    pub(crate) fn new(cache: &Path, digest: Digest) -> Self {
        let root = cache.join(format!("sha256-{}", digest.hex()));
        Self { root, digest }
    }

    /// `None` if the image was never stored whole.
    pub(crate) fn read(&self) -> Option<Result<Image, Error>> {
        let is_stored = self.root.join(layout::INDEX_FILE).exists();
        is_stored.then(|| layout::read(&self.root, self.digest))
    }

    pub(crate) fn write(&self, image: &Image) -> Result<(), Error> {
        for directory in layout::directories(&self.root) {
            disk::remove_temporaries(&directory, ABANDONED_AFTER);
        }
        layout::write(&self.root, image, "pack")
    }
}
