//! Text formats that the API server takes from Go's standard library, quirks included.
//!
//! The Rust crates for these follow other specifications (WHATWG URLs, ISO 8601), so they accept
//! and reject different text.

pub(crate) mod duration;
pub(crate) mod float;
pub(crate) mod quote;
pub(crate) mod rfc3339;
pub(crate) mod url;
