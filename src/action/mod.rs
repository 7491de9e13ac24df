//! Bounded changes.
