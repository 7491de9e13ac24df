//! A pack as an OCI image: its manifest, its one layer and the signatures attached to it.

pub(crate) mod archive;
mod attachments;
mod build;
mod image;
pub(crate) mod layout;
pub(super) mod manifest;

pub(super) use attachments::{Candidate, Found, Listing, MAX_ATTACHMENTS, Search, Tags};
pub(crate) use image::{Artifact, Image};

use crate::Error;
use crate::supply::files::Digest;

/// Somewhere that images are kept. It is not trusted: the caller checks each digest.
pub(crate) trait Store {
    /// What a message should call the store.
    fn name(&self) -> String;

    /// At most [`manifest::MAX_MANIFEST_BYTES`] of the manifest with this digest.
    async fn manifest(&self, digest: Digest) -> Result<Vec<u8>, Error>;

    /// At most `size` bytes of the blob with this digest.
    async fn blob(&self, digest: Digest, size: u64) -> Result<Vec<u8>, Error>;
}

/// Bytes that are known to have their digest.
#[derive(Clone, Debug)]
pub(crate) struct Blob {
    pub(super) digest: Digest,
    pub(super) bytes: Vec<u8>,
}

impl Blob {
    pub(super) fn new(bytes: Vec<u8>) -> Self {
        let digest = Digest::of(&bytes);
        Self { digest, bytes }
    }

    fn checked(bytes: Vec<u8>, expected: Digest) -> Result<Self, Error> {
        match Self::new(bytes) {
            blob if blob.digest == expected => Ok(blob),
            Self { digest, .. } => Err(Error::untrusted(format!(
                "digest mismatch: asked for {expected}, and got bytes with digest {digest}"
            ))),
        }
    }

    async fn manifest(store: &impl Store, digest: Digest) -> Result<Self, Error> {
        Self::checked(store.manifest(digest).await?, digest)
    }

    async fn described(
        store: &impl Store,
        descriptor: &manifest::Descriptor,
        limit: u64,
    ) -> Result<Self, Error> {
        let digest = descriptor.digest.parse()?;
        if descriptor.size > limit {
            let why = crate::base::disk::too_large(limit);
            return Err(Error::invalid(format!("cannot fetch {digest}: {why}")));
        }
        Self::checked(store.blob(digest, descriptor.size).await?, digest)
    }
}
