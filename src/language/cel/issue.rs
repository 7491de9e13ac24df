//! What is wrong with the text of an expression.

use std::ops::Range;

use super::ast::Name;
use crate::{Error, Location};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Issue {
    /// The bytes of the expression to underline.
    pub(crate) span: Range<usize>,
    pub(crate) message: String,
    pub(crate) hint: Option<String>,
}

impl Issue {
    pub(crate) fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self {
            span,
            message: message.into(),
            hint: None,
        }
    }

    pub(super) fn miscounted(Name { text, span }: &Name) -> Self {
        let message = format!("wrong number of arguments for `{text}`");
        Self::new(span.clone(), message)
    }

    #[must_use]
    pub(crate) fn with_hint(mut self, hint: impl Into<Option<String>>) -> Self {
        self.hint = hint.into();
        self
    }

    /// The error for an expression that stands alone, in no file.
    pub(crate) fn into_error(self, source: &str) -> Error {
        let location = Location::in_text("expression", source, self.span);
        let error = Error::invalid(self.message).at(location);
        match self.hint {
            Some(hint) => error.with_hint(hint),
            None => error,
        }
    }
}
