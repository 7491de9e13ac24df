//! Keeps untrusted text from acting on a terminal or a log, and long lists from flooding one.

use std::borrow::Cow;

/// Escapes every character that could move a terminal's cursor, break a log line or reorder text.
pub fn printable(text: &str) -> Cow<'_, str> {
    replace(text, is_hazard, |c| c.escape_default().to_string())
}

/// The same for JSON text, which keeps its meaning. JSON itself escapes only the ASCII controls.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    // With no early exit, this takes many bytes at a time. A report may have megabytes.
    if json.bytes().fold(0, u8::max) <= b'~' {
        return Cow::Borrowed(json);
    }
    replace(json, is_unescaped_hazard, |c| {
        format!("\\u{:04x}", u32::from(c))
    })
}

/// Whether `c` is a hazard that serialisers leave as it is.
pub(crate) fn is_unescaped_hazard(c: char) -> bool {
    c > '~' && is_hazard(c)
}

fn is_hazard(c: char) -> bool {
    let breaks_line = matches!(c, '\u{2028}' | '\u{2029}');
    let reorders = matches!(
        c,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    let is_barred_from_yaml = matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    c.is_control() || breaks_line || reorders || is_barred_from_yaml
}

fn replace(text: &str, is_wanted: fn(char) -> bool, escape: fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(is_wanted) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_wanted(c) {
            escaped.push_str(&escape(c))
        } else {
            escaped.push(c)
        }
    }
    Cow::Owned(escaped)
}

/// Names at most `most` of the items, and counts the rest: `a, b, c and 7 more`.
pub fn first_few(items: impl IntoIterator<Item: ToString>, most: usize) -> String {
    let mut items = items.into_iter();
    let named = Vec::from_iter(items.by_ref().take(most).map(|it| it.to_string())).join(", ");
    match items.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// Whether `text` is a DNS label, as the name of a pack must be.
pub(crate) fn is_dns_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && text.trim_matches('-') == text
        && text
            .bytes()
            .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
