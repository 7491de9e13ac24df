//! Flags that several commands share.

pub(crate) mod catalog;
pub(crate) mod cluster;
