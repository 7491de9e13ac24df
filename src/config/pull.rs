//! Finds a copy of an image that verifies: in the cache, on a mirror, or at its registry.

use std::path::Path;
use std::sync::Arc;

use super::document::RegistryEntry;
use super::entry::{Source, Wanted};
use super::signers::KeyFiles;
use super::{Config, Origin};
use crate::source::oci::Image;
use crate::source::reference::{canonical_host, is_host, is_repository};
use crate::source::registry::{Access, Endpoint, Session};
use crate::source::{Delivery, Reference, cache, export};
use crate::trust::{Pins, Trust, Verified};
use crate::{Error, ErrorKind};

/// A pack that [`Config::pull`] has verified, with the exact bytes of its image and signatures.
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
    /// Adds the signers, packs and registries of `more`, as a command's flags add to its config.
    #[must_use]
    pub fn extended(mut self, more: &Self) -> Self {
        let (ours, theirs) = (Arc::make_mut(&mut self.document), &more.document);
        ours.trust.extend_from_slice(&theirs.trust);
        ours.packs.extend_from_slice(&theirs.packs);
        ours.registries.extend_from_slice(&theirs.registries);
        self.is_sensitive |= more.is_sensitive;
        // A reload from the file would lose the additions.
        (self.origin, self.digest) = (Origin::Value, None);
        self
    }

    /// Fetches and verifies one image without compiling it. It needs a Tokio runtime.
    ///
    /// The threshold and pins of each entry of `packs` with the same digest apply.
    ///
    /// # Errors
    ///
    /// If the image cannot be fetched, is not a pack, or is not trusted.
    pub async fn pull(&self, reference: &Reference) -> Result<Pulled, Error> {
        let source = Source::Image(reference.clone());
        let digest = reference.pin().map_err(|error| error.context(&source))?;
        let (trust, errors) = KeyFiles::read(self).trust(self);
        errors.into_iter().next().map_or(Ok(()), Err)?;

        let mut demands = Vec::new();
        for entry in &self.document.packs {
            let image = entry.image.as_ref().and_then(|image| image.parse().ok());
            if image.as_ref().and_then(Reference::digest) == Some(digest) {
                demands.push(Wanted::new(entry).map_err(|error| self.blame(entry, error))?);
            }
        }
        let least = Wanted {
            source,
            pins: Pins::default(),
            threshold: 1,
        };
        let admit = |delivery: &Delivery| {
            let pack = least.admit(delivery, &trust)?;
            demands
                .iter()
                .try_fold(pack, |_, wanted| wanted.admit(delivery, &trust))
        };

        let fetched = self.fetch(reference, &trust, &admit).await;
        let (image, pack) = fetched.map_err(|error| error.context(&least.source))?;
        Ok(Pulled {
            verifies_as_files: admit(&pack.files().clone().into()).is_ok(),
            pack,
            image,
        })
    }

    /// The first copy that `admit` accepts. One that lost its signature does not hide the next.
    pub(super) async fn fetch(
        &self,
        reference: &Reference,
        trust: &Trust,
        admit: &(impl Fn(&Delivery) -> Result<Verified, Error> + Sync),
    ) -> Result<(Image, Verified), Error> {
        let digest = reference.pin()?;
        trust.check_not_revoked(digest)?;
        let mut failures = Failures::default();
        let mut judge = |place: String, image: Result<Image, Error>| {
            let was_fetched = image.is_ok();
            let judged = image.and_then(|image| admit(&image.delivery).map(|pack| (image, pack)));
            judged
                .map_err(|error| failures.add(place, error, was_fetched))
                .ok()
        };

        let cache = self.document.cache.as_deref();
        let cache = cache.map(|directory| cache::Entry::new(directory, digest));
        let cached = cache.as_ref().and_then(cache::Entry::read);
        if let Some(found) = cached.and_then(|image| judge("the cache".into(), image)) {
            return Ok(found);
        }
        for copy in self.mirrors(reference)?.iter().chain([reference]) {
            let image = async { Image::fetch(&self.session(copy, Access::Pull)?, digest).await };
            let place = format!("{}/{}", copy.host, copy.repository);
            if let Some((image, pack)) = judge(place, image.await) {
                if let Some(Err(error)) = cache.map(|cache| cache.write(&image)) {
                    tracing::warn!(%error, "a pack was not cached");
                }
                return Ok((image, pack));
            }
        }
        Err(failures.into_error())
    }

    pub(crate) fn session(&self, reference: &Reference, access: Access) -> Result<Session, Error> {
        if let Some(entry) = self
            .document
            .registries
            .iter()
            .find(|entry| !is_host(&entry.host))
        {
            let error = entry.host.error("expected a host, with no scheme or path");
            return Err(self.discreet(error));
        }
        // Where several entries name the host, as a config and a flag may, the later one wins.
        let mut endpoint = Endpoint::default();
        for entry in self.registries(&reference.host).cloned() {
            endpoint.plain_http |= entry.plain_http;
            endpoint.ca_file = entry.ca_file.or(endpoint.ca_file);
            endpoint.pull_secret = entry.pull_secret.or(endpoint.pull_secret);
            endpoint.proxy = entry
                .proxy
                .map(|url| url.expose().into())
                .or(endpoint.proxy);
            endpoint.token_hosts.extend(entry.token_hosts);
            endpoint.timeout = entry.timeout.map(|timeout| *timeout).or(endpoint.timeout);
        }
        Session::new(reference, endpoint, access)
    }

    fn mirrors(&self, reference: &Reference) -> Result<Vec<Reference>, Error> {
        let mirrors = self
            .registries(&reference.host)
            .flat_map(|entry| &entry.mirrors);
        Result::from_iter(mirrors.map(|mirror| {
            let full = format!("{mirror}/{}", reference.repository);
            match full.split_once('/') {
                Some((host, repository)) if is_host(host) && is_repository(repository) => {
                    Ok(Reference {
                        host: canonical_host(host),
                        repository: repository.to_owned(),
                        ..reference.clone()
                    })
                }
                _ => {
                    Err(self.discreet(mirror.error("expected HOST or HOST/PREFIX, with no scheme")))
                }
            }
        }))
    }

    fn registries(&self, host: &str) -> impl Iterator<Item = &RegistryEntry> {
        let entries = self.document.registries.iter();
        entries.filter(move |entry| canonical_host(&entry.host) == host)
    }
}

/// Why each copy would not do, in the order tried.
#[derive(Default)]
struct Failures(Vec<Failure>);

struct Failure {
    place: String,
    error: Error,
    /// Whether the pack itself was judged, which tells more than that a place is down.
    is_verdict: bool,
}

impl Failures {
    fn add(&mut self, place: String, error: Error, was_fetched: bool) {
        let is_verdict = was_fetched && error.kind() != ErrorKind::Retry;
        self.0.push(Failure {
            place,
            error,
            is_verdict,
        });
    }

    fn into_error(mut self) -> Error {
        self.0.sort_by_key(|failure| failure.is_verdict);
        let Some(Failure {
            place, mut error, ..
        }) = self.0.pop()
        else {
            return Error::retry("there is nowhere to pull from");
        };
        if !self.0.is_empty() {
            error = error.context(format_args!("in {place}"));
        }
        self.0.iter().fold(error, |error, other| {
            error.with_note(format!(
                "also tried {}: {}",
                other.place,
                other.error.message()
            ))
        })
    }
}
