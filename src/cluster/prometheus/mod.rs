//! Reads Prometheus.
