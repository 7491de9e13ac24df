//! The admin's config, and the catalog that it describes: loaded once, or kept up to date.
//!
//! It may import `base`, `language`, `supply` and `engine`.

pub mod config;
