//! How far a scan has come, which only the binary shows.

/// The counts of one scan of a cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub(super) lists: usize,
    pub(super) listed: usize,
    pub(super) objects: usize,
}

impl Progress {
    /// The lists that are known to be needed. Queries add to them.
    pub fn lists(&self) -> usize {
        self.lists
    }

    /// The lists that have ended.
    pub fn listed(&self) -> usize {
        self.listed
    }

    /// The objects that have been read.
    pub fn objects(&self) -> usize {
        self.objects
    }
}
