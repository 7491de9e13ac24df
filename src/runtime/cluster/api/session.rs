//! The lists of one scan, each fetched once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::OnceCell;

use super::progress::Progress;
use super::{Cluster, Discovery, Kind, Listing};
use crate::Error;
use crate::engine::query::{Answer, LogsRequest, ObjectsRequest, Reader};
use crate::language::object::{Object, Projection};

type Slot = Arc<OnceCell<Result<Listing, Error>>>;

/// A reader that remembers. Rules may spell one kind in several ways, and ask for it in one
/// namespace when it has been listed in all.
pub(super) struct Session<'s> {
    cluster: &'s Cluster,
    discovery: &'s Discovery,
    projection: &'s Projection,
    /// By URL path.
    lists: Mutex<HashMap<String, Slot>>,
    progress: Mutex<Progress>,
    observer: &'s (dyn Fn(Progress) + Sync),
}

impl<'s> Session<'s> {
    pub(super) fn new(
        cluster: &'s Cluster,
        discovery: &'s Discovery,
        projection: &'s Projection,
        observer: &'s (dyn Fn(Progress) + Sync),
    ) -> Self {
        Self {
            cluster,
            discovery,
            projection,
            lists: Mutex::default(),
            progress: Mutex::default(),
            observer,
        }
    }

    /// Announces a list that will be needed, so that progress can be told against the whole.
    pub(super) fn expect(&self, kind: &Kind, namespace: Option<&str>) -> Slot {
        let mut lists = self.lists.lock().unwrap_or_else(PoisonError::into_inner);
        let everywhere = lists.get(&kind.path(None));
        // An account that may not list a kind everywhere may still list it in one namespace.
        if let Some(slot) = everywhere.filter(|it| matches!(it.get(), Some(Ok(_)))) {
            return Arc::clone(slot);
        }
        let slot = Arc::clone(lists.entry(kind.path(namespace)).or_default());
        self.advance(|progress| progress.lists = lists.len());
        slot
    }

    pub(super) async fn list(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
    ) -> Result<Listing, Error> {
        let count = |more| self.advance(|it| it.objects = it.objects.saturating_add_signed(more));
        let fetch = || async {
            let listing = (self.cluster)
                .list_counting(kind, namespace, self.projection, &count)
                .await;
            self.advance(|progress| progress.listed += 1);
            listing
        };
        let slot = self.expect(kind, namespace);
        let mut listing = slot.get_or_init(fetch).await.clone()?;
        if kind.is_namespaced && namespace.is_some() {
            listing.objects.retain(|it| it.namespace() == namespace);
        }
        Ok(listing)
    }

    fn advance(&self, change: impl FnOnce(&mut Progress)) {
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut progress);
        (self.observer)(*progress);
    }
}

impl Reader for Session<'_> {
    async fn objects(&self, request: &ObjectsRequest) -> Answer<Vec<Object>> {
        let list = |kind| async move { self.list(kind, request.namespace()).await?.complete() };
        self.discovery.answer(request.resource(), list).await
    }

    async fn logs(&self, request: &LogsRequest) -> Answer<String> {
        self.cluster.logs(request).await
    }
}
