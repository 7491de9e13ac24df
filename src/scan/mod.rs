//! Scans objects.

mod input;

pub use input::Input;
