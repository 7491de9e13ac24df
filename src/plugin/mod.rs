//! gRPC plugins.
