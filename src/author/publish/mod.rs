//! From an author's directory to a registry: choosing the files, building `pack.sum`, and pushing.

mod build;
mod draft;
mod release;

pub use build::Built;
pub use draft::Draft;
pub use release::Release;
