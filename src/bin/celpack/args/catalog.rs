//! `--config` and `--pack`.
