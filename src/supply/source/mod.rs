//! Where a pack's files come from. Nothing here trusts or parses them.

mod builtin;
#[cfg(feature = "oci")]
pub(crate) mod cache;
mod delivery;
mod directory;
#[cfg(feature = "oci")]
pub(crate) mod export;
#[cfg(feature = "oci")]
pub(crate) mod oci;
pub(crate) mod reference;
#[cfg(feature = "oci")]
pub(crate) mod registry;

pub use builtin::Builtins;
pub(crate) use delivery::{Attached, Delivery};
#[cfg(fuzzing)]
pub(crate) use delivery::{Provenance, SimpleSigning};
#[cfg(feature = "cli")]
pub(crate) use directory::read_chosen;
pub use directory::read_directory;
#[doc(hidden)]
pub use include_dir as __include_dir;
pub(crate) use reference::Reference;
