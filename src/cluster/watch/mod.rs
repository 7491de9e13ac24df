//! Watches a cluster.
