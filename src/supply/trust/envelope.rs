//! The forms that cosign gives a signature, reduced to one.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::PublicKey;
use super::refusal::Fault;
use crate::base::json::{items_at, text_at};
use crate::supply::files::Digest;
use crate::supply::source::Attached;

/// Signatures that one DSSE envelope may hold. cosign writes one.
const MAX_DSSE_SIGNATURES: usize = 8;
const IN_TOTO: &str = "application/vnd.in-toto+json";
/// The only predicate that means "I vouch for this". cosign's own `verify` accepts any.
const SIGN_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";
const SIMPLE_SIGNING_TYPE: &str = "cosign container image signature";

/// What a signature must be about.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Sum(&'a [u8]),
    Image(Digest),
}

/// A signature that has been parsed, but not verified.
pub(super) struct Envelope<'a> {
    pub(super) subject: Subject<'a>,
    /// The exact bytes that were signed.
    message: Cow<'a, [u8]>,
    signatures: Vec<Vec<u8>>,
    claim: Claim,
    pub(super) origin: Origin<'a>,
}

/// How the signed bytes speak of the subject.
enum Claim {
    /// They are the subject. The digest, if any, is unsigned, and only serves to explain a failure.
    Itself(Option<Digest>),
    SimpleSigning,
    Statement {
        kind: String,
        payload: Vec<u8>,
    },
}

/// What an envelope says, unsigned, of who made it.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Key(Option<Digest>),
    /// A certificate, in this Sigstore bundle.
    Keyless(#[cfg_attr(not(feature = "keyless"), expect(dead_code))] &'a [u8]),
    /// A certificate, in a form that lacks the proofs to verify it offline.
    LegacyKeyless,
}

impl<'a> Envelope<'a> {
    /// Reads what `cosign sign-blob` writes: a bundle, new or old, or the bare signature.
    pub(super) fn in_band(file: &'a [u8], sum: &'a [u8]) -> Result<Self, Fault> {
        let subject = Subject::Sum(sum);
        if file.trim_ascii_start().starts_with(b"{") {
            return Self::bundle(file, subject);
        }
        let text = Vec::from_iter(file.iter().copied().filter(|b| !b.is_ascii_whitespace()));
        let signature = match STANDARD.decode(text) {
            Ok(signature) if !signature.is_empty() => signature,
            // `--b64=false`
            Err(_) if str::from_utf8(file).is_err() => file.to_vec(),
            _ => return Err(Fault::Malformed("neither a bundle nor base64".into())),
        };
        Ok(Self {
            subject,
            message: sum.into(),
            signatures: vec![signature],
            claim: Claim::Itself(None),
            origin: Origin::Key(None),
        })
    }

    /// Reads what `cosign sign` writes: a bundle, or a simple-signing payload.
    pub(super) fn attached(attached: &'a Attached, image: Digest) -> Result<Self, Fault> {
        let subject = Subject::Image(image);
        let Some(simple) = &attached.simple else {
            return Self::bundle(&attached.bytes, subject);
        };
        let signature = STANDARD.decode(&simple.base64);
        Ok(Self {
            subject,
            message: attached.bytes.as_slice().into(),
            signatures: vec![signature.map_err(Fault::malformed)?],
            claim: Claim::SimpleSigning,
            origin: if simple.has_certificate {
                Origin::LegacyKeyless
            } else {
                Origin::Key(None)
            },
        })
    }

    fn bundle(json: &'a [u8], subject: Subject<'a>) -> Result<Self, Fault> {
        let bundle: Bundle = serde_json::from_slice(json).map_err(Fault::malformed)?;
        let origin = bundle.origin(json);
        let content = (
            bundle.dsse_envelope,
            bundle.message_signature,
            bundle.base64_signature,
        );
        let (message, signatures, claim) = match (content, subject) {
            ((Some(dsse), None, None), _) if dsse.signatures.len() <= MAX_DSSE_SIGNATURES => {
                let (kind, payload) = (dsse.payload_type, dsse.payload.0);
                let header = format!("DSSEv1 {} {kind} {} ", kind.len(), payload.len());
                let message = [header.as_bytes(), &payload].concat();
                let signatures = dsse.signatures.into_iter().map(|s| s.sig.0).collect();
                (
                    message.into(),
                    signatures,
                    Claim::Statement { kind, payload },
                )
            }
            ((None, Some(signed), None), Subject::Sum(sum)) => {
                let digest = signed.message_digest.and_then(|d| d.digest.as_digest());
                (sum.into(), vec![signed.signature.0], Claim::Itself(digest))
            }
            ((None, None, Some(old)), Subject::Sum(sum)) => {
                (sum.into(), vec![old.0], Claim::Itself(None))
            }
            _ => return Err(Fault::Malformed("it holds no usable signature".into())),
        };
        Ok(Self {
            subject,
            message,
            signatures,
            claim,
            origin,
        })
    }

