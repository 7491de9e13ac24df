//! Finds a copy of an image that verifies: in the cache, on a mirror, or at its registry.

use crate::load::config::Config;
use crate::load::config::document::RegistryEntry;
use crate::supply::source::oci::Image;
use crate::supply::source::reference::canonical_host;
use crate::supply::source::registry::{Access, Endpoint, Session};
use crate::supply::source::{Delivery, Reference, cache};
use crate::supply::trust::{Trust, Verified};
use crate::{Error, ErrorKind};

impl Config {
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
        self.check_registries()?;
        for copy in self.mirrors(reference).iter().chain([reference]) {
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
        self.check_registries()?;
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

    fn mirrors(&self, reference: &Reference) -> Vec<Reference> {
        let entries = self.registries(&reference.host);
        let mirrors = entries.flat_map(|entry| &entry.mirrors);
        Vec::from_iter(mirrors.map(|mirror| {
            let (host, repository) = match mirror.split_once('/') {
                Some((host, prefix)) => (host, format!("{prefix}/{}", reference.repository)),
                None => (mirror.as_str(), reference.repository.clone()),
            };
            Reference {
                host: canonical_host(host),
                repository,
                ..reference.clone()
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
