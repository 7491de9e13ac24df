//! The `Pack` document.
