//! A public key, and the schemes that cosign signs with for it.

use sigstore_crypto::{KeyAlgorithm, SigningScheme, VerificationKey, validate_raw_public_key};
use sigstore_types::SignatureBytes;

use super::pem;
use crate::Error;
use crate::supply::files::Digest;

#[derive(Clone, Debug)]
pub(crate) struct PublicKey {
    /// The same key under each scheme. A signature never gets to choose one.
    schemes: Vec<VerificationKey>,
    /// The digest of the DER, which is what a bundle gives as its hint.
    fingerprint: Digest,
    /// The digest of the key's own bits, which unlike the DER have only one spelling.
    material: Digest,
}

impl PublicKey {
    /// Errors never quote `text`, which by mistake may be a private key.
    pub(crate) fn from_pem(text: &str) -> Result<Self, Error> {
        use SigningScheme as S;

        let der = pem::public_key(text)?;
        let unusable = |error| Error::invalid(format!("the key cannot be used: {error}"));
        let schemes: &[S] = match KeyAlgorithm::from_spki(&der).map_err(unusable)? {
            KeyAlgorithm::EcdsaP256 => &[S::EcdsaP256Sha256],
            // cosign hashes with SHA-256 by some routes, whatever the curve.
            KeyAlgorithm::EcdsaP384 => &[S::EcdsaP384Sha384, S::EcdsaP384Sha256],
            // Azure's and Google's KMS hash with more bits under the larger keys.
            KeyAlgorithm::Rsa => &[S::RsaPkcs1Sha256, S::RsaPkcs1Sha384, S::RsaPkcs1Sha512],
            KeyAlgorithm::Ed25519 => &[S::Ed25519Ph, S::Ed25519],
            other => {
                return Err(Error::invalid(format!("{other:?} keys are not supported"))
                    .with_hint("use ECDSA P-256 or P-384, RSA or Ed25519"));
            }
        };

        let under = |&scheme: &S| {
            let key = VerificationKey::from_spki_with_scheme(&der, scheme)?;
            validate_raw_public_key(scheme, key.as_bytes()).map(|()| key)
        };
        let schemes = Result::<Vec<_>, _>::from_iter(schemes.iter().map(under));
        let schemes = schemes.map_err(unusable)?;
        Ok(Self {
            fingerprint: Digest::of(der.as_bytes()),
            material: Digest::of(schemes.first().map_or(&[][..], VerificationKey::as_bytes)),
            schemes,
        })
    }

    pub(super) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        let signature = SignatureBytes::from(signature);
        let mut schemes = self.schemes.iter();
        schemes.any(|key| key.verify(message, &signature).is_ok())
    }

    pub(super) fn fingerprint(&self) -> Digest {
        self.fingerprint
    }

    pub(super) fn material(&self) -> Digest {
        self.material
    }
}
