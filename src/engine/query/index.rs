//! Finds the members of a list by a key.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

/// The positions in a list at which each key occurs.
///
/// It keeps hashes and not keys, at 16 bytes an entry. A look-up may therefore give too many
/// positions, so its caller tests each one.
#[derive(Debug, Default)]
pub(super) struct Index(Vec<(u64, usize)>);

impl Index {
    pub(super) fn new(entries: impl Iterator<Item = (u64, usize)>) -> Self {
        let mut all = Vec::new();
        entries.for_each(|entry| all.push(entry));
        all.sort_unstable();
        all.dedup();
        Self(all)
    }

    /// In ascending order.
    pub(super) fn find(&self, hash: u64) -> impl ExactSizeIterator<Item = usize> {
        let start = self.0.partition_point(|&(other, _)| other < hash);
        let end = self.0.partition_point(|&(other, _)| other <= hash);
        let found = self.0.get(start..end).unwrap_or_default();
        found.iter().map(|&(_, position)| position)
    }
}

pub(super) fn hash(key: impl Hash) -> u64 {
    FixedState::default().hash_one(key)
}