    pub(super) fn is_signed_by(&self, key: &PublicKey) -> bool {
        let mut signatures = self.signatures.iter();
        signatures.any(|signature| key.verifies(&self.message, signature))
    }

    /// Checks that the signed bytes vouch for the subject. Call it once they are verified.
    pub(super) fn check_claim(&self) -> Result<(), Fault> {
        match &self.claim {
            Claim::Itself(_) => Ok(()),
            Claim::Statement { kind, payload } => check_statement(kind, payload, self.subject),
            Claim::SimpleSigning => {
                let payload: Value =
                    serde_json::from_slice(&self.message).map_err(Fault::malformed)?;
                if text_at(&payload, "/critical/type") != SIMPLE_SIGNING_TYPE {
                    return Err(Fault::Malformed("it is not an image's signature".into()));
                }
                // The repository's name is signed too, but a mirror has another.
                let signed = text_at(&payload, "/critical/image/docker-manifest-digest");
                match self.subject {
                    Subject::Image(digest) if signed.parse() == Ok(digest) => Ok(()),
                    _ => Err(Fault::OtherImage),
                }
            }
        }
    }

    /// Whether the envelope admits to signing another `pack.sum` than this one.
    pub(super) fn is_stale(&self) -> bool {
        matches!(self.claim, Claim::Itself(Some(digest)) if digest != Digest::of(&self.message))
    }
}

pub(super) fn check_statement(kind: &str, payload: &[u8], of: Subject<'_>) -> Result<(), Fault> {
    if kind != IN_TOTO {
        return Err(Fault::Attestation(kind.to_owned()));
    }
    let statement: Value = serde_json::from_slice(payload).map_err(Fault::malformed)?;
    let predicate = text_at(&statement, "/predicateType");
    if predicate != SIGN_PREDICATE {
        return Err(Fault::Attestation(predicate.to_owned()));
    }
    let mut signed = items_at(&statement, "/subject");
    match of {
        Subject::Image(image) if signed.any(|s| text_at(s, "/digest/sha256") == image.hex()) => {
            Ok(())
        }
        _ => Err(Fault::OtherImage),
    }
}

/// A Sigstore bundle, or the older one of `sign-blob`.
///
/// The `sigstore` crates refuse a bundle with no transparency log entry, which is what cosign
/// writes for a private key.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Bundle {
    #[serde(default)]
    verification_material: Material,
    message_signature: Option<MessageSignature>,
    dsse_envelope: Option<Dsse>,
    base64_signature: Option<Base64>,
    /// In an old bundle, the PEM of a certificate or of a public key.
    cert: Option<Base64>,
}

impl Bundle {
    fn origin<'a>(&self, json: &'a [u8]) -> Origin<'a> {
        let material = &self.verification_material;
        if material.certificate.is_some() || material.x509_certificate_chain.is_some() {
            return Origin::Keyless(json);
        }
        let is_certificate = |pem: &Base64| pem.0.starts_with(b"-----BEGIN CERTIFICATE");
        if self.cert.as_ref().is_some_and(is_certificate) {
            return Origin::LegacyKeyless;
        }
        let hint = STANDARD.decode(text_at(&material.public_key, "/hint"));
        Origin::Key(hint.ok().and_then(|hint| Base64(hint).as_digest()))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Material {
    public_key: Value,
    certificate: Option<IgnoredAny>,
    x509_certificate_chain: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MessageSignature {
    message_digest: Option<MessageDigest>,
    signature: Base64,
}

#[derive(Deserialize)]
struct MessageDigest {
    digest: Base64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dsse {
    payload: Base64,
    payload_type: String,
    signatures: Vec<DsseSignature>,
}

#[derive(Deserialize)]
struct DsseSignature {
    sig: Base64,
}

struct Base64(Vec<u8>);

impl Base64 {
    fn as_digest(&self) -> Option<Digest> {
        Digest::from_hex(&hex::encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        STANDARD.decode(text).map(Self).map_err(de::Error::custom)
    }
}
