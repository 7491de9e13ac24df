//! Tools for those who write packs.

mod build;
pub mod lint;
#[cfg(feature = "oci")]
mod release;
pub mod scaffold;
pub mod schemas;
pub mod test;

pub use build::{Built, build};
#[cfg(feature = "oci")]
pub use release::Release;
