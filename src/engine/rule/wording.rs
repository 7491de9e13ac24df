//! The fixed text of a rule.

use std::sync::Arc;

use crate::Error;
use crate::base::yaml::Spanned;

const MAX_WORD_BYTES: usize = 128;
const MAX_TEXT_BYTES: usize = 4096;

/// What a rule says whenever it holds. No cluster data gets into it.
#[derive(Debug)]
pub(super) struct Wording {
    /// The `reason` or the `cause`.
    pub(super) word: Arc<str>,
    pub(super) summary: Arc<str>,
    pub(super) advice: Option<Arc<str>>,
}

impl Wording {
    pub(super) fn new(
        word: &Spanned<String>,
        summary: &Spanned<String>,
        advice: Option<&Spanned<String>>,
    ) -> Result<Self, Error> {
        Ok(Self {
            word: camel_case(word)?,
            summary: text(summary)?,
            advice: advice.map(text).transpose()?,
        })
    }
}

/// A `reason` or a `cause`.
pub(super) fn camel_case(word: &Spanned<String>) -> Result<Arc<str>, Error> {
    let is_camel_case = word.starts_with(|c: char| c.is_ascii_uppercase())
        && word.chars().all(|c| c.is_ascii_alphanumeric());
    if !is_camel_case || word.len() > MAX_WORD_BYTES {
        let hint =
            format!("use up to {MAX_WORD_BYTES} letters and digits, as in `ImagePullFailed`");
        return Err(word.error("this is not one CamelCase word").with_hint(hint));
    }
    Ok(word.as_str().into())
}

fn text(text: &Spanned<String>) -> Result<Arc<str>, Error> {
    if (1..=MAX_TEXT_BYTES).contains(&text.trim().len()) {
        Ok(text.trim().into())
    } else {
        Err(text.error(format!("this text needs 1 to {MAX_TEXT_BYTES} bytes")))
    }
}
