//! A small client for OCI registries.
//!
//! It is not `oci-client`, which reads manifests, tokens and error bodies without a limit, does
//! not page referrers, and sends a login to whatever host a challenge names.

mod challenge;
mod login;
#[cfg(feature = "cli")]
mod push;
mod session;
mod transport;

use std::path::PathBuf;
use std::time::Duration;

use reqwest::{Method, StatusCode, Url};

pub(crate) use session::{Access, Session};
use transport::{Reply, Request};

use super::oci::manifest::{self, MAX_MANIFEST_BYTES, Manifest};
use super::oci::{Blob, Candidate, Listing, MAX_ATTACHMENTS, Store, Tags};
use crate::supply::files::Digest;
use crate::{Error, ErrorKind};

/// Referrers that are listed, of which the likeliest [`MAX_ATTACHMENTS`] are examined.
const MAX_LISTED: usize = 4096;

/// How to reach one registry.
#[derive(Clone, Default)]
pub(crate) struct Endpoint {
    pub(crate) plain_http: bool,
    pub(crate) ca_file: Option<PathBuf>,
    pub(crate) pull_secret: Option<PathBuf>,
    /// May hold a password.
    pub(crate) proxy: Option<String>,
    pub(crate) token_hosts: Vec<String>,
    pub(crate) timeout: Option<Duration>,
}

impl Session {
    async fn get_manifest(&self, url: Url) -> Result<Reply, Error> {
        use manifest::{DOCKER_IMAGE, DOCKER_INDEX, IMAGE, INDEX};
        let accepted = [IMAGE, INDEX, DOCKER_IMAGE, DOCKER_INDEX].join(", ");
        let request = Request::new(Method::GET, url).reading(MAX_MANIFEST_BYTES);
        self.call(request.accepting(&accepted)).await
    }

    async fn tagged(&self, tag: &str) -> Result<Option<Vec<u8>>, Error> {
        match self.get_manifest(self.url("manifests", tag)).await? {
            reply if reply.status == StatusCode::NOT_FOUND => Ok(None),
            reply => Ok(Some(reply.success()?.body)),
        }
    }

    /// Pages through the referrers API. What was `found` before a page failed still counts.
    async fn referrers(&self, image: Digest, found: &mut Vec<Candidate>) -> Result<bool, Error> {
        // Registries that lack the API refuse it in many ways, and some answer with a web page.
        let first = self.get_manifest(self.url("referrers", image)).await;
        let mut page = match first.and_then(Reply::success) {
            Ok(page) if Manifest::parse(&page.body).is_ok() => page,
            Err(error) if error.kind() != ErrorKind::Invalid => return Err(error),
            _ => return Ok(false),
        };
        for _ in 0..MAX_ATTACHMENTS {
            let entries = Manifest::parse(&page.body)?.manifests;
            found.extend(entries.into_iter().map(Candidate::Referrer));
            let Some(next) = page.next_page()? else {
                return Ok(true);
            };
            if found.len() > MAX_LISTED {
                break;
            }
            page = self.get_manifest(next).await?.success()?;
        }
        Err(Error::untrusted(format!(
            "it exceeds the limit of {MAX_ATTACHMENTS} pages or {MAX_LISTED} entries"
        )))
    }
}

impl Store for Session {
    fn name(&self) -> String {
        self.repository()
    }

    async fn manifest(&self, digest: Digest) -> Result<Vec<u8>, Error> {
        self.tagged(&digest.to_string()).await?.ok_or_else(|| {
            Error::invalid(format!("the manifest was not found in {}", self.name())).with_hint(
                "pin the digest that `celpack push` printed last, not the content digest",
            )
        })
    }

    async fn blob(&self, digest: Digest, size: u64) -> Result<Vec<u8>, Error> {
        let request = Request::new(Method::GET, self.url("blobs", digest)).reading(size);
        Ok(self.call(request).await?.success()?.body)
    }

    async fn attachments(&self, image: Digest) -> Listing {
        let tags = Tags::of(image);
        let mut listed = Vec::new();
        // The fallback tag is read even where the API is served, since a copy may have brought it.
        let (api, fallback, signatures) = futures_util::future::join3(
            self.referrers(image, &mut listed),
            self.tagged(&tags.referrers),
            self.tagged(&tags.signatures),
        )
        .await;

        let mut listing = Listing::default();
        match api {
            Ok(true) => listing.record("the referrers API", Ok(listed)),
            Ok(false) => listing
                .notes
                .push("the registry has no referrers API".into()),
            Err(error) => {
                listing.candidates = listed;
                listing.record("the referrers API", Err(error));
            }
        }
        // `cosign copy` leaves the image itself under this tag, which then lists nothing.
        let fallback = fallback.map(|index| {
            let index = index.and_then(|index| Manifest::parse(&index).ok());
            let entries = index.unwrap_or_default().manifests;
            entries.into_iter().map(Candidate::Referrer).collect()
        });
        listing.record(&format!("the tag {}", tags.referrers), fallback);
        let signatures =
            signatures.map(|m| Vec::from_iter(m.map(Blob::new).map(Candidate::Tagged)));
        listing.record(&format!("the tag {}", tags.signatures), signatures);

        if listing.candidates.is_empty() && listing.unfinished.is_none() {
            listing.attested = matches!(self.tagged(&tags.attestations).await, Ok(Some(_)));
        }
        listing
    }
}
