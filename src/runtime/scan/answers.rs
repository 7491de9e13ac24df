//! What the files of a scan say to the queries of rules.

use super::logs::SavedLogs;
use crate::engine::query::{Answer, LogsRequest, ObjectsRequest, Reader, Snapshot};
use crate::language::object::Object;

pub(super) struct Answers {
    pub(super) objects: Snapshot,
    pub(super) logs: SavedLogs,
}

impl Reader for Answers {
    async fn objects(&self, request: &ObjectsRequest) -> Answer<Vec<Object>> {
        self.objects.objects(request).await
    }

    async fn logs(&self, request: &LogsRequest) -> Answer<String> {
        self.logs.logs(request).await
    }
}
