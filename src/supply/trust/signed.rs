//! The two steps of verification: signatures first, and then what the manifest says.

use std::borrow::Cow;
use std::sync::Arc;

use semver::Version;

use super::envelope::{Envelope, Origin};
use super::refusal::{Fault, Search};
use super::{Credential, Signer, Trust, Verified, line_ends};
use crate::Error;
use crate::base::encoding;
use crate::supply::files::{Digest, SUM};
use crate::supply::pack::manifest::Manifest;
use crate::supply::source::Delivery;

/// Files of which a trusted signature covers every byte. None of them has been parsed.
pub(crate) struct Signed<'a> {
    search: Search<'a>,
    digest: Digest,
    vouchers: Vec<Voucher<'a>>,
}

/// A good signature.
struct Voucher<'a> {
    signer: &'a Signer,
    /// Stands for the key or the identity, which several of the admin's entries may match.
    party: Digest,
}

impl<'a> Signed<'a> {
    pub(crate) fn new(delivery: &'a Delivery, trust: &'a Trust) -> Result<Self, Error> {
        let (files, image) = (&delivery.files, delivery.image.as_ref());
        let sum = files.get(SUM);
        let digests = sum.map(Digest::of).into_iter();
        for digest in digests.chain(image.map(|image| image.digest)) {
            trust.check_not_revoked(digest)?;
        }
        let sum = files.stored_sum()?;

        let texts = Vec::from_iter(
            files
                .signatures()
                .map(|(path, file)| (path, as_ascii(file))),
        );
        let in_band = texts.iter();
        let in_band = in_band.map(|(path, file)| (*path, Envelope::in_band(file, sum)));
        let attached = image.into_iter().flat_map(|image| {
            let signatures = image.signatures.iter();
            signatures.map(|one| (&*one.place, Envelope::attached(one, image.digest)))
        });
        let (mut vouchers, mut rejected) = (Vec::new(), Vec::new());
        for (place, envelope) in in_band.chain(attached) {
            match envelope.and_then(|envelope| vouchers_of(&envelope, trust)) {
                Ok(found) => vouchers.extend(found),
                Err(fault) => rejected.push((fault, place)),
            }
        }
        rejected.sort();

        let search = Search {
            delivery,
            trust,
            rejected,
        };
        let covered = if vouchers.is_empty() {
            Err(search.found_none())
        } else {
            files.check_sum()
        };
        covered.map_err(|refusal| line_ends::explain(refusal, files))?;
        Ok(Self {
            search,
            digest: Digest::of(sum),
            vouchers,
        })
    }

    /// Reads the manifest, and applies the signers' scopes and the admin's pins to it.
    pub(crate) fn admit(self, pins: &Pins, threshold: usize) -> Result<Verified, Error> {
        let delivery = self.search.delivery;
        let manifest = Manifest::read(&delivery.files)?;
        let signers = self.signers_of(manifest.name(), threshold)?;
        let verified = Verified {
            files: delivery.files.clone(),
            manifest: Arc::new(manifest),
            digest: self.digest,
            manifest_digest: delivery.image.as_ref().map(|image| image.digest),
            signers: signers.into(),
        };
        pins.check(&verified)?;
        Ok(verified)
    }

    fn signers_of(&self, pack: &str, threshold: usize) -> Result<Vec<String>, Error> {
        // Neither a key under two names nor a pattern that two subjects match counts twice.
        let mut counted: Vec<&Voucher<'_>> = Vec::new();
        let mut out_of_scope = Vec::new();
        for voucher in &self.vouchers {
            let Signer { name, scope, .. } = voucher.signer;
            let repeats = |v: &&Voucher<'_>| v.party == voucher.party || v.signer.name == *name;
            match scope {
                Some(scope) if !voucher.signer.may_vouch_for(pack) => out_of_scope.push(format!(
                    "`{name}` signed it, but may vouch only for {scope}"
                )),
                _ if counted.iter().any(repeats) => {}
                _ => counted.push(voucher),
            }
        }
        let mut names = Vec::from_iter(counted.iter().map(|v| v.signer.name.clone()));
        names.sort();
        if names.len() >= threshold.max(1) {
            return Ok(names);
        }

        let error = Error::untrusted(match names.len() {
            0 => format!("the pack `{pack}` is outside its signer's scope"),
            count => format!(
                "the threshold is {threshold} distinct signers, and the pack has {count}: {}",
                names.join(", ")
            ),
        });
        out_of_scope.sort();
        out_of_scope.dedup();
        let error = out_of_scope.into_iter().fold(error, Error::with_note);
        Err(self.search.explain(error))
    }
}

/// A signature's file without the byte order mark or the UTF-16 of a PowerShell redirect.
fn as_ascii(file: &[u8]) -> Cow<'_, [u8]> {
    match encoding::decode("", file) {
        Ok(text) if text.is_ascii() || str::from_utf8(file).is_ok() => text.into_bytes().into(),
        // A raw signature, which may start with any bytes.
        _ => file.into(),
    }
}

/// The trusted signers that made one signature, of whom there is at least one.
fn vouchers_of<'a>(envelope: &Envelope<'_>, trust: &'a Trust) -> Result<Vec<Voucher<'a>>, Fault> {
    let mut fault = match envelope.origin {
        _ if envelope.is_stale() => Fault::OtherSum,
        Origin::Key(hint) => Fault::OtherKey(hint),
        Origin::Keyless(_) => Fault::NoIdentityTrusted,
        Origin::LegacyKeyless => Fault::LegacyKeyless,
    };
    let mut vouchers = Vec::new();
    for signer in &trust.signers {
        let party = match (&signer.credential, envelope.origin) {
            (Credential::Key(key), _) if envelope.is_signed_by(key) => {
                envelope.check_claim().map(|()| key.material())
            }
            #[cfg(feature = "keyless")]
            (Credential::Identity(identity), Origin::Keyless(bundle)) if !envelope.is_stale() => {
                let subject = identity.verify(bundle, envelope.subject);
                subject.map(|subject| Digest::of(format!("{}\n{subject}", identity.issuer)))
            }
            _ => continue,
        };
        match party {
            Ok(party) => vouchers.push(Voucher { signer, party }),
            Err(other) => fault = other,
        }
    }
    if vouchers.is_empty() {
        Err(fault)
    } else {
        Ok(vouchers)
    }
}

/// Which pack the admin expects. A signature alone would admit any other by the same signer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pins {
    pub(crate) name: Option<String>,
    pub(crate) min_version: Option<Version>,
    pub(crate) content_digest: Option<Digest>,
}

impl Pins {
    pub(crate) fn check(&self, pack: &Verified) -> Result<(), Error> {
        let (name, digest) = (pack.manifest.name(), pack.digest);
        let version = pack.manifest.semantic_version()?;
        let is_newer = |least: &&Version| least.cmp_precedence(&version).is_gt();
        let fault = if let Some(expected) = self.name.as_ref().filter(|n| *n != name) {
            format!("the pack's name is `{name}`, but `{expected}` is expected")
        } else if let Some(least) = self.min_version.as_ref().filter(is_newer) {
            format!("the pack's version is {version}, but minVersion is {least}")
        } else if let Some(pinned) = self.content_digest.filter(|pinned| *pinned != digest) {
            format!("the pack's content digest is {digest}, but contentDigest pins {pinned}")
        } else {
            return Ok(());
        };
        Err(Error::untrusted(fault))
    }
}
