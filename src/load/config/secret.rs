//! Keeps the credentials in a config out of errors and logs.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

/// Text that may hold a credential, and so is left out of `Debug`.
#[derive(Clone, Deserialize, JsonSchema)]
#[schemars(inline)]
pub(crate) struct Secret(#[schemars(description = "")] pub(super) String);

impl Secret {
    pub(crate) fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(hidden)")
    }
}

/// Whether a config's text may hold a credential.
pub(super) fn may_be_in(text: &str) -> bool {
    let text = text.to_lowercase().replace("@sha256:", "");
    let has_login = |word: &str| {
        word.split_once('@')
            .is_some_and(|(user, _)| user.contains(':'))
    };
    let marks = [
        "private key",
        "ls0tls1",
        "auth:",
        "auth\"",
        "header",
        "passw",
        "token:",
        "token\"",
        "token=",
    ];
    marks.iter().any(|mark| text.contains(mark)) || text.split_whitespace().any(has_login)
}
