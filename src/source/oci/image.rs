//! Makes a pack's image, and fetches one from any store.

use std::io;

use serde_json::json;

use super::archive::{self, MAX_LAYER_BYTES};
use super::attachments::{self, Attachment};
use super::manifest::{self, Descriptor, MAX_MANIFEST_BYTES, Manifest};
use super::{Blob, Store};
use crate::Error;
use crate::files::{Digest, Files};
use crate::source::Delivery;

/// A manifest, and the blobs that it points to.
#[derive(Clone, Debug)]
pub(crate) struct Artifact {
    pub(in crate::source) manifest: Blob,
    pub(in crate::source) blobs: Vec<Blob>,
    pub(super) descriptor: Descriptor,
}

impl Artifact {
    /// A plain, reproducible image of one layer.
    ///
    /// It has no `artifactType`, since CRI-O would then mount the archive instead of the files.
    pub(crate) fn build(files: &Files, name: &str, version: &str) -> Result<Self, Error> {
        let failed = |error: io::Error| Error::invalid(format!("cannot archive the pack: {error}"));
        let tar = archive::tar(files).map_err(failed)?;
        let layer = Blob::new(archive::gzip(&tar).map_err(failed)?);
        // Runtimes want a platform, though they compare it only for the entries of an index.
        let config = canonical(json!({
            "architecture": "amd64",
            "os": "linux",
            "config": {},
            "rootfs": {"type": "layers", "diff_ids": [Digest::of(&tar)]},
        }));
        let manifest = canonical(json!({
            "schemaVersion": 2,
            "mediaType": manifest::IMAGE,
            "config": Descriptor::of(manifest::CONFIG, &config),
            "layers": [Descriptor::of(manifest::TAR_GZIP, &layer)],
            "annotations": {
                "dev.celpack.content-digest": files.content_digest(),
                "dev.celpack.name": name,
                "org.opencontainers.image.version": version,
            },
        }));
        Ok(Self {
            descriptor: Descriptor::of(manifest::IMAGE, &manifest),
            manifest,
            blobs: vec![config, layer],
        })
    }

    pub(crate) fn digest(&self) -> Digest {
        self.manifest.digest
    }
}

/// Sorts the keys, which another crate in the build could tell serde_json not to do.
fn canonical(mut json: serde_json::Value) -> Blob {
    json.sort_all_objects();
    Blob::new(json.to_string().into_bytes())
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
