//! Runs a pack's tests.
