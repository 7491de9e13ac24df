//! What a source hands over to be verified.

use crate::Error;
use crate::supply::files::{Digest, Files};

/// A pack's files, and whatever signatures its source keeps beside them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Delivery {
    pub(crate) files: Files,
    pub(crate) image: Option<Provenance>,
}

impl From<Files> for Delivery {
    fn from(files: Files) -> Self {
        Self { files, image: None }
    }
}

/// The image that held the files, and the outcome of the search for its signatures.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Provenance {
    /// The manifest's digest, to which the files are known to be bound.
    pub(crate) digest: Digest,
    pub(crate) signatures: Vec<Attached>,
    /// One line for each place that was searched and each thing that was passed over.
    pub(crate) notes: Vec<String>,
    /// Whether an attestation in cosign 2's format was seen. It is never read.
    pub(crate) attested: bool,
    /// Why the search may have missed a signature.
    pub(crate) unfinished: Option<Error>,
}

#[cfg(feature = "oci")]
impl Provenance {
    pub(crate) fn unsearched(digest: Digest) -> Self {
        Self {
            digest,
            signatures: Vec::new(),
            notes: Vec::new(),
            attested: false,
            unfinished: None,
        }
    }
}

/// Something that claims to be a registry signature.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Attached {
    /// Where it was found.
    pub(crate) place: String,
    /// A Sigstore bundle, or the payload that `simple` signs.
    pub(crate) bytes: Vec<u8>,
    pub(crate) simple: Option<SimpleSigning>,
}

/// The annotations of a signature in cosign 2's format.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SimpleSigning {
    pub(crate) base64: String,
    pub(crate) has_certificate: bool,
}
