//! Compiles verified packs, and turns objects into findings and plans. It does no I/O.
//!
//! It may import `base`, `language` and `supply`.

pub mod action;
pub mod catalog;
pub mod check;
pub mod policy;
pub mod query;
pub mod report;
pub mod rule;
pub(crate) mod scope;
pub(crate) mod select;
