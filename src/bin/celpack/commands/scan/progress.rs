//! Shows how far a scan of a cluster has come, on a terminal only.

use std::time::Duration;

use celpack::internal::Progress;
use indicatif::{ProgressBar, ProgressFinish};

use crate::output::count;

/// Clears itself when it is dropped.
pub(super) struct Bar(ProgressBar);

impl Bar {
    pub(super) fn new() -> Self {
        let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        spinner.set_message("asking what the cluster serves");
        spinner.enable_steady_tick(Duration::from_millis(100));
        Self(spinner)
    }

    pub(super) fn show(&self, progress: Progress) {
        let Progress {
            lists,
            listed,
            objects,
        } = progress;
        let (kinds, objects) = (count(lists, "kind"), count(objects, "object"));
        self.0
            .set_message(format!("listed {listed} of {kinds}, {objects}"));
    }
}
