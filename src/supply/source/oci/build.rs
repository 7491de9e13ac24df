//! Makes a pack's image.

use std::io;

use serde_json::json;

use super::manifest::{self, Descriptor};
use super::{Artifact, Blob, archive};
use crate::Error;
use crate::supply::files::{Digest, Files};

const CONFIG: &str = "application/vnd.oci.image.config.v1+json";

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
            "config": Descriptor::of(CONFIG, &config),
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
