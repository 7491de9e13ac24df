//! The admin's config, and the catalog that it describes: loaded once, or kept up to date.
//!
//! `config` is the admin's document, `loader` makes a catalog from it, and `reload` runs the loader
//! again and again. Every pack is verified in `loader/admit.rs`.
//!
//! It may import `base`, `language`, `supply` and `engine`.

pub mod config;
pub(crate) mod loader;
mod reload;
mod watch;
