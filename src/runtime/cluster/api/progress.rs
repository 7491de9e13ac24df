//! How far a scan has come, which only the binary shows.

/// The counts of one scan of a cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The lists that are known to be needed. Queries add to them.
    pub lists: usize,
    /// The lists that have ended.
    pub listed: usize,
    /// The objects that have been read.
    pub objects: usize,
}
