//! Read-only queries.
