//! The documents of a pack, as its author wrote them.

pub(crate) mod action;
pub(crate) mod manifest;
