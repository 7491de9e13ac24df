//! Kubernetes objects, their schemas, and CEL over them. Nothing here knows of packs.
//!
//! It may import `base`.

pub mod cel;
pub mod object;
pub mod schema;
