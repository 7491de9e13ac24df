//! A pack's way from bytes to [`Verified`](trust::Verified): its files, where they come from, who
//! vouches for them, and the documents in them.
//!
//! It may import `base` and `language`.

pub mod files;
pub mod pack;
pub mod source;
pub mod trust;
