//! Writes a pack's `pack.sum`.

use std::path::Path;

use crate::Error;
use crate::base::disk;
use crate::supply::files::{Digest, Files, SUM};
use crate::supply::source::read_directory;
use crate::supply::trust::Verified;

/// What [`build`] did.
#[derive(Clone, Debug)]
pub struct Built {
    digest: Digest,
    stale_signatures: Vec<String>,
}

impl Built {
    /// The pack's content digest.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The in-band signatures that were made for an earlier `pack.sum`.
    pub fn stale_signatures(&self) -> &[String] {
        &self.stale_signatures
    }
}

/// Writes the `pack.sum` of the pack in `directory`.
///
/// # Errors
///
/// If the directory is not a pack, holds a private key, or cannot be written.
pub fn build(directory: impl AsRef<Path>) -> Result<Built, Error> {
    let pack = publishable(directory.as_ref())?;
    let (files, sum) = (pack.files(), pack.files().sum());
    let mut stale_signatures = Vec::new();
    if files.get(SUM) != Some(sum.as_bytes()) {
        disk::write(&directory.as_ref().join(SUM), sum.as_bytes())?;
        stale_signatures.extend(files.signatures().map(|(path, _)| path.to_owned()));
    }
    Ok(Built {
        digest: pack.content_digest(),
        stale_signatures,
    })
}

pub(super) fn publishable(directory: &Path) -> Result<Verified, Error> {
    let pack = Verified::dangerously_unsigned(read_directory(directory)?)?;
    match private_key_in(pack.files()) {
        Some(path) => Err(Error::invalid(format!(
            "{} is a private key, and every file of a pack is published",
            pack.files().label(path)
        ))
        .with_hint("move it out of the pack's directory")),
        None => Ok(pack),
    }
}

/// `cosign generate-key-pair` writes to the working directory, which is often the pack's.
fn private_key_in(files: &Files) -> Option<&str> {
    let is_key = |bytes: &[u8]| {
        let first_line = bytes
            .split(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        first_line.starts_with(b"-----BEGIN ")
            && first_line.trim_ascii_end().ends_with(b"PRIVATE KEY-----")
    };
    files
        .iter()
        .find_map(|(path, bytes)| is_key(bytes).then_some(path))
}
