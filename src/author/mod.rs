//! Tools for those who write packs.

pub mod lint;
pub mod scaffold;
pub mod schemas;
pub mod test;
