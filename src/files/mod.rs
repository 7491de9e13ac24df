//! A pack's files.
