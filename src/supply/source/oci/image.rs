//! Fetches a pack's image from any store.

use super::archive::{self, MAX_LAYER_BYTES};
use super::attachments::{self, Attachment};
use super::manifest::{Descriptor, MAX_MANIFEST_BYTES, Manifest};
use super::{Blob, Store};
use crate::Error;
use crate::supply::files::Digest;
use crate::supply::source::Delivery;

/// A manifest, and the blobs that it points to.
#[derive(Clone, Debug)]
pub(crate) struct Artifact {
    pub(in crate::supply::source) manifest: Blob,
    pub(in crate::supply::source) blobs: Vec<Blob>,
    pub(super) descriptor: Descriptor,
}

/// The exact bytes of a pack's image and its signatures, and what they hold.
#[derive(Clone, Debug)]
pub(crate) struct Image {
    pub(super) pack: Artifact,
    pub(super) attachments: Vec<Attachment>,
    pub(crate) delivery: Delivery,
}

impl Image {
    pub(crate) async fn fetch(store: &impl Store, digest: Digest) -> Result<Self, Error> {
        let manifest = Blob::manifest(store, digest).await?;
        let parsed = Manifest::parse(&manifest.bytes)?;
        let (Some(config), [layer]) = (&parsed.config, parsed.layers.as_slice()) else {
            let what = match parsed.manifests.len() {
                0 => format!("has {} layers", parsed.layers.len()),
                _ => "is an index".to_owned(),
            };
            return Err(
                Error::invalid(format!("the image {what}, and a pack is one layer"))
                    .with_hint("publish it with `celpack push`"),
            );
        };

        let (archive, config) = futures_util::future::try_join(
            Blob::described(store, layer, MAX_LAYER_BYTES),
            Blob::described(store, config, MAX_MANIFEST_BYTES),
        )
        .await?;
        let files = archive::unpack(&layer.media_type, &archive.bytes, &store.name())?;
        let (provenance, attachments) = attachments::gather(store, digest).await;
        Ok(Self {
            pack: Artifact {
                descriptor: parsed.describe(&manifest),
                manifest,
                blobs: vec![config, archive],
            },
            attachments,
            delivery: Delivery {
                files,
                image: Some(provenance),
            },
        })
    }
}
