//! The contract's rules that a message's type does not enforce.

use crate::Error;
use crate::base::text::is_dns_label;

const MAX_KEY_BYTES: usize = 128;
const MAX_CAUSE_BYTES: usize = 63;

/// The form of a name. A name in one of these forms is safe to print as it is.
#[derive(Clone, Copy)]
pub(super) enum Syntax {
    Label,
    Key,
    CamelCase,
}

impl Syntax {
    /// The error does not quote `text`, which could be anything.
    pub(super) fn check(self, what: &str, text: &str) -> Result<(), Error> {
        let is_word = |first: fn(char) -> bool, punctuation: &str, max_bytes| {
            let allowed = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
            text.len() <= max_bytes && text.starts_with(first) && text.chars().all(allowed)
        };
        let form = match self {
            Self::Label if !is_dns_label(text) => "a DNS label".to_owned(),
            Self::Key if !is_word(|c| c.is_ascii_alphanumeric(), "._-", MAX_KEY_BYTES) => {
                format!("1 to {MAX_KEY_BYTES} letters, digits and, after the first, `.`, `_`, `-`")
            }
            Self::CamelCase if !is_word(|c| c.is_ascii_uppercase(), "", MAX_CAUSE_BYTES) => {
                format!("CamelCase, of at most {MAX_CAUSE_BYTES} letters and digits")
            }
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("the {what} must be {form}")))
    }
}

pub(super) fn required(field: &str, text: &str) -> Result<(), Error> {
    if text.is_empty() {
        Err(violation(format!("`{field}` is empty")))
    } else {
        Ok(())
    }
}

pub(super) fn at_most(limit: usize, field: &str, count: usize) -> Result<(), Error> {
    if count > limit {
        Err(violation(format!(
            "`{field}` has more than {limit} entries"
        )))
    } else {
        Ok(())
    }
}

pub(super) fn violation(message: impl Into<String>) -> Error {
    breach(Error::invalid(message))
}

/// Lays `error` at the plugin's door.
pub(super) fn breach(error: Error) -> Error {
    error.context("the answer breaks the contract")
}
