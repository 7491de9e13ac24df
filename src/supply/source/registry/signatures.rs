//! Searches repositories for an image's signatures, in every place that cosign keeps them.

use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::sync::watch;

use super::Session;
use super::reply::Reply;
use crate::supply::files::Digest;
use crate::supply::source::Delivery;
use crate::supply::source::oci::manifest::Manifest;
use crate::supply::source::oci::{
    Blob, Candidate, Found, Image, Listing, MAX_ATTACHMENTS, Search, Store, Tags,
};
use crate::{Error, ErrorKind};

/// Referrers that are listed, of which the likeliest [`MAX_ATTACHMENTS`] are examined.
const MAX_LISTED: usize = 4096;
/// How long a place has left to answer, once the signatures from elsewhere are enough.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
enum Place {
    ReferrersApi,
    /// Read even where the API is served, since a copy may have brought it.
    ReferrersTag,
    SignatureTag,
}

/// Attaches to `image` the signatures that `repositories` have for it.
///
/// All places are searched at once, so one that is blocked or down does not hold up the others.
pub(crate) async fn find_signatures(
    image: &mut Image,
    repositories: &[Session],
    is_enough: impl Fn(&Delivery) -> bool,
) {
    let digest = image.digest();
    let search = Search::new(digest);
    let has_enough = watch::Sender::new(is_enough(&image.delivery));
    let grace_is_over = async || {
        // The sender outlives this wait, so it cannot fail.
        let _ = has_enough.subscribe().wait_for(|it| *it).await;
        tokio::time::sleep(GRACE).await;
    };
    let search_in = async |number: usize, session: &Session, place| {
        let mut name = place_name(place, digest);
        if repositories.len() > 1 {
            name = format!("{name} of {}", session.name());
        }
        let mut listing = Listing::default();
        tokio::select! {
            () = session.list(place, digest, &name, &mut listing) => {}
            () = grace_is_over() => {
                listing.record(&name, Err(Error::retry("it did not answer in time")));
            }
        }
        (number, search.gather(session, listing).await)
    };

    let mut searches = FuturesUnordered::new();
    for session in repositories {
        for place in [
            Place::ReferrersApi,
            Place::ReferrersTag,
            Place::SignatureTag,
        ] {
            searches.push(search_in(searches.len(), session, place));
        }
    }
    // In the order of the places and not of their answers, so that a pull always gives the same.
    let mut all = vec![Found::default(); searches.len()];
    while let Some((number, found)) = searches.next().await {
        let has_signatures = !found.signatures.is_empty();
        if let Some(slot) = all.get_mut(number) {
            *slot = found;
        }
        image.attach(&all);
        if has_signatures && !*has_enough.borrow() && is_enough(&image.delivery) {
            has_enough.send_replace(true);
        }
    }

    // An attestation serves only to explain a refusal.
    let is_bare = |found: &Found| found.signatures.is_empty() && found.unfinished.is_none();
    if !*has_enough.borrow() && all.iter().all(is_bare) {
        let mut last = Found::default();
        for session in repositories {
            let attestation = session.tagged(&Tags::of(digest).attestations).await;
            last.attested |= matches!(attestation, Ok(Some(_)));
        }
        all.push(last);
        image.attach(&all);
    }
}

fn place_name(place: Place, image: Digest) -> String {
    match place {
        Place::ReferrersApi => "the referrers API".to_owned(),
        Place::ReferrersTag => format!("the tag {}", Tags::of(image).referrers),
        Place::SignatureTag => format!("the tag {}", Tags::of(image).signatures),
    }
}

impl Session {
    async fn list(&self, place: Place, image: Digest, name: &str, listing: &mut Listing) {
        let tags = Tags::of(image);
        let answer = match place {
            Place::ReferrersApi => match self.referrers(image, &mut listing.candidates).await {
                Ok(true) => Ok(std::mem::take(&mut listing.candidates)),
                Ok(false) => {
                    let host = &self.home.host;
                    listing
                        .notes
                        .push(format!("the registry {host} has no referrers API"));
                    return;
                }
                Err(error) => Err(error),
            },
            // `cosign copy` leaves the image itself under this tag, which then lists nothing.
            Place::ReferrersTag => self.tagged(&tags.referrers).await.map(|index| {
                let index = index.and_then(|index| Manifest::parse(&index).ok());
                let entries = index.unwrap_or_default().manifests;
                entries.into_iter().map(Candidate::Referrer).collect()
            }),
            Place::SignatureTag => {
                let manifest = self.tagged(&tags.signatures).await;
                manifest.map(|it| Vec::from_iter(it.map(Blob::new).map(Candidate::Tagged)))
            }
        };
        listing.record(name, answer);
    }

    /// Pages through the referrers API, and tells whether there is one. What was `found` before a
    /// page failed still counts.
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
