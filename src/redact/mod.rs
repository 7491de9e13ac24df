//! Hides secrets in text.
