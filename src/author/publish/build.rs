//! Writes a pack's `pack.sum`.

use super::Draft;
use crate::Error;
use crate::base::disk;
use crate::supply::files::{Digest, SUM};

/// What [`Draft::build`] did.
#[derive(Clone, Debug)]
pub struct Built {
    /// The pack's content digest.
    pub digest: Digest,
    /// The in-band signatures that were made for an earlier `pack.sum`.
    pub stale_signatures: Vec<String>,
}

impl Draft {
    /// Writes the `pack.sum` of these files to their directory.
    ///
    /// # Errors
    ///
    /// If the directory cannot be written.
    pub fn build(&self) -> Result<Built, Error> {
        let (files, sum) = (self.pack.files(), self.pack.files().sum());
        let mut stale_signatures = Vec::new();
        if files.get(SUM) != Some(sum.as_bytes()) {
            disk::write(&self.directory.join(SUM), sum.as_bytes())?;
            stale_signatures.extend(files.signatures().map(|(path, _)| path.to_owned()));
        }
        Ok(Built {
            digest: self.pack.content_digest(),
            stale_signatures,
        })
    }
}
