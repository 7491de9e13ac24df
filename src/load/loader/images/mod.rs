//! Packs that have to be pulled from a registry.

pub(super) mod background;
mod fetch;
pub(crate) mod pull;
