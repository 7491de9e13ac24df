//! Flags that several commands share.

pub(crate) mod action;
pub(crate) mod catalog;
pub(crate) mod cluster;
pub(crate) mod desk;
pub(crate) mod input;
pub(crate) mod object;
pub(crate) mod prometheus;
pub(crate) mod registry;
pub(crate) mod time;
