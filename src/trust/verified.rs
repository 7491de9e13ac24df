//! The only input of the compiler.

use std::sync::Arc;

use crate::Error;
use crate::files::{Digest, Files};
use crate::pack::manifest::Manifest;

/// A pack that may be compiled. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Verified {
    pub(super) files: Files,
    pub(super) manifest: Arc<Manifest>,
    pub(super) digest: Digest,
    pub(super) image_digest: Option<Digest>,
    pub(super) signers: Arc<[String]>,
}

impl Verified {
    /// Admits files with **no signature and no `pack.sum`**.
    ///
    /// This is for an author's own directory and for packs compiled into the program. Never pass
    /// it files that somebody else could have written.
    ///
    /// # Errors
    ///
    /// If `pack.yaml` is missing or wrong.
    pub fn dangerously_unsigned(files: Files) -> Result<Self, Error> {
        Ok(Self {
            manifest: Arc::new(Manifest::read(&files)?),
            digest: files.content_digest(),
            image_digest: None,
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
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The digest of the OCI manifest, for a pack from a registry or a layout.
    pub fn image_digest(&self) -> Option<Digest> {
        self.image_digest
    }

    /// The admin's names for the signers that vouch for the pack. Empty if it came in unsigned.
    pub fn signers(&self) -> &[String] {
        &self.signers
    }
}
