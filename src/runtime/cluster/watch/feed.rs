//! Keeps one kind coming: lists it, watches it, and does so again whenever it has to.

use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use crate::Error;
use crate::base::retry::Backoff;
use crate::language::object::Projection;
use crate::runtime::cluster::api::{Change, Cluster, End, Kind, Listing};

const BACKOFF: Backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(12));

/// A watch that has lasted this long was sound, so the next one need not wait.
const SOUND: Duration = Duration::from_secs(5);

/// How often a kind that cannot be watched is listed.
const POLL: Duration = Duration::from_secs(60);

pub(super) enum News {
    Listed(Listing),
    Changed(Change),
    /// The watch is running, after whatever was wrong.
    Watching,
    Broken(Error),
    /// The server says that there is no such kind.
    Gone,
}

pub(super) struct Feed {
    /// Tells its news from that of a feed which it has replaced.
    pub(super) id: u64,
    pub(super) cluster: Cluster,
    pub(super) kind: Kind,
    pub(super) namespace: Option<String>,
    pub(super) projection: Projection,
    pub(super) news: mpsc::Sender<(u64, News)>,
}

impl Feed {
    /// Runs until it is aborted.
    pub(super) async fn run(self) {
        let mut position = None;
        let mut backoff = BACKOFF;
        let mut was_away = false;
        loop {
            let begun = Instant::now();
            match self.follow(&mut position, was_away).await {
                End::Closed => {}
                End::Expired => position = None,
                End::Gone => {
                    position = None;
                    self.send(News::Gone).await;
                }
                End::Failed(error) => {
                    was_away |= error.http_status().is_none_or(|status| status >= 500);
                    self.send(News::Broken(error)).await;
                }
            }
            was_away &= position.is_some();
            if begun.elapsed() >= SOUND {
                backoff = BACKOFF;
            }
            sleep(backoff.next_wait()).await;
        }
    }

    /// Lists, unless there is a `position` to go on from, and then watches for as long as it can.
    async fn follow(&self, position: &mut Option<String>, was_away: bool) -> End {
        let (kind, namespace) = (&self.kind, self.namespace.as_deref());
        let resumed = position.clone();
        let position = match position {
            Some(position) => position,
            None => match self.cluster.list(kind, namespace, &self.projection).await {
                Ok(listing) => {
                    let position = position.insert(listing.resource_version.clone());
                    let is_whole = listing.gap.is_none();
                    self.send(News::Listed(listing)).await;
                    // A watch would not say when the unreadable item has been mended.
                    if !kind.is_watchable || !is_whole {
                        sleep(POLL).await;
                        return End::Expired;
                    }
                    position
                }
                Err(error) if error.http_status() == Some(404) => return End::Gone,
                Err(error) => return End::Failed(error),
            },
        };

        let end = match self
            .cluster
            .changes(kind, namespace, &self.projection, position)
            .await
        {
            Ok(mut changes) => {
                if let Some(resumed) = resumed
                    && self.may_have_been_restored(&resumed, was_away).await
                {
                    return End::Expired;
                }
                self.send(News::Watching).await;
                loop {
                    match changes.next().await {
                        Ok(change) => self.send(News::Changed(change)).await,
                        Err(end) => break end,
                    }
                }
            }
            Err(end) => end,
        };
        match end {
            // An outage is one failure, however many kinds it hits.
            End::Failed(error) if error.kind() == crate::ErrorKind::Retry => {
                End::Failed(error.context("cannot watch"))
            }
            End::Failed(error) => {
                End::Failed(error.context(format_args!("cannot watch {}", kind.resource)))
            }
            end => end,
        }
    }

    /// Whether `position` may be of a history that a restore from a backup has undone. A server
    /// that was away may have written its way past it again, and then nothing would show that.
    async fn may_have_been_restored(&self, position: &str, was_away: bool) -> bool {
        let is_behind = self
            .cluster
            .is_behind(&self.kind, self.namespace.as_deref(), position);
        was_away || is_behind.await.unwrap_or(true)
    }

    /// Waits while the engine is busy, which is how a slow consumer slows the reading.
    async fn send(&self, news: News) {
        // An engine that has stopped is about to abort this task.
        let _ = self.news.send((self.id, news)).await;
    }
}
