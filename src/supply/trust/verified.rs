//! The only input of the compiler.

use std::sync::Arc;

use crate::Error;
use crate::supply::files::{Digest, Files};
use crate::supply::pack::manifest::Manifest;

/// A pack that may be compiled. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Verified {
    pub(super) files: Files,
    pub(super) manifest: Arc<Manifest>,
    pub(super) digest: Digest,
    pub(super) manifest_digest: Option<Digest>,
    pub(super) signers: Arc<[String]>,
}

impl Verified {
    /// Admits files with **no signature and no `pack.sum`**.
    ///
    /// This is for an author's own directory and for packs compiled into the program. Never pass
    /// it files that somebody else could have written.
    ///
    /// ```
    /// use celpack::{source::read_directory, trust::Verified};
    ///
    /// let pack = Verified::dangerously_unsigned(read_directory("testdata/demo/acme-queue")?)?;
    /// assert_eq!(pack.manifest().name(), "acme-queue");
    /// assert!(pack.signers().is_empty());
    /// # Ok::<(), celpack::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `pack.yaml` is missing or wrong.
    pub fn dangerously_unsigned(files: Files) -> Result<Self, Error> {
        Ok(Self {
            manifest: Arc::new(Manifest::read(&files)?),
            digest: files.content_digest(),
            manifest_digest: None,
            signers: Arc::default(),
            files,
        })
    }

    /// The pack's files.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// What the pack says of itself.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The content digest, which is the same from every source.
    pub fn content_digest(&self) -> Digest {
        self.digest
    }

    /// The digest of the OCI manifest, for a pack from a registry or a layout.
    pub fn manifest_digest(&self) -> Option<Digest> {
        self.manifest_digest
    }

    /// The admin's names for the signers that vouch for the pack. Empty if it came in unsigned.
    pub fn signers(&self) -> &[String] {
        &self.signers
    }
}
