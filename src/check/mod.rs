//! Verifies that an action held.
