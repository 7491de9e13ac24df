//! Links what the rules have said, and tells how the findings differ from what was last told.

use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use super::Event;
use super::engine::Engine;
use super::update::Update;
use crate::engine::catalog::Catalog;
use crate::engine::query::{ObjectKey, Reader};
use crate::engine::report::{Ending, Finding};

/// How long news waits for the objects that are still to be looked at, which may be its roots.
const PATIENCE_FOR_ROOTS: Duration = Duration::from_millis(300);

impl<R: Reader + Send + 'static> Engine<R> {
    /// How long the news that has not been told can still wait, if there is any.
    pub(super) fn until_news_is_overdue(&self) -> Option<Duration> {
        Some(PATIENCE_FOR_ROOTS.saturating_sub(self.untold_since?.elapsed()))
    }

    pub(super) async fn tell_news(&mut self, catalog: &Catalog) {
        if self.links.has_changes() || !self.ended.is_empty() {
            self.untold_since.get_or_insert_with(Instant::now);
        }
        let is_settled = !self.ledger.has_marked() && self.unsettled.is_empty();
        // At the start, each finding is told once, with all its links.
        let is_overdue = self.until_news_is_overdue() == Some(Duration::ZERO)
            && (self.has_synced || !self.ledger.has_marked());
        if (is_settled || is_overdue) && self.untold_since.take().is_some() {
            self.tell_changes(catalog).await;
            self.untold_since = self.links.has_changes().then(Instant::now);
        }
        if is_settled && self.sources.is_ready() && std::mem::take(&mut self.is_syncing) {
            self.has_synced = true;
            self.send(Event::Synced.into()).await;
        }
    }

    async fn tell_changes(&mut self, catalog: &Catalog) {
        // An object that only waits for a resync has been seen as it is.
        let is_unseen = |key: &ObjectKey| {
            self.unsettled.contains(key)
                || self.ledger.has_changed(key)
                || (self.is_syncing && self.ledger.is_marked(key))
        };
        let relinked =
            self.links
                .relink(&self.memory, is_unseen, catalog.unseen_roots(&self.budget));

        // A finding may have ended and begun again since the last news.
        let mut ended = std::mem::take(&mut self.ended);
        let standing: foldhash::HashSet<_> = relinked.findings.iter().map(Finding::id).collect();
        ended.retain(|(id, _)| !standing.contains(id.as_str()));
        ended.extend(
            relinked
                .unneeded
                .into_iter()
                .map(|id| (id, Ending::OutOfScope)),
        );

        for finding in relinked.findings {
            if let Some(update) = Update::observe(&self.memory, finding, SystemTime::now()) {
                self.send(update).await;
            }
        }
        for (id, ending) in ended {
            if let Some(update) = Update::end(&self.memory, id, ending) {
                self.send(update).await;
            }
        }
    }

    /// Names each pack that has just been cut off, and has what it said looked at again.
    pub(super) async fn tell_cut_off(&mut self, catalog: &Catalog) {
        self.links.change_all();
        self.exhausted_at.get_or_insert_with(Instant::now);
        self.ledger.mark_where(|_, record| record.has_findings);
        let packs = catalog.cut_off(&self.budget);
        let untold = packs.filter(|it| self.cut_off.insert(it.manifest().name().to_owned()));
        for failure in Vec::from_iter(untold.map(|it| it.cut_off_failure())) {
            self.tell_failure(failure).await;
        }
    }
}
