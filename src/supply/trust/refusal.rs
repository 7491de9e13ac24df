//! Why signatures did not count, told so that nobody has to guess.

use std::fmt;

use super::Trust;
use crate::Error;
use crate::supply::files::{Digest, SUM};
use crate::supply::source::Delivery;

/// Rejected signatures that one error describes.
const MAX_DESCRIBED: usize = 12;

/// Why one signature does not count, from the most telling reason to the least.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    OtherImage,
    OtherSum,
    LegacyKeyless,
    #[cfg(feature = "keyless")]
    OtherIdentity(String),
    #[cfg(feature = "keyless")]
    Unproven(String),
    NoIdentityTrusted,
    OtherKey(Option<Digest>),
    Attestation(String),
    Malformed(String),
}

impl Fault {
    pub(super) fn malformed(cause: impl fmt::Display) -> Self {
        Self::Malformed(cause.to_string())
    }

    fn headline(&self) -> Error {
        let (message, hint) = match self {
            Self::OtherImage => (
                "the pack's signature is for another image",
                "sign this digest with `cosign sign`",
            ),
            Self::OtherSum => (
                "the pack has changed since it was signed",
                "if the change is yours, sign pack.sum again with `cosign sign-blob`",
            ),
            Self::LegacyKeyless => (
                "the pack's keyless signature is in cosign's old format, which cannot be verified offline",
                "sign it again with cosign 3, or with cosign 2.6 and --new-bundle-format",
            ),
            #[cfg(feature = "keyless")]
            Self::Unproven(_) => (
                "the pack's keyless signature could not be verified",
                "if Sigstore has rotated its keys, give a current `trustedRoot`",
            ),
            Self::Attestation(_) => (
                "the pack has only an attestation, which is not a signature",
                "sign it with `cosign sign`, as well as `cosign attest`",
            ),
            Self::Malformed(_) => ("the pack's signature is malformed", "sign it again"),
            _ => (
                "the pack is signed, but not by a trusted key or identity",
                "if you trust its signer, add that signer to `trust`",
            ),
        };
        Error::untrusted(message).with_hint(hint)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherImage => write!(f, "signs another image"),
            Self::OtherSum => write!(f, "signs another {SUM}"),
            Self::LegacyKeyless => write!(f, "is keyless, and not a Sigstore bundle"),
            #[cfg(feature = "keyless")]
            Self::OtherIdentity(who) => write!(f, "is by {who:.400}, who is not trusted"),
            #[cfg(feature = "keyless")]
            Self::Unproven(why) => write!(f, "does not verify: {why:.200}"),
            Self::NoIdentityTrusted => write!(f, "is keyless, and no identity is trusted"),
            Self::OtherKey(None) => write!(f, "is by another key, or of other content"),
            Self::OtherKey(Some(key)) => write!(f, "matches no trusted key, and names key {key}"),
            Self::Attestation(kind) => write!(f, "is an attestation ({kind:.200})"),
            Self::Malformed(why) => write!(f, "is malformed: {why:.200}"),
        }
    }
}

/// A search for signatures, as far as an error needs to retell it.
pub(super) struct Search<'a> {
    pub(super) delivery: &'a Delivery,
    pub(super) trust: &'a Trust,
    /// Each rejected signature's fault, and where it was found.
    pub(super) rejected: Vec<(Fault, &'a str)>,
}

impl Search<'_> {
    /// The error for a pack with no signature that counts.
    pub(super) fn found_none(&self) -> Error {
        let image = self.delivery.image.as_ref();
        let attested = image.is_some_and(|image| image.attested);
        let attestation = attested.then(|| Fault::Attestation(String::new()));
        let faults = self.rejected.iter().map(|(fault, _)| fault);
        let error = match faults.chain(&attestation).min() {
            Some(fault) => fault.headline(),
            None => Error::untrusted("the pack is unsigned: no signature was found").with_hint(
                match image {
                    Some(_) => {
                        "sign it with `cosign sign`; if that was done with COSIGN_REPOSITORY, name it as \
                         `signatureRepository` or with --signature-repository; \
                         if it is a copy, the copy may have lost its \
                         signature: `cosign copy` and `cosign save` drop bundles, `oras cp` drops \
                         .sig tags (and bundles, without -r), and `crane cp` drops both without -a"
                    }
                    None => {
                        "a volume shows no registry signature, so sign the files: \
                         cosign sign-blob --key KEY --bundle pack.sigstore.json pack.sum"
                    }
                },
            ),
        };
        self.explain(error)
    }

    /// Adds where signatures were sought, why each failed, and which signers were tried.
    pub(super) fn explain(&self, mut error: Error) -> Error {
        let image = self.delivery.image.as_ref();
        // An absence that an outage may explain is no verdict on the pack.
        if let Some(cause) = image.and_then(|image| image.unfinished.clone()) {
            error = cause.context("cannot finish the search for signatures");
        }

        let in_band = self.delivery.files.signatures().count();
        let mut notes = vec![format!(
            "looked in the pack's root for *.sigstore.json and *.sig: found {in_band}"
        )];
        notes.extend(image.into_iter().flat_map(|image| image.notes.clone()));
        let described = self.rejected.iter().take(MAX_DESCRIBED);
        notes.extend(described.map(|(fault, place)| format!("{place} {fault}")));
        if let Some(more @ 1..) = self.rejected.len().checked_sub(MAX_DESCRIBED) {
            notes.push(format!("{more} more did not count either"));
        }
        match self.trust.signers.as_slice() {
            [] => notes.push("tried no key, since none is trusted".to_owned()),
            signers => notes.extend(signers.iter().map(|signer| format!("tried {signer}"))),
        }
        notes.into_iter().fold(error, Error::with_note)
    }
}
