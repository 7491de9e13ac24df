//! Finds values that are given to a secret-looking name.
//!
//! One reader serves `a=b`, `a: b`, JSON, JSON quoted inside JSON, Go's `%v`, flags and connection
//! strings. They differ only in punctuation, which a regular expression cannot balance.

use std::ops::Range;

use super::names::{self, MAX_NAME_BYTES};
use super::value::{Assignment, Form};

/// How far to look back over punctuation and indentation.
const MAX_GAP_BYTES: usize = 64;

pub(super) fn find(text: &[u8], spans: &mut Vec<Range<usize>>) {
    let mut resume = 0;
    for at in memchr::memchr3_iter(b'=', b':', b'-', text) {
        if at < resume {
            continue;
        }
        let assignment = match text.get(at) {
            Some(b'-') => flag(text, at),
            _ => pair(text, at),
        };
        if let Some(secret) = assignment.and_then(|assignment| assignment.secret()) {
            // In `token: password: x`, what passed for a value ends in the next separator.
            resume = if secret.len() <= MAX_NAME_BYTES {
                secret.start
            } else {
                secret.end - 1
            };
            spans.push(secret);
        }
    }
}

/// The pair around the `=` or `:` at `separator`, if its name looks secret.
fn pair(text: &[u8], separator: usize) -> Option<Assignment<'_>> {
    let (head, tail) = text.split_at_checked(separator)?;
    let (before, mut name) = last_name(head, b" \t\"'\\]");
    if name.eq_ignore_ascii_case(b"value") {
        name = variable_name(before)?;
    }
    if !names::is_secret(name) {
        return None;
    }

    let (form, length) = match tail {
        [b':', b':', ..] | [b':', b'/', b'/', ..] => return None,
        [b':', b'=', ..] | [b'=', b'=' | b'>', ..] => (Form::Equals, 2),
        [b':', ..] => (Form::Colon, 1),
        _ => (Form::Equals, 1),
    };
    Some(Assignment {
        text,
        name,
        before,
        form,
        start: separator + length,
    })
}

/// The name of an environment variable, from the text before its `value`, as in
/// `{"name":"DB_PASSWORD","value":` or the kubelet's `{Name:DB_PASSWORD,Value:`.
fn variable_name(before: &[u8]) -> Option<&[u8]> {
    const GAP: &[u8] = b" \t\r\n\"'\\,";
    match last_name(before, GAP) {
        // The letter of an escaped line break.
        (rest, b"n") => Some(last_name(rest, GAP).1),
        (_, []) => None,
        (_, name) => Some(name),
    }
}

/// The flag that starts at `dash`, if it looks secret and its value is the next argument.
fn flag(text: &[u8], dash: usize) -> Option<Assignment<'_>> {
    let (before, tail) = text.split_at_checked(dash)?;
    if before.last().is_some_and(is_name_byte) {
        return None;
    }
    let length = tail.iter().take_while(|byte| is_name_byte(byte)).count();
    let (name, after) = tail.split_at_checked(length)?;
    if !names::is_secret(name) {
        return None;
    }

    let gap = match after {
        [b' ' | b'\t', ..] => 0,
        [b'"' | b'\'', b',' | b' ', ..] => 2,
        [b'\\', b'"', b',' | b' ', ..] => 3,
        // The next item of a YAML list.
        _ => {
            let item = after
                .strip_prefix(b"\r")
                .unwrap_or(after)
                .strip_prefix(b"\n")?;
            after.len() - item.trim_ascii_start().strip_prefix(b"- ")?.len()
        }
    };
    Some(Assignment {
        text,
        name,
        before,
        form: Form::Flag,
        start: dash + length + gap,
    })
}

/// Splits `text` before its last name, passing over any `gap` bytes at its end.
fn last_name<'a>(text: &'a [u8], gap: &[u8]) -> (&'a [u8], &'a [u8]) {
    let (text, _) = split_tail(text, MAX_GAP_BYTES, |byte| gap.contains(byte));
    match split_tail(text, MAX_NAME_BYTES, is_name_byte) {
        // The `n` of `\npass` is not part of the name.
        (before @ [.., b'\\'], [b'n' | b't', _, ..]) => text.split_at(before.len() + 1),
        split => split,
    }
}

fn split_tail(text: &[u8], limit: usize, belongs: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    let tail = text
        .iter()
        .rev()
        .take(limit)
        .take_while(|byte| belongs(byte));
    text.split_at(text.len() - tail.count())
}

pub(super) fn is_name_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}
