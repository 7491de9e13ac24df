//! Read-only queries.

mod reference;

pub use reference::ObjectRef;
