//! Fetches a pack's image from any store.

use super::archive::{self, MAX_LAYER_BYTES};
use super::attachments::{Attachment, Found};
use super::manifest::{Descriptor, MAX_MANIFEST_BYTES, Manifest};
use super::{Blob, Store};
use crate::Error;
use crate::supply::files::{Digest, Files, MANIFEST, parents};
use crate::supply::source::delivery::{Delivery, Provenance};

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
    /// Fetches the image, but not yet its signatures.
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
        Ok(Self {
            pack: Artifact {
                descriptor: parsed.describe(&manifest),
                manifest,
                blobs: vec![config, archive],
            },
            attachments: Vec::new(),
            delivery: Delivery {
                files: without_outer_folders(files)?,
                image: Some(Provenance::unsearched(digest)),
            },
        })
    }

    pub(crate) fn digest(&self) -> Digest {
        self.pack.digest()
    }

    /// Gives the image what was found in each place, and no more. What two places hold counts once.
    pub(crate) fn attach(&mut self, places: &[Found]) {
        let mut provenance = Provenance::unsearched(self.digest());
        self.attachments.clear();
        for found in places {
            for signature in &found.signatures {
                if !provenance.signatures.contains(signature) {
                    provenance.signatures.push(signature.clone());
                }
            }
            for new in &found.attachments {
                let is_same = |old: &Attachment| {
                    old.artifact.digest() == new.artifact.digest() && old.tag == new.tag
                };
                if !self.attachments.iter().any(is_same) {
                    self.attachments.push(new.clone());
                }
            }
            provenance.notes.extend_from_slice(&found.notes);
            provenance.attested |= found.attested;
            provenance.unfinished = provenance.unfinished.or_else(|| found.unfinished.clone());
        }
        self.delivery.image = Some(provenance);
    }

    /// Why the search may have missed a signature.
    pub(crate) fn unfinished_search(&self) -> Option<&Error> {
        self.delivery.image.as_ref()?.unfinished.as_ref()
    }
}

/// `oras push REF DIR` keeps the name of the directory. Only one that holds every file, and a
/// manifest among them, is taken for the pack's root.
fn without_outer_folders(files: Files) -> Result<Files, Error> {
    let first = files.iter().next().map_or("", |(path, _)| path);
    for folder in parents(first).map(|folder| format!("{folder}/")) {
        let within = files
            .iter()
            .map(|(path, bytes)| Some((path.strip_prefix(&folder)?, bytes)));
        if files.get(&format!("{folder}{MANIFEST}")).is_some()
            && let Some(within) = Option::<Vec<_>>::from_iter(within)
        {
            return Files::new(files.origin(), within);
        }
    }
    Ok(files)
}
