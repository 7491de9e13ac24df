//! What `celpack pull` does: verifies one image, and writes it to a directory.

use std::path::Path;

use super::fetch::ImageRequest;
use crate::Error;
use crate::load::config::Config;
use crate::load::loader::admit::Wanted;
use crate::load::loader::source::Source;
use crate::supply::source::oci::Image;
use crate::supply::source::{Delivery, Reference, export};
use crate::supply::trust::{Pins, Verified};

/// A pack that has been pulled and verified, with the exact bytes of its image and signatures.
#[derive(Clone, Debug)]
pub struct Pulled {
    pack: Verified,
    image: Image,
    verifies_as_files: bool,
}

impl Pulled {
    /// The pack, with its digests and signers.
    pub fn pack(&self) -> &Verified {
        &self.pack
    }

    /// Whether its in-band signatures suffice, so that its files alone would load as a `volume`.
    pub fn verifies_as_files(&self) -> bool {
        self.verifies_as_files
    }

    /// Why a layout of it may lack one of the registry's signatures.
    pub fn unfinished_search(&self) -> Option<&Error> {
        self.image.unfinished_search()
    }

    /// Writes the pack's files.
    ///
    /// A new directory appears in one step. One that exists, such as a mount point, does not
    /// verify until it is complete, and an interrupted write can be run again.
    ///
    /// # Errors
    ///
    /// If the directory cannot be written, or holds a file that is not from an earlier pull.
    pub fn write_files(&self, directory: impl AsRef<Path>) -> Result<(), Error> {
        export::files(self.pack.files(), directory.as_ref())
    }

    /// Writes an OCI layout, which keeps the registry's signatures, or adds the image to one.
    ///
    /// # Errors
    ///
    /// If the directory cannot be written, or holds something other than a layout.
    pub fn write_layout(&self, directory: impl AsRef<Path>) -> Result<(), Error> {
        export::layout(&self.image, self.pack.manifest().name(), directory.as_ref())
    }
}

impl Config {
    /// Fetches and verifies one image without compiling it. It needs a Tokio runtime.
    ///
    /// The threshold and pins of each entry of `packs` with the same digest apply. Unless it
    /// `wants_every_signature`, the registry is not asked for any if those in-band are enough.
    ///
    /// # Errors
    ///
    /// If the image cannot be fetched, is not a pack, or is not trusted.
    pub(crate) async fn pull(
        &self,
        reference: &Reference,
        wants_every_signature: bool,
    ) -> Result<Pulled, Error> {
        let source = Source::Image(reference.clone());
        let digest = reference.pin().map_err(|error| error.context(&source))?;
        let trust = self.whole_trust()?;

        let mut demands = Vec::new();
        for entry in &self.document.packs {
            let image = entry.image.as_ref().and_then(|image| image.parse().ok());
            if image.and_then(|image: Reference| image.digest) == Some(digest) {
                demands.push(Wanted::new(entry).map_err(|error| self.blame(entry, error))?);
            }
        }
        let least = Wanted {
            source,
            pins: Pins::default(),
            threshold: 1,
            signature_repository: None,
        };
        let admit = |delivery: &Delivery| {
            let pack = least.admit(delivery, &trust)?;
            demands
                .iter()
                .try_fold(pack, |_, wanted| wanted.admit(delivery, &trust))
        };

        let request = ImageRequest {
            reference,
            // The last, since a flag's entry follows the config's.
            signature_repository: demands
                .iter()
                .rev()
                .find_map(|it| it.signature_repository.as_ref()),
            wants_every_signature,
        };
        let fetched = self.fetch(request, &trust, &admit).await;
        let (image, pack) = fetched.map_err(|error| error.context(&least.source))?;
        Ok(Pulled {
            verifies_as_files: admit(&pack.files().clone().into()).is_ok(),
            pack,
            image,
        })
    }
}
