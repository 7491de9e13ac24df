//! What a scan found.
