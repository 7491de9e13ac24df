//! Scans objects.
