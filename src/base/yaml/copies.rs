//! How much anchors and aliases may copy.

const MAX_BYTES: usize = 16 << 20;
/// What a scalar, a list or a map counts for, beside its text.
const VALUE_BYTES: usize = 16;

/// An allowance, which files may share so that many small ones cannot each take the whole of it.
pub(crate) struct Copies {
    limit: usize,
    spent: usize,
}

impl Default for Copies {
    fn default() -> Self {
        Self {
            limit: MAX_BYTES,
            spent: 0,
        }
    }
}

impl Copies {
    /// For one of many files that are read in no fixed order, and so cannot share.
    pub(crate) fn in_proportion_to(file: &[u8]) -> Self {
        Self {
            limit: file.len().saturating_mul(16).clamp(64 << 10, MAX_BYTES),
            spent: 0,
        }
    }

    /// Pays for one value with this much text.
    pub(super) fn spend(&mut self, text_bytes: usize) -> Result<(), String> {
        self.spent += VALUE_BYTES + text_bytes;
        match self.limit {
            limit if self.spent <= limit => Ok(()),
            MAX_BYTES => Err(format!(
                "aliases expand to more than {} MiB",
                MAX_BYTES >> 20
            )),
            limit => Err(format!("aliases expand to more than {} KiB", limit >> 10)),
        }
    }
}
