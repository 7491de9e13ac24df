//! Hides credentials in text that leaves the library.
//!
//! Every pattern runs on the original text and the spans are merged, so one pattern cannot blind
//! another, and a pack's patterns only ever hide more. Text is cut to size after that, so a cut
//! cannot leave half a secret that no pattern knows.

mod assignments;
mod cut;
mod json;
mod names;
mod pattern;
mod pem;
mod settings;
#[cfg(test)]
mod tests;
mod tokens;
mod value;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use names::is_secret_name;
pub(crate) use pattern::Pattern;
pub(crate) use settings::{is_placeholder, mask_arguments, mask_setting};

/// What stands in place of hidden text.
pub const MASK: &str = "[REDACTED]";

/// Hides what the base patterns find in `text`, and keeps the rest.
///
/// ```
/// use celpack::redact::redact;
///
/// assert_eq!(
///     redact("dial postgres://app:hunter2@db:5432: timeout"),
///     "dial postgres://app:[REDACTED]@db:5432: timeout",
/// );
/// ```
pub fn redact(text: &str) -> Cow<'_, str> {
    Redactor::base().redact(text)
}

/// The base patterns, which cannot be turned off, and any that packs have added. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Redactor {
    added: Arc<[Pattern]>,
}

impl Redactor {
    /// The base patterns alone.
    pub(crate) fn base() -> Self {
        Self::default()
    }

    /// A redactor that hides what `patterns` match as well.
    #[must_use]
    pub(crate) fn with(&self, patterns: impl IntoIterator<Item = Pattern>) -> Self {
        Self {
            added: self.added.iter().cloned().chain(patterns).collect(),
        }
    }

    /// Replaces each secret in `text` with [`MASK`].
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match secret_spans(text, &self.added).as_slice() {
            [] => Cow::Borrowed(text),
            secrets => Cow::Owned(masked(text, secrets, |_| MASK.into())),
        }
    }

    /// Redacts `text`, and then cuts it to at most `max_bytes`.
    pub(crate) fn redact_within(&self, text: &str, max_bytes: usize) -> String {
        let mut text = self.redact(text).into_owned();
        cut::text(&mut text, max_bytes);
        text
    }

    /// Redacts a log as one text, since a secret may span lines. Every line keeps its place.
    pub(crate) fn redact_lines(&self, lines: &[impl AsRef<str>]) -> Vec<String> {
        let parts: Vec<&str> = lines.iter().map(AsRef::as_ref).collect();
        let log = parts.join("\n");
        let log = masked(&log, &secret_spans(&log, &self.added), |secret| {
            vec![MASK; secret.split('\n').count()].join("\n").into()
        });

        let mut redacted = log.split('\n');
        let height = |line: &str| line.split('\n').count();
        let next = |line| Vec::from_iter(redacted.by_ref().take(height(line))).join("\n");
        parts.into_iter().map(next).collect()
    }
}

/// The spans to hide: in order, apart, and on character boundaries.
fn secret_spans(text: &str, added: &[Pattern]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    assignments::find(text.as_bytes(), &mut spans);
    tokens::find(text.as_bytes(), &mut spans);
    pem::find(text.as_bytes(), &mut spans);
    for pattern in added {
        pattern.find(text, &mut spans);
    }

    spans.retain(|span| !span.is_empty());
    for span in &mut spans {
        *span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
    }
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, merged| {
        let touches = next.start <= merged.end;
        if touches {
            merged.end = merged.end.max(next.end);
        }
        touches
    });
    spans
}

fn masked(
    text: &str,
    secrets: &[Range<usize>],
    mask: impl Fn(&str) -> Cow<'static, str>,
) -> String {
    let mut result = String::with_capacity(text.len());
    let mut kept_from = 0;
    for secret in secrets {
        result.extend(text.get(kept_from..secret.start));
        result.extend(text.get(secret.clone()).map(&mask));
        kept_from = secret.end;
    }
    result.extend(text.get(kept_from..));
    result
}
