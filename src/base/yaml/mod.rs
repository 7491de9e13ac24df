//! Strict, bounded YAML with source positions.
//!
//! A file becomes a tree of [`Node`]s first, and typed values second, because a document's type
//! depends on its `kind`, and because errors found long after reading, such as those inside a CEL
//! expression, must still point into the file.

mod block;
mod convert;
mod copies;
mod de;
mod emit;
mod node;
mod ordered;
mod parse;
mod scalar;
mod span;
mod spanned;
#[cfg(test)]
mod tests;

pub(crate) use convert::to_json_text;
pub(crate) use copies::Copies;
pub(crate) use emit::to_string;
pub(crate) use node::Node;
pub(crate) use ordered::Ordered;
pub(crate) use parse::{document, documents, documents_within};
pub(crate) use spanned::Spanned;
