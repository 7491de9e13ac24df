//! Fits what is watched to the catalog, and to what the cluster serves.

use std::sync::Arc;

use tokio::time::Instant;

use super::Event;
use super::engine::Engine;
use super::sources::Wanted;
use crate::Error;
use crate::base::text::is_dns_label;
use crate::engine::catalog::Catalog;
use crate::engine::query::Reader;
use crate::engine::report::Inactive;
use crate::runtime::cluster::api::{Discovery, Gaps};

/// A catalog, fitted to what the cluster serves.
pub(super) struct Setup {
    pub(super) catalog: Catalog,
    pub(super) discovery: Arc<Discovery>,
    inactive: Vec<Inactive>,
    wanted: Wanted,
    /// Why some API versions cannot be looked into.
    pub(super) failures: Vec<String>,
}

impl<R: Reader + Send + 'static> Engine<R> {
    /// Asks what the cluster serves, in the background, unless that is being asked already.
    pub(super) fn discover(&mut self) {
        if self.discovering.is_empty() {
            let cluster = self.cluster.clone();
            self.discovering
                .spawn(async move { cluster.discover().await });
        }
    }

    pub(super) async fn discovered(&mut self, result: Result<Arc<Discovery>, Error>) {
        let was_reachable = self.unreachable.take().is_none();
        match (result, &self.setup) {
            // Fitting links the catalog anew if a pack is inactive.
            (Ok(discovery), Some(setup)) if discovery == setup.discovery => {}
            (Ok(discovery), _) if self.sources.contradicts(&discovery) => {}
            (Ok(discovery), Some(_)) => self.fit(discovery, false).await,
            (Ok(discovery), None) => self.begin(discovery).await,
            (Err(error), _) => {
                // The feeds tell of most outages, but a frozen server looks like a quiet one to them.
                let is_news = was_reachable && self.sources.errors().next().is_none();
                if is_news || self.setup.is_none() {
                    self.tell_error(None, &error).await;
                }
                self.unreachable = Some(error);
            }
        }
    }

    async fn begin(&mut self, discovery: Arc<Discovery>) {
        if let Some(name) = self.sources.namespace.clone()
            && let Err(error) = self.cluster.check_namespace(&name).await
        {
            self.tell_error(None, &error).await;
            // A namespace with a valid name may yet be created.
            if !is_dns_label(&name) {
                return;
            }
        }
        self.fit(discovery, false).await;
    }

    /// Takes a new catalog without asking the cluster, so that a revocation does not wait for it.
    pub(super) async fn swap(&mut self) {
        if let Some(setup) = &self.setup {
            self.fit(Arc::clone(&setup.discovery), true).await;
        }
    }

    /// Watches what the current catalog needs of what the cluster serves.
    async fn fit(&mut self, discovery: Arc<Discovery>, is_swap: bool) {
        let (catalog, inactive) = self.handle.catalog().serving(|it| discovery.serves(it));
        let mut gaps = Gaps::new(&catalog);
        let is_namespaced = self.sources.namespace.is_some();
        let subjects = gaps.select(discovery.subjects(&catalog), is_namespaced);
        let wanted = Wanted::new(&catalog, &discovery, subjects);
        if let Some(setup) = self
            .setup
            .as_mut()
            .filter(|it| !is_swap && it.wanted == wanted && it.inactive == inactive)
        {
            setup.discovery = discovery;
            return;
        }

        tracing::debug!(is_swap, "looking at every object again");
        self.sources.want(&wanted, catalog.projection(), &discovery);
        self.fetches.abort();
        self.outside_fetches.abort();
        self.start_over();
        self.is_syncing = true;
        self.fitted_at = Instant::now();
        if is_swap {
            self.skipped.clear();
            self.cut_off.clear();
        }
        let before = self.setup.take().filter(|_| !is_swap);
        for pack in &inactive {
            if !before.as_ref().is_some_and(|it| it.inactive.contains(pack)) {
                self.send(Event::Inactive(pack.clone()).into()).await;
            }
        }
        let failures = self.tell_gaps(gaps, &catalog).await;
        self.setup = Some(Setup {
            catalog,
            discovery,
            inactive,
            wanted,
            failures,
        });
    }
}
