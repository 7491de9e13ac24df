//! The compiled packs.
