//! The documents of a pack, as its author wrote them.

pub(crate) mod action;
pub(crate) mod check;
pub(crate) mod conditions;
pub(crate) mod detection;
pub(crate) mod diagnosis;
mod documents;
pub(crate) mod function;
pub(crate) mod manifest;
pub(crate) mod query;
pub(crate) mod redaction;
pub(crate) mod resource;
pub(crate) mod symptom;
pub(crate) mod test;
mod validator;
mod version;

#[cfg(feature = "cli")]
pub(crate) use documents::holds_documents;
pub(crate) use documents::{Documents, schemas};
pub use manifest::Manifest;
pub(crate) use validator::validator;
pub(crate) use version::ApiVersion;

use crate::base::yaml::Spanned;

/// The text of a CEL expression.
pub(crate) type Cel = Spanned<String>;

/// The name of a document or a variable, or a reference to one.
pub(crate) type Name = Spanned<String>;

/// Declares the type of a `kind` field, so that a document's JSON Schema pins its value.
macro_rules! kind {
    ($name:ident) => {
        #[derive(Clone, Copy, Debug, serde::Deserialize, schemars::JsonSchema)]
        #[schemars(inline)]
        pub(crate) enum Kind {
            $name,
        }
    };
}
use kind;
