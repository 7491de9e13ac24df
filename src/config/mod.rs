//! The admin's config.
