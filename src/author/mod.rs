//! Tools for those who write packs.

pub mod lint;
mod publish;
pub mod scaffold;
pub mod schemas;
pub mod test;

#[cfg(feature = "oci")]
pub use publish::push;
pub use publish::{Built, build};
