//! An OCI image layout: a directory that carries an image and its signatures across an air gap.

use std::fs;
use std::path::{Path, PathBuf};

use futures_util::FutureExt;
use serde_json::{Value, json};

use super::manifest::{self, Descriptor, MAX_MANIFEST_BYTES, Manifest, SIMPLE_SIGNING};
use super::{Blob, Candidate, Image, Listing, Search, Store, Tags};
use crate::Error;
use crate::base::disk;
use crate::base::json::items_at;
use crate::supply::files::Digest;

pub(crate) const INDEX_FILE: &str = "index.json";
pub(crate) const MARKER_FILE: &str = "oci-layout";
pub(crate) const BLOBS: &str = "blobs";
const NAME: &str = "org.opencontainers.image.ref.name";
/// How `cosign save` marks attestations, under the annotation `kind`.
const SAVED_ATTESTATIONS: &str = "dev.cosignproject.cosign/atts";
/// Bytes of manifests that one search reads, since an index may list a large one many times.
const MAX_SEARCHED_BYTES: u64 = 64 << 20;

/// Reads the image with this digest, and the signatures that the layout has for it.
pub(crate) fn read(root: &Path, digest: Digest) -> Result<Image, Error> {
    check_version(root)?;
    let entries = entries(root)?;
    let layout = Layout { root, entries };
    let fetch = async {
        let mut image = Image::fetch(&layout, digest).await?;
        let listing = layout.attachments(digest);
        image.attach(&[Search::new(digest).gather(&layout, listing).await]);
        Ok(image)
    };
    // A layout never waits, so it needs no runtime.
    let image = fetch.now_or_never();
    image.unwrap_or_else(|| Err(Error::retry("the layout could not be read at once")))
}

/// What the layout's index lists.
pub(crate) fn entries(root: &Path) -> Result<Vec<Descriptor>, Error> {
    let index = disk::read(&root.join(INDEX_FILE), MAX_MANIFEST_BYTES)?;
    let index = Manifest::parse(&index).map_err(|error| error.context(INDEX_FILE))?;
    Ok(index.manifests)
}

/// Refuses a later version. A marker that is missing or damaged is harmless, since every blob is
/// checked against its digest.
fn check_version(root: &Path) -> Result<(), Error> {
    let marker = disk::read(&root.join(MARKER_FILE), MAX_MANIFEST_BYTES).unwrap_or_default();
    let marker: Value = serde_json::from_slice(&marker).unwrap_or_default();
    match marker.get("imageLayoutVersion").and_then(Value::as_str) {
        Some(version) if !version.starts_with("1.") => Err(Error::invalid(format!(
            "this celpack reads OCI layouts of version 1, not {version:.20}"
        ))
        .with_hint("upgrade celpack")),
        _ => Ok(()),
    }
}

/// Adds an image, as `name`, and its signatures to the layout at `root`, which it starts if need be.
///
/// Each file appears in one step and the index comes last, so no reader sees a part of the image.
pub(crate) fn write(root: &Path, image: &Image, name: &str) -> Result<(), Error> {
    check_version(root)?;
    let attachments = image.attachments.iter();
    let artifacts = attachments.map(|attachment| (&attachment.artifact, attachment.tag.as_deref()));
    let mut added = Vec::new();
    for (artifact, name) in [(&image.pack, Some(name))].into_iter().chain(artifacts) {
        for blob in artifact.blobs.iter().chain([&artifact.manifest]) {
            write_if_changed(&blob_path(root, blob.digest), &blob.bytes)?;
        }
        let mut entry = artifact.descriptor.clone();
        entry.annotations = name
            .map(|name| (NAME.into(), name.into()))
            .into_iter()
            .collect();
        added.push(entry);
    }

    // Entries of other tools are kept as they are, with the fields that we do not know.
    let index = disk::read(&root.join(INDEX_FILE), MAX_MANIFEST_BYTES).unwrap_or_default();
    let index: Value = serde_json::from_slice(&index).unwrap_or_default();
    let is_kept = |old: &&Value| {
        let old: Option<Descriptor> = serde::Deserialize::deserialize(*old).ok();
        old.is_some_and(|old| !added.iter().any(|new| replaces(new, &old)))
    };
    let kept = items_at(&index, "/manifests").filter(is_kept).cloned();
    let entries = Vec::from_iter(kept.chain(added.iter().map(|entry| json!(entry))));
    let index = json!({"schemaVersion": 2, "mediaType": manifest::INDEX, "manifests": entries});
    write_if_changed(
        &root.join(MARKER_FILE),
        br#"{"imageLayoutVersion":"1.0.0"}"#,
    )?;
    write_if_changed(&root.join(INDEX_FILE), index.to_string().as_bytes())
}

