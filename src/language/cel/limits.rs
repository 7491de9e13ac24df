//! The bounds on one expression and on one evaluation.

/// Bounds on the size of an expression and on the work of one evaluation.
///
/// With the defaults, no evaluation takes much more than 100 ms or 64 MiB, and yet one pass over
/// 100,000 objects fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub(crate) cost: u64,
    pub(crate) memory: usize,
    pub(crate) source_bytes: usize,
    pub(crate) depth: usize,
}

impl Limits {
    /// The deepest expression that fits a 2 MiB stack in a debug build, with room to spare.
    const MAX_DEPTH: usize = 100;

    /// Sets the work that one evaluation may do, in units of about one operator. The default is
    /// 10,000,000.
    #[must_use]
    pub fn with_cost(self, cost: u64) -> Self {
        Self { cost, ..self }
    }

    /// Sets the bytes of strings, lists and maps that one evaluation may build. The default is
    /// 32 MiB.
    #[must_use]
    pub fn with_memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// Sets the length of an expression. The default is 100,000 bytes.
    #[must_use]
    pub fn with_source_bytes(self, source_bytes: usize) -> Self {
        Self {
            source_bytes,
            ..self
        }
    }

    /// Lowers how deeply an expression may nest. The default, 100, is also the most.
    #[must_use]
    pub fn with_depth(self, depth: usize) -> Self {
        Self {
            depth: depth.min(Self::MAX_DEPTH),
            ..self
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            cost: 10_000_000,
            memory: 32 << 20,
            source_bytes: 100_000,
            depth: Self::MAX_DEPTH,
        }
    }
}
