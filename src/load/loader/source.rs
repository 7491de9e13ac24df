//! Where an entry of `packs` says that its pack is.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::load::config::Config;
use crate::load::config::document::PackEntry;
use crate::supply::files::Digest;
use crate::supply::source::{Delivery, Reference, read_directory};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Image(Reference),
    Layout(PathBuf, Digest),
    Volume(PathBuf),
    Builtin(String),
    Unsigned(PathBuf),
}

impl Source {
    pub(super) fn of(entry: &PackEntry) -> Result<Self, Error> {
        let given = [
            // A tag alone is refused when it is pulled, so that the last good version stays.
            entry
                .image
                .as_deref()
                .map(|text| text.parse().map(Self::Image)),
            entry
                .layout
                .as_deref()
                .map(|path| layout(path, entry.digest)),
            entry.volume.clone().map(Self::Volume).map(Ok),
            entry.builtin.clone().map(Self::Builtin).map(Ok),
            entry.unsigned.clone().map(Self::Unsigned).map(Ok),
        ];
        let mut given = given.into_iter().flatten();
        match (given.next(), given.next()) {
            (Some(source), None) => source,
            _ => Err(Error::invalid(
                "give exactly one of `image`, `volume`, `layout` and `builtin`",
            )),
        }
    }

    pub(super) fn is_signed(&self) -> bool {
        !matches!(self, Self::Builtin(_) | Self::Unsigned(_))
    }

    /// Whether `other` may be another version of the same pack.
    pub(super) fn is_same_place(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Image(a), Self::Image(b)) => a.host == b.host && a.repository == b.repository,
            (Self::Layout(a, _), Self::Layout(b, _)) => a == b,
            _ => self == other,
        }
    }

    /// Reads any source but an image, which has to be pulled.
    pub(super) fn read(&self, config: &Config) -> Result<Delivery, Error> {
        match self {
            Self::Volume(path) | Self::Unsigned(path) => read_directory(path).map(Delivery::from),
            Self::Builtin(name) => config.builtins.files(name).map(Delivery::from),
            #[cfg(feature = "oci")]
            Self::Layout(path, digest) => {
                crate::supply::source::oci::layout::read(path, *digest).map(|image| image.delivery)
            }
            #[cfg(not(feature = "oci"))]
            Self::Layout(..) => Err(needs_feature("layout", "oci")),
            Self::Image(_) => Err(needs_feature("image", "oci")),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Image(reference) => write!(f, "image {reference}"),
            Self::Layout(path, digest) => write!(f, "layout {}@{digest}", path.display()),
            Self::Volume(path) => write!(f, "volume {}", path.display()),
            Self::Builtin(name) => write!(f, "builtin {name}"),
            Self::Unsigned(path) => write!(f, "directory {}", path.display()),
        }
    }
}

fn layout(path: &Path, digest: Option<Digest>) -> Result<Source, Error> {
    let suffixed = path.to_str().and_then(|path| path.rsplit_once('@'));
    let suffixed = suffixed.and_then(|(path, digest)| Some((path, digest.parse().ok()?)));
    match (suffixed, digest) {
        (Some((path, digest)), None) => Ok(Source::Layout(path.into(), digest)),
        (None, Some(digest)) => Ok(Source::Layout(path.into(), digest)),
        (Some(_), Some(_)) => Err(Error::invalid("the layout's digest is given twice")),
        (None, None) => Err(Error::untrusted("the layout is not pinned by digest")
            .with_hint("add `digest:`, with the digest of the image's manifest")),
    }
}

pub(super) fn needs_feature(key: &str, feature: &str) -> Error {
    Error::invalid(format!("`{key}` needs celpack's `{feature}` feature"))
        .with_hint("this program was built without it")
}
