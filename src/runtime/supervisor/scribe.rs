//! Publishes the Events of findings, and stores the watcher's memory once they are out.
//!
//! The two share one queue, so what is stored has been told, and a crash only causes a replay. The
//! watcher never waits for either.

use tokio::sync::mpsc;

use super::archive::Archive;
use super::events::{Notice, Publisher};
use crate::Error;
use crate::runtime::cluster::watch::Memory;

/// How many Events may wait. In a greater storm the others are dropped, as Kubernetes' own are.
const MAX_QUEUED: usize = 1024;

pub(super) enum Task {
    /// With the finding's id.
    Publish(String, Box<Notice>),
    Store(Memory),
}

pub(super) fn channel() -> (mpsc::Sender<Task>, mpsc::Receiver<Task>) {
    mpsc::channel(MAX_QUEUED)
}

/// Works until the sender is gone and all is done, or the stored state is no longer ours.
pub(super) async fn run(
    mut tasks: mpsc::Receiver<Task>,
    mut archive: Archive<'_>,
    publisher: Option<&Publisher>,
) -> Result<(), Error> {
    while let Some(task) = tasks.recv().await {
        match (task, publisher) {
            (Task::Store(memory), _) => archive.save(&memory).await?,
            (Task::Publish(id, notice), Some(publisher)) => {
                publisher.publish(&notice, &archive.occasion(&id)).await;
            }
            (Task::Publish(..), None) => {}
        }
    }
    Ok(())
}
