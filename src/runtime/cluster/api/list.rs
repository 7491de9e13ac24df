//! Lists one kind, page by page.

use std::fmt::Write;

use http::StatusCode;

use super::page::{Items, Page};
use super::{Cluster, Kind};
use crate::Error;
use crate::language::object::{Object, Projection};
use crate::runtime::cluster::http::{Call, Reply, escape, parse};

const MAX_PAGES: usize = 10_000;
/// The most memory that the objects of one list take.
pub(crate) const MAX_KEPT_BYTES: u64 = 4 << 30;
/// How often a list starts again because its continue token has expired.
const MAX_RESTARTS: u32 = 2;
/// Pages grow by this factor after a token expires, and shrink by it after one is too large.
const RESIZE: u32 = 8;

/// The objects of one kind at one moment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    pub(crate) objects: Vec<Object>,
    /// Where a watch takes over.
    pub(crate) resource_version: String,
    /// Names the items that could not be read, and are missing from `objects`.
    pub(crate) gap: Option<Error>,
}

impl Listing {
    /// The objects, if none is missing. Only then can a query conclude that one is absent.
    pub(crate) fn complete(self) -> Result<Vec<Object>, Error> {
        self.gap.map_or(Ok(self.objects), Err)
    }
}

impl Kind {
    fn cannot_list(&self, error: Error) -> Error {
        let (plural, resource) = (&self.plural, &self.resource);
        error.context(format_args!("cannot list {plural} ({resource})"))
    }
}

impl Cluster {
    /// Lists `kind` in one namespace or in all. A cluster-scoped kind ignores `namespace`.
    pub(crate) async fn list(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        projection: &Projection,
    ) -> Result<Listing, Error> {
        self.list_counting(kind, namespace, projection, &|_| {})
            .await
    }

    /// Also tells `count` by how much each page changes the number of objects.
    pub(super) async fn list_counting(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        projection: &Projection,
        count: &(dyn Fn(isize) + Sync),
    ) -> Result<Listing, Error> {
        let (path, items) = (kind.path(namespace), Items::new(&kind.resource, projection));
        let pages = self.pages(&path, items, count).await;
        let pages = pages.map_err(|error| kind.cannot_list(error))?;
        let gap = pages.first_unreadable.map(|error| {
            kind.cannot_list(match pages.unreadable {
                1 => error.context("an item is unreadable"),
                all => error.context(format_args!("{all} items are unreadable, such as")),
            })
        });
        tracing::debug!(path, objects = pages.objects.len(), "listed");
        Ok(Listing {
            objects: pages.objects,
            resource_version: pages.resource_version,
            gap,
        })
    }

    async fn pages(
        &self,
        path: &str,
        mut items: Items<'_>,
        count: &(dyn Fn(isize) + Sync),
    ) -> Result<Pages, Error> {
        let (mut pages, mut limit, mut restarts) = (Pages::default(), self.page_size, 0);
        for _ in 0..MAX_PAGES {
            let mut path = format!("{path}?limit={limit}");
            if let Some(token) = &pages.next {
                let _ = write!(path, "&continue={}", escape(token));
            }
            let call = Call {
                accept: items.accept(),
                ..Call::get(&path)
            };
            let before = pages.objects.len().cast_signed();
            match self.read(call).await? {
                Reply::TooLarge(_) if limit > 1 => {
                    limit = (limit / RESIZE).max(1);
                    continue;
                }
                Reply::Refused(StatusCode::GONE, _) if restarts < MAX_RESTARTS => {
                    (pages, limit) = (Pages::default(), limit.saturating_mul(RESIZE));
                    restarts += 1;
                    count(-before);
                    continue;
                }
                reply => pages.add(parse(&reply.body()?)?, &mut items)?,
            }
            count(pages.objects.len().cast_signed() - before);
            if pages.next.is_none() {
                return Ok(pages);
            }
        }
        Err(Error::invalid(format!(
            "it has more than {MAX_PAGES} pages"
        )))
    }
}

/// What the pages of a list have held so far.
#[derive(Default)]
struct Pages {
    objects: Vec<Object>,
    kept_bytes: u64,
    unreadable: usize,
    first_unreadable: Option<Error>,
    resource_version: String,
    next: Option<String>,
}

impl Pages {
    fn add(&mut self, page: Page<'_>, items: &mut Items<'_>) -> Result<(), Error> {
        let next = page.metadata.next.filter(|token| !token.is_empty());
        if next.is_some() && next == self.next {
            return Err(Error::retry("the server gave the same page twice"));
        }
        (self.next, self.resource_version) = (next, page.metadata.resource_version);

        for item in page.items.into_iter().flatten() {
            match items.build(item) {
                Ok(object) => {
                    self.kept_bytes += object.heap_bytes() as u64;
                    self.objects.push(object);
                }
                Err(error) => {
                    self.unreadable += 1;
                    self.first_unreadable.get_or_insert(error);
                }
            }
            if self.kept_bytes > MAX_KEPT_BYTES {
                let message = format!("its objects take more than {} GiB", MAX_KEPT_BYTES >> 30);
                return Err(Error::invalid(message).with_hint("scan one namespace at a time"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::catalog::Catalog;
    use crate::engine::query::Resource;

    #[test]
    fn a_list_ends_at_the_object_that_takes_it_past_its_memory() {
        let (pods, catalog) = (
            Resource::new("v1", "Pod"),
            Catalog::builder().build().unwrap(),
        );
        let page = br#"{"items": [{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}]}"#;
        let mut pages = Pages {
            kept_bytes: MAX_KEPT_BYTES,
            ..Pages::default()
        };
        let mut items = Items::new(&pods, catalog.projection());
        let error = pages.add(parse(page).unwrap(), &mut items).unwrap_err();
        assert_eq!(error.message(), "its objects take more than 4 GiB");
        assert_eq!(pages.objects.len(), 1);
    }
}
