//! The JSON of OCI manifests and indexes, as far as packs need it.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use super::Blob;
use crate::Error;
use crate::supply::files::Digest;

/// Bytes in a manifest, an index or a page of referrers: what the OCI tells registries to accept.
pub(crate) const MAX_MANIFEST_BYTES: u64 = 4 << 20;

pub(crate) const IMAGE: &str = "application/vnd.oci.image.manifest.v1+json";
pub(crate) const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub(crate) const DOCKER_IMAGE: &str = "application/vnd.docker.distribution.manifest.v2+json";
pub(crate) const DOCKER_INDEX: &str = "application/vnd.docker.distribution.manifest.list.v2+json";
pub(super) const TAR: &str = "application/vnd.oci.image.layer.v1.tar";
pub(super) const TAR_GZIP: &str = "application/vnd.oci.image.layer.v1.tar+gzip";
pub(super) const DOCKER_TAR_GZIP: &str = "application/vnd.docker.image.rootfs.diff.tar.gzip";
pub(super) const FLUX_TAR_GZIP: &str = "application/vnd.cncf.flux.content.v1.tar+gzip";
pub(super) const SIMPLE_SIGNING: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
/// How the type of each version of the Sigstore bundle starts.
const BUNDLE: &str = "application/vnd.dev.sigstore.bundle";

/// An image's manifest, or with `manifests` an index.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Manifest {
    pub(super) media_type: Option<String>,
    pub(super) config: Option<Descriptor>,
    #[serde(deserialize_with = "null_is_empty")]
    pub(super) layers: Vec<Descriptor>,
    pub(super) subject: Option<Descriptor>,
    #[serde(deserialize_with = "null_is_empty")]
    pub(crate) manifests: Vec<Descriptor>,
}

impl Manifest {
    pub(crate) fn parse(json: &[u8]) -> Result<Self, Error> {
        // serde's message would quote the body, which a server could fill with our own login.
        serde_json::from_slice(json).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            Error::invalid(format!("not an OCI manifest or index, at {line}:{column}"))
        })
    }

    pub(super) fn describe(&self, own: &Blob) -> Descriptor {
        Descriptor::of(self.media_type.as_deref().unwrap_or(IMAGE), own)
    }
}

/// A pointer to content. Its `urls` are left unread, so that they cannot be followed.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Descriptor {
    pub(super) media_type: String,
    /// Text, so that one entry with another algorithm does not spoil a whole index.
    pub(super) digest: String,
    pub(super) size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) artifact_type: Option<String>,
    #[serde(
        deserialize_with = "null_is_empty",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    pub(super) annotations: BTreeMap<String, String>,
}

impl Descriptor {
    pub(super) fn of(media_type: &str, blob: &Blob) -> Self {
        Self {
            media_type: media_type.to_owned(),
            digest: blob.digest.to_string(),
            size: blob.bytes.len() as u64,
            ..Self::default()
        }
    }

    pub(super) fn digest(&self) -> Option<Digest> {
        self.digest.parse().ok()
    }

    pub(super) fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(String::as_str)
    }

    pub(super) fn is_signature_layer(&self) -> bool {
        self.media_type == SIMPLE_SIGNING || self.media_type.starts_with(BUNDLE)
    }

    /// Whether a referrer is labelled as cosign labels them, rightly or wrongly.
    pub(super) fn looks_like_cosigns(&self) -> bool {
        let marks = ["sigstore", "cosign", "oci.empty"];
        let kind = self.artifact_type.as_ref();
        kind.is_none_or(|kind| marks.iter().any(|mark| kind.contains(mark)))
    }
}

/// Go writes an empty list or map as `null`.
fn null_is_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
