//! Finds a copy of an image that verifies: in the cache, on a mirror, or at its registry.

use crate::load::config::Config;
use crate::supply::source::oci::Image;
use crate::supply::source::reference::canonical_host;
use crate::supply::source::registry::{Access, Endpoints, Session, find_signatures};
use crate::supply::source::{Delivery, Reference, cache};
use crate::supply::trust::{Trust, Verified};
use crate::{Error, ErrorKind};

/// An image to pull, and how far to look for its signatures.
#[derive(Clone, Copy)]
pub(super) struct ImageRequest<'a> {
    pub(super) reference: &'a Reference,
    /// A repository that is searched beside the image's own.
    pub(super) signature_repository: Option<&'a Reference>,
    /// Whether to fetch the registry's signatures even if those in-band are enough.
    pub(super) wants_every_signature: bool,
}

impl Config {
    /// The first copy that `admit` accepts. One that lost its signature does not hide the next.
    pub(super) async fn fetch(
        &self,
        request: ImageRequest<'_>,
        trust: &Trust,
        admit: &(impl Fn(&Delivery) -> Result<Verified, Error> + Sync),
    ) -> Result<(Image, Verified), Error> {
        let digest = request.reference.pin()?;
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
        let mut cached = cached.and_then(|image| judge("the cache".into(), image));
        // The cache has only the signatures that were needed, so it is the last resort for all.
        if let Some(found) = cached.take_if(|_| !request.wants_every_signature) {
            return Ok(found);
        }
        self.check_registries()?;
        for copy in self.copies(request.reference) {
            let image = self.fetch_copy(&copy, request, |delivery| admit(delivery).is_ok());
            let place = format!("{}/{}", copy.host, copy.repository);
            if let Some((image, pack)) = judge(place, image.await) {
                if let Some(Err(error)) = cache.map(|cache| cache.write(&image)) {
                    tracing::warn!(%error, "a pack was not cached");
                }
                return Ok((image, pack));
            }
        }
        let error = failures.into_error();
        let Some((mut image, pack)) = cached else {
            return Err(error);
        };
        if let Some(provenance) = &mut image.delivery.image {
            provenance.unfinished = Some(error);
        }
        Ok((image, pack))
    }

    async fn fetch_copy(
        &self,
        copy: &Reference,
        request: ImageRequest<'_>,
        is_enough: impl Fn(&Delivery) -> bool,
    ) -> Result<Image, Error> {
        let session = self.session(copy, Access::Pull)?;
        let mut image = Image::fetch(&session, copy.pin()?).await?;
        if request.wants_every_signature || !is_enough(&image.delivery) {
            let mut repositories = vec![session];
            for other in request
                .signature_repository
                .iter()
                .flat_map(|it| self.copies(it))
            {
                repositories.push(self.session(&other, Access::Pull)?);
            }
            find_signatures(&mut image, &repositories, is_enough).await;
        }
        Ok(image)
    }

    pub(crate) fn session(&self, reference: &Reference, access: Access) -> Result<Session, Error> {
        self.check_registries()?;
        // Where several entries name a host, as a config and a flag may, the later one wins.
        let mut endpoints = Endpoints::new();
        for entry in self.document.registries.iter().cloned() {
            let endpoint = endpoints.entry(canonical_host(&entry.host)).or_default();
            let proxy = entry.proxy.map(|url| url.expose().to_owned());
            endpoint.plain_http |= entry.plain_http;
            endpoint.ca_file = entry.ca_file.or(endpoint.ca_file.take());
            endpoint.pull_secret = entry.pull_secret.or(endpoint.pull_secret.take());
            endpoint.proxy = proxy.or(endpoint.proxy.take());
            endpoint.token_hosts.extend(entry.token_hosts);
            endpoint.timeout = entry.timeout.map(|timeout| *timeout).or(endpoint.timeout);
        }
        Session::new(reference, endpoints, access)
    }

    /// The repository on each of its registry's mirrors, and then on the registry itself.
    fn copies(&self, reference: &Reference) -> Vec<Reference> {
        let entries = self.document.registries.iter();
        let entries = entries.filter(|entry| canonical_host(&entry.host) == reference.host);
        let mirrored = entries.flat_map(|entry| &entry.mirrors).map(|mirror| {
            let (host, repository) = match mirror.split_once('/') {
                Some((host, prefix)) => (host, format!("{prefix}/{}", reference.repository)),
                None => (mirror.as_str(), reference.repository.clone()),
            };
            Reference {
                host: canonical_host(host),
                repository,
                ..reference.clone()
            }
        });
        mirrored.chain([reference.clone()]).collect()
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
