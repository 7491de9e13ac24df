//! Where a pack is verified.
//!
//! The compiler takes only a [`Verified`], and the loader gets one only from [`Wanted::admit`]:
//! for a first load, an update, a cached image and a pack's last good files alike. An application that
//! fetches files by itself gets one from [`Config::verify`].

use std::num::NonZeroUsize;

use semver::Version;

use super::signers::KeyFiles;
use super::source::Source;
use crate::Error;
use crate::load::config::Config;
use crate::load::config::document::PackEntry;
use crate::supply::files::Files;
use crate::supply::pack::manifest::EXPECTED_VERSION;
use crate::supply::source::{Delivery, Reference};
use crate::supply::trust::{Pins, Signed, Trust, Verified};

/// One entry of `packs`: where the pack is, and what it must be.
#[derive(Clone, Debug)]
pub(super) struct Wanted {
    pub(super) source: Source,
    pub(super) pins: Pins,
    pub(super) threshold: usize,
    pub(super) signature_repository: Option<Reference>,
}

impl Wanted {
    pub(super) fn new(entry: &PackEntry) -> Result<Self, Error> {
        let source = Source::of(entry)?;
        let min_version = entry.min_version.as_deref().map(Version::parse).transpose();
        let min_version =
            min_version.map_err(|_| Error::invalid(format!("minVersion: {EXPECTED_VERSION}")))?;

        let is_pinned = entry.content_digest.is_some();
        let fault = match source {
            _ if entry.signature_repository.is_some() && entry.image.is_none() => {
                Some("`signatureRepository` goes only with `image`")
            }
            Source::Volume(_) if !is_pinned && entry.name.is_none() => Some(
                "a volume needs a `name` or a `contentDigest`, or any signed pack could take its place",
            ),
            Source::Volume(_) if !is_pinned && !entry.actions.is_empty() => Some(
                "a volume's `actions` need its `contentDigest`, or an update could change what they do",
            ),
            // One that says no more than it may was replaced by the packs that it stands for.
            Source::Builtin(_) if entry.is_every_builtin() => Some(
                "`builtin: '*'` takes only `grants` and `redactAll`; \
                 to say more of one pack, list it beside this entry",
            ),
            Source::Builtin(_) if entry.threshold.is_some() => {
                Some("a built-in pack has no signers, so `threshold` does not apply")
            }
            Source::Layout(..) => None,
            _ => entry.digest.map(|_| "`digest` goes only with `layout`"),
        };
        if let Some(fault) = fault {
            return Err(Error::invalid(fault));
        }
        Ok(Self {
            source,
            pins: Pins {
                name: entry.name.clone().or_else(|| entry.builtin.clone()),
                min_version,
                content_digest: entry.content_digest,
            },
            threshold: entry.threshold.map_or(1, NonZeroUsize::get),
            signature_repository: entry
                .signature_repository
                .as_deref()
                .map(repository)
                .transpose()?,
        })
    }

    /// Applies the admin's trust and pins. This is the one place that decides what needs no signature.
    pub(super) fn admit(&self, delivery: &Delivery, trust: &Trust) -> Result<Verified, Error> {
        if self.source.is_signed() {
            return Signed::new(delivery, trust)?.admit(&self.pins, self.threshold);
        }
        let pack = Verified::dangerously_unsigned(delivery.files.clone())?;
        trust.check_not_revoked(pack.content_digest())?;
        self.pins.check(&pack).map(|()| pack)
    }
}

fn repository(text: &str) -> Result<Reference, Error> {
    match text.parse::<Reference>() {
        Ok(reference) if reference.tag.is_none() && reference.digest.is_none() => Ok(reference),
        // The text is not quoted, since a mistaken URL may hold a password.
        _ => Err(Error::invalid(
            "`signatureRepository` must be HOST/REPOSITORY, with no scheme, tag or digest",
        )),
    }
}

impl Config {
    /// Verifies files that the application fetched itself, such as a ConfigMap's, as the pack `name`.
    ///
    /// They need an in-band signature, and this config's `trust` and `revoked` apply. The name keeps
    /// another pack by the same signer from taking their place. Any further pin is the caller's to
    /// check on the result, and so is verifying again when the config changes.
    ///
    /// ```
    /// # use celpack::{Config, Error, catalog::{Pack, PackOptions}, files::Files};
    /// # use std::collections::BTreeMap;
    /// fn compile(config: &Config, data: &BTreeMap<String, String>) -> Result<Pack, Error> {
    ///     let verified = config.verify("acme-db", Files::new("ConfigMap acme-db", data)?)?;
    ///     Pack::compile(&verified, &PackOptions::default())
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// If a signer cannot be read, or the files are not that pack, signed by one who may vouch for it.
    pub fn verify(&self, name: &str, files: Files) -> Result<Verified, Error> {
        let (trust, delivery) = (self.whole_trust()?, Delivery::from(files));
        let pins = Pins {
            name: Some(name.to_owned()),
            ..Pins::default()
        };
        Signed::new(&delivery, &trust)?.admit(&pins, 1)
    }

    /// The config's trust, if every signer can be read.
    pub(super) fn whole_trust(&self) -> Result<Trust, Error> {
        let (trust, errors) = KeyFiles::read(self).trust(self);
        match errors.into_iter().next() {
            Some(error) => Err(error),
            None => Ok(trust),
        }
    }
}