fn replaces(new: &Descriptor, old: &Descriptor) -> bool {
    let name = new.annotation(NAME);
    name == old.annotation(NAME) && (name.is_some() || new.digest == old.digest)
}

fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    match disk::read(path, bytes.len() as u64) {
        Ok(stored) if stored == bytes => Ok(()),
        _ => disk::write(path, bytes),
    }
}

/// The directories of a layout that hold files.
pub(crate) fn directories(root: &Path) -> [PathBuf; 2] {
    [root.to_owned(), root.join(BLOBS).join("sha256")]
}

fn blob_path(root: &Path, digest: Digest) -> PathBuf {
    let [_, blobs] = directories(root);
    blobs.join(digest.hex())
}

struct Layout<'a> {
    root: &'a Path,
    entries: Vec<Descriptor>,
}

impl Layout<'_> {
    fn attachments(&self, image: Digest) -> Listing {
        let tags = Tags::of(image);
        let attests = |entry: &Descriptor| {
            let name = entry.annotation(NAME).unwrap_or_default();
            name.ends_with(&tags.attestations)
                || entry.annotation("kind") == Some(SAVED_ATTESTATIONS)
        };
        let mut listing = Listing {
            attested: self.entries.iter().any(attests),
            ..Listing::default()
        };
        let (place, mut found) = (self.root.join(INDEX_FILE).display().to_string(), Vec::new());
        let outcome = self.search(image, &mut found);
        listing.record(&place, Ok(found));
        listing.unfinished = outcome.err().map(|error| error.context(place));
        listing
    }

    /// Reads the index's entries in order. What was `found` before the limit was met still counts.
    fn search(&self, image: Digest, found: &mut Vec<Candidate>) -> Result<(), Error> {
        let mut spent = 0;
        for entry in &self.entries {
            let Some(path) = entry.digest().map(|digest| blob_path(self.root, digest)) else {
                continue;
            };
            // Charged first, since a file that is too large is read up to the limit all the same.
            spent += fs::metadata(&path).map_or(0, |file| file.len().min(MAX_MANIFEST_BYTES));
            if spent > MAX_SEARCHED_BYTES {
                let why = disk::too_large(MAX_SEARCHED_BYTES);
                return Err(Error::untrusted(format!("with its manifests, {why}")));
            }
            let manifest = disk::read(&path, MAX_MANIFEST_BYTES).ok();
            let candidates = manifest.and_then(|bytes| candidates_in(entry, bytes, image));
            found.extend(candidates.into_iter().flatten());
            // The caller sees that this limit is exceeded, and says so.
            if found.len() > super::MAX_ATTACHMENTS {
                break;
            }
        }
        Ok(())
    }
}

/// Tools name their entries differently or not at all, so each is judged by its manifest.
fn candidates_in(entry: &Descriptor, manifest: Vec<u8>, image: Digest) -> Option<Vec<Candidate>> {
    let (parsed, tags) = (Manifest::parse(&manifest).ok()?, Tags::of(image));
    let is_named = |tag: &str| entry.annotation(NAME).map(|name| name.ends_with(tag));
    let is_simple = |layer: &Descriptor| layer.media_type == SIMPLE_SIGNING;

    if let Some(subject) = &parsed.subject {
        (subject.digest() == Some(image)).then(|| vec![Candidate::Referrer(entry.clone())])
    } else if is_named(&tags.referrers) == Some(true) {
        Some(Vec::from_iter(
            parsed.manifests.into_iter().map(Candidate::Referrer),
        ))
    } else {
        (is_named(&tags.signatures) != Some(false) && parsed.layers.iter().any(is_simple))
            .then(|| vec![Candidate::Tagged(Blob::new(manifest))])
    }
}

impl Store for Layout<'_> {
    fn name(&self) -> String {
        self.root.display().to_string()
    }

    async fn manifest(&self, digest: Digest) -> Result<Vec<u8>, Error> {
        let path = blob_path(self.root, digest);
        if !path.exists() {
            return Err(Error::invalid(format!(
                "the layout has no manifest {digest}"
            )));
        }
        disk::read(&path, MAX_MANIFEST_BYTES)
    }

    async fn blob(&self, digest: Digest, size: u64) -> Result<Vec<u8>, Error> {
        let path = blob_path(self.root, digest);
        if fs::metadata(&path).is_ok_and(|file| file.len() > size) {
            return Err(Error::untrusted(format!(
                "digest mismatch: {digest} is longer than its manifest says"
            )));
        }
        disk::read(&path, size)
    }
}
