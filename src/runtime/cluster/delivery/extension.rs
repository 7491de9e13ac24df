//! One entry of the list that an operator's user writes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;
use crate::base::retry::quote;
use crate::base::text::is_dns_label;
use crate::supply::files::Digest;
use crate::supply::source::Reference;

const MAX_EXTENSIONS: usize = 64;
/// What is left of a volume's name after the prefix.
const MAX_NAME_BYTES: usize = 40;
const MAX_IMAGE_BYTES: usize = 512;
const MAX_PATH_BYTES: usize = 256;

/// An image whose files are delivered into a pod.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Extension {
    /// Names the folder that gets the files. For a pack, it must be the pack's own name.
    #[schemars(length(max = MAX_NAME_BYTES), pattern("^[a-z0-9]([a-z0-9-]*[a-z0-9])?$"))]
    pub(super) name: String,
    /// The image, pinned by digest: `registry/repository@sha256:...`.
    #[schemars(length(max = MAX_IMAGE_BYTES), pattern("^[^@]+@sha256:[0-9a-f]{64}$"))]
    pub(super) image: String,
    /// Where files are copied from: an absolute folder of the image, in place of the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_PATH_BYTES), pattern("^(/[A-Za-z0-9._-]+)+$"))]
    pub(super) folder: Option<String>,
    /// Pins a pack's files. A mounted pack's actions can be granted only with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(pattern("^sha256:[0-9a-f]{64}$"))]
    pub(super) content_digest: Option<String>,
    /// Refused on delivery. To refuse it when it is read would fail the whole custom resource.
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: BTreeMap<String, Value>,
}

impl Extension {
    /// The files of `image`, in a folder called `name`. Both are checked when they are delivered.
    pub fn new(name: impl Into<String>, image: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            image: image.into(),
            folder: None,
            content_digest: None,
            unknown: BTreeMap::new(),
        }
    }

    /// Copies from this folder of the image, in place of that of [`Mode::Copy`](super::Mode::Copy).
    #[must_use]
    pub fn with_folder(mut self, folder: impl Into<String>) -> Self {
        self.folder = Some(folder.into());
        self
    }

    /// Pins a pack's content digest.
    #[must_use]
    pub fn with_content_digest(mut self, digest: impl Into<String>) -> Self {
        self.content_digest = Some(digest.into());
        self
    }

    /// The name of its folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The image's reference.
    pub fn image(&self) -> &str {
        &self.image
    }

    /// Checks a list, whether or not a CRD's schema has, and sorts it so that order rolls no pod.
    pub(super) fn checked(list: &[Self]) -> Result<Vec<&Self>, Error> {
        if list.len() > MAX_EXTENSIONS {
            return Err(Error::invalid(format!(
                "more than {MAX_EXTENSIONS} images are listed"
            )));
        }
        for (index, extension) in list.iter().enumerate() {
            let repeated = list.iter().take(index).any(|it| it.name == extension.name);
            let checked = if repeated {
                Err(Error::invalid(format!(
                    "`{}` is listed twice",
                    extension.name
                )))
            } else {
                extension.check()
            };
            checked.map_err(|error| error.context(format_args!("entry {}", index + 1)))?;
        }
        let mut sorted = Vec::from_iter(list);
        sorted.sort_by_key(|extension| &extension.name);
        Ok(sorted)
    }

    pub(super) fn digest(&self) -> Result<Digest, Error> {
        self.image.parse::<Reference>()?.pin()
    }

    fn check(&self) -> Result<(), Error> {
        if let Some(field) = self.unknown.keys().next() {
            return Err(Error::invalid(format!("unknown field `{}`", quote(field)))
                .with_hint("it is misspelt, or needs a later version of the operator"));
        }
        if !is_dns_label(&self.name) || self.name.len() > MAX_NAME_BYTES {
            let message = format!("the name is not a DNS label of at most {MAX_NAME_BYTES} bytes");
            return Err(Error::invalid(message));
        }
        if self.image.len() > MAX_IMAGE_BYTES {
            return Err(Error::invalid(format!(
                "the image is longer than {MAX_IMAGE_BYTES} bytes"
            )));
        }
        self.digest()?;
        if let Some(digest) = &self.content_digest {
            digest.parse::<Digest>()?;
        }
        self.folder.as_deref().map_or(Ok(()), check_folder)
    }
}

/// Requires an absolute path, below the root, that no program could read as anything else.
pub(super) fn check_folder(path: &str) -> Result<(), Error> {
    let is_plain = |part: &str| {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        !matches!(part, "" | "." | "..") && part.chars().all(allowed)
    };
    match path.strip_prefix('/') {
        Some(rest) if path.len() <= MAX_PATH_BYTES && rest.split('/').all(is_plain) => Ok(()),
        _ => Err(Error::invalid(format!(
            "a folder must be an absolute path of at most {MAX_PATH_BYTES} letters, digits, `.`, \
             `_`, `-` and `/`, with no `..` and no `/` at its end"
        ))),
    }
}
