//! Where a pack's files come from. Nothing here trusts or parses them.

mod builtin;
mod delivery;
mod directory;
pub(crate) mod reference;

pub use builtin::Builtins;
pub(crate) use delivery::{Attached, Delivery, Provenance};
pub use directory::read_directory;
#[doc(hidden)]
pub use include_dir as __include_dir;
pub use reference::Reference;
