//! Where a pack's files come from. Nothing here trusts or parses them.

mod builtin;
mod directory;

pub use builtin::Builtins;
pub use directory::read_directory;
#[doc(hidden)]
pub use include_dir as __include_dir;
