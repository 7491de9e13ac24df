//! Where a pack is verified.
//!
//! The compiler takes only a [`Verified`], and the loader gets one only from [`Wanted::admit`]:
//! for a first load, an update, a cached image and a pack's last good files alike.

use std::num::NonZeroUsize;

use semver::Version;

use super::source::Source;
use crate::Error;
use crate::load::config::document::PackEntry;
use crate::supply::pack::manifest::EXPECTED_VERSION;
use crate::supply::source::Delivery;
use crate::supply::trust::{Pins, Signed, Trust, Verified};

/// One entry of `packs`: where the pack is, and what it must be.
#[derive(Clone, Debug)]
pub(super) struct Wanted {
    pub(super) source: Source,
    pub(super) pins: Pins,
    pub(super) threshold: usize,
}

impl Wanted {
    pub(super) fn new(entry: &PackEntry) -> Result<Self, Error> {
        let source = Source::of(entry)?;
        let min_version = entry.min_version.as_deref().map(Version::parse).transpose();
        let min_version =
            min_version.map_err(|_| Error::invalid(format!("minVersion: {EXPECTED_VERSION}")))?;

        let is_pinned = entry.content_digest.is_some();
        let fault = match source {
            Source::Volume(_) if !is_pinned && entry.name.is_none() => Some(
                "a volume needs a `name` or a `contentDigest`, or any signed pack could take its place",
            ),
            Source::Volume(_) if !is_pinned && !entry.actions.is_empty() => Some(
                "a volume's `actions` need its `contentDigest`, or an update could change what they do",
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
