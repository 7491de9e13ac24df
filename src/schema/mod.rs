//! Field types of Kubernetes kinds.
