//! kubectl's flags for choosing a cluster.
