//! Where the value of a secret-looking name starts and ends.

use std::ops::Range;

use super::MASK;
use super::assignments::is_name_byte;

/// How far to look ahead to tell one syntax from another. The bound keeps the search linear.
const LOOKAHEAD_BYTES: usize = 128;

/// Values that give nothing away.
#[rustfmt::skip]
pub(super) const PLACEHOLDERS: &[&str] = &[
    "true", "false", "null", "nil", "<nil>", "none", "<none>", "yes", "no", "latest",
];

/// Words that go on with a sentence, as in `cannot fetch token: connection refused`.
#[rustfmt::skip]
const PROSE: &[&str] = &[
    "a", "access", "an", "and", "authentication", "bad", "can't", "cannot", "connection", "context",
    "could", "couldn't", "denied", "dial", "does", "empty", "eof", "error", "expired", "failed",
    "flag", "forbidden", "get", "illegal", "incorrect", "internal", "invalid", "is", "missing",
    "must", "no", "not", "open", "operation", "or", "permission", "post", "read", "request",
    "required", "resource", "rpc", "secret", "secrets", "serviceaccounts", "signature", "the",
    "timed", "timeout", "to", "token", "unable", "unauthorized", "unexpected", "unknown", "was",
];

/// HTTP authentication schemes that are followed by one word.
const SCHEMES: &[&str] = &["bearer", "basic", "token", "negotiate", "ntlm", "apikey"];

/// A secret-looking name, and the text after its separator.
pub(super) struct Assignment<'a> {
    pub(super) text: &'a [u8],
    pub(super) name: &'a [u8],
    /// All the text before the name.
    pub(super) before: &'a [u8],
    pub(super) form: Form,
    pub(super) start: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Equals,
    Colon,
    Flag,
}

impl Assignment<'_> {
    /// The span to hide, if the value is not plainly something else.
    pub(super) fn secret(&self) -> Option<Range<usize>> {
        let tail = self.text.get(self.start..)?;
        let blanks = run(tail, |byte| matches!(byte, b' ' | b'\t'));
        let value = tail.get(blanks..)?;

        let escapes = run(value, |&byte| byte == b'\\');
        let span = match value.get(escapes..)? {
            // The end of a quoted prompt: `msg="enter password:" user=x`.
            [b'"', b' ' | b',' | b'}', ..] if blanks == 0 && self.is_bare_label() => return None,
            [quote @ (b'"' | b'\'' | b'`'), inner @ ..] => {
                let length = quoted_length(inner, *quote, escapes);
                shifted(scheme_length(inner).min(length)..length, escapes + 1)
            }
            _ => self.unquoted(value, blanks > 0)?,
        };
        Some(shifted(span, self.start + blanks))
    }

    fn unquoted(&self, value: &[u8], is_spaced: bool) -> Option<Range<usize>> {
        match (self.form, value) {
            (Form::Flag, [b'-', ..]) => return None,
            (Form::Colon, [b'|' | b'>', ..]) if is_block_header(value) => return self.block(value),
            (_, [b'{' | b'[', ..] | [b'&', b'{', ..]) if !value.starts_with(MASK.as_bytes()) => {
                return self.bracketed(value);
            }
            // An empty value, and then the next pair.
            (Form::Equals, _) if is_spaced && !self.is_spaced() && starts_pair(value, b"=") => {
                return None;
            }
            _ => {}
        }

        let scheme = scheme_length(value);
        let value = value.get(scheme..)?;
        let word = word_length(value);
        if self.is_harmless(value, word, is_spaced) {
            return None;
        }
        let length = if scheme > 0 {
            word
        } else if self.is_header() {
            line_length(value)
        } else if self.before.ends_with(b";") {
            // A connection string, whose values may hold spaces.
            let field = run(ahead(value), |byte| !matches!(byte, b';' | b'\n'));
            if value.get(field) == Some(&b';') {
                field.max(word)
            } else {
                word
            }
        } else if self.form == Form::Colon && self.indentation().is_some() {
            word.max(phrase_length(value))
        } else {
            word
        };
        Some(scheme..scheme + length)
    }

    fn is_harmless(&self, value: &[u8], length: usize, is_spaced: bool) -> bool {
        if length > LOOKAHEAD_BYTES {
            return false;
        }
        let (word, after) = value.split_at(length);
        let is_sentence = is_spaced && self.form != Form::Equals && {
            let goes_on = after.starts_with(b" ") || self.before.ends_with(b" ");
            goes_on && is_one_of(word.strip_suffix(b":").unwrap_or(word), PROSE)
        };
        // `ghcr.io/acme/vault-token:v1.2`
        let is_image_tag = self.form == Form::Colon
            && !is_spaced
            && self.before.ends_with(b"/")
            && matches!(word, [b'v', b'0'..=b'9', ..] | [b'0'..=b'9', b'.', ..]);
        let is_directory = matches!(self.name, b"PWD" | b"OLDPWD") && word.starts_with(b"/");
        is_one_of(word, PLACEHOLDERS) || is_sentence || is_image_tag || is_directory
    }

    /// The inside of `[...]` or `{...}`, unless it is a map, whose keys speak for themselves.
    fn bracketed(&self, value: &[u8]) -> Option<Range<usize>> {
        let (open, inner) = value.split_first()?;
        let close = if *open == b'[' { b']' } else { b'}' };
        let length_in = |text| run(text, |&byte| byte != close && byte != b'\n');
        let start = ahead(inner).get(..length_in(ahead(inner)))?;
        let holds_maps = match (open, start.trim_ascii_start()) {
            (_, []) | (b'{', [b'"' | b'\'' | b'\\', ..]) => true,
            (b'[', [first, ..]) => *first == b'{' && self.form == Form::Colon,
            _ => start.contains(&b':') && self.form == Form::Colon,
        };
        if holds_maps || inner.starts_with(MASK.as_bytes()) {
            return None;
        }

        let length = length_in(inner);
        match inner.get(length..)? {
            // Only a password that starts with a bracket.
            [b']' | b'}', after @ ..] if !is_break(after) => {
                Some(0..length + 2 + word_length(after))
            }
            _ => Some(1 + scheme_length(inner).min(length)..1 + length),
        }
    }

    /// The lines of a YAML block scalar: those indented further than the name.
    fn block(&self, value: &[u8]) -> Option<Range<usize>> {
        let margin = self.indentation().unwrap_or(0);
        let mut lines = value.split_inclusive(|&byte| byte == b'\n');
        let header = lines.next()?.len();
        let is_inside =
            |line: &&[u8]| line.trim_ascii().is_empty() || run(line, |&byte| byte == b' ') > margin;
        let length: usize = lines.take_while(is_inside).map(<[u8]>::len).sum();
        let body = value.get(header..header + length)?.trim_ascii_end();
        Some(header + run(body, u8::is_ascii_whitespace)..header + body.len())
    }

    /// The column of a name that starts its line, as a YAML key does.
    fn indentation(&self) -> Option<usize> {
        let mut back = self.before.iter().rev().take(LOOKAHEAD_BYTES).enumerate();
        match back.find(|(_, byte)| !matches!(byte, b' ' | b'-')) {
            Some((column, byte)) => (*byte == b'\n').then_some(column),
            None => Some(self.before.len().min(LOOKAHEAD_BYTES)),
        }
    }

    /// Whether the value is a list of parts, any of which may be the secret.
    fn is_header(&self) -> bool {
        let headers = [
            "authorization",
            "proxy-authorization",
            "cookie",
            "set-cookie",
        ];
        self.form == Form::Colon && is_one_of(self.name, &headers)
    }

    fn is_bare_label(&self) -> bool {
        self.form == Form::Colon && self.before_separator().is_some_and(is_name_byte)
    }

    fn is_spaced(&self) -> bool {
        self.before_separator() == Some(&b' ')
    }

    fn before_separator(&self) -> Option<&u8> {
        self.text.get(self.start.checked_sub(2)?)
    }
}

/// The length up to the closing quote, or up to the end of the line if there is none.
///
/// Each round of JSON quoting doubles the backslashes and adds one, so a quote that was opened
/// behind `escapes` of them is closed behind that many, give or take escaped backslashes.
fn quoted_length(text: &[u8], quote: u8, escapes: usize) -> usize {
    let mut backslashes = 0;
    let mut bytes = text.iter().enumerate().peekable();
    while let Some((at, &byte)) = bytes.next() {
        let closes = byte == quote && backslashes % (2 * (escapes + 1)) == escapes;
        // YAML and SQL write a quote as two.
        if closes && (quote != b'\'' || bytes.next_if(|(_, next)| **next == quote).is_none()) {
            return at - escapes;
        }
        if matches!(byte, b'\r' | b'\n') {
            return at;
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    text.len()
}

/// The length of an unquoted value. Punctuation is part of it unless what follows shows otherwise.
fn word_length(text: &[u8]) -> usize {
    let mut open_brackets = 0_usize;
    let mut rest = text;
    while let [byte, after @ ..] = rest {
        let ends = match byte {
            b';' | b'&' | b',' => is_break(after) || starts_pair(after, b"=:"),
            b'"' | b'\'' | b'`' => is_break(after),
            b'\\' => match after {
                [b'"', after @ ..] => is_break(after),
                [b'n' | b'r', after @ ..] => is_break(after) || starts_pair(after, b"=:"),
                _ => false,
            },
            b'(' | b'[' | b'{' => {
                open_brackets += 1;
                false
            }
            b')' | b']' | b'}' if open_brackets == 0 => is_break(after),
            b')' | b']' | b'}' => {
                open_brackets -= 1;
                false
            }
            _ => byte.is_ascii_whitespace(),
        };
        if ends {
            break;
        }
        rest = after;
    }
    text.len() - rest.len()
}

/// The length of a YAML value of several words: up to a comment, the next pair or the line's end.
fn phrase_length(text: &[u8]) -> usize {
    let mut rest = text;
    while let [byte, after @ ..] = rest {
        let ends_here = || after.starts_with(b"#") || starts_pair(after, b"=:");
        if matches!(byte, b'\r' | b'\n') || *byte == b' ' && ends_here() {
            break;
        }
        rest = after;
    }
    text.len() - rest.len()
}

fn line_length(text: &[u8]) -> usize {
    memchr::memchr2(b'\r', b'\n', text).unwrap_or(text.len())
}

/// The length of a leading `Bearer `, which is worth keeping.
fn scheme_length(text: &[u8]) -> usize {
    let length = run(ahead(text), u8::is_ascii_alphabetic);
    match text.split_at(length) {
        (scheme, [b' ', next, ..]) if next.is_ascii_graphic() && is_one_of(scheme, SCHEMES) => {
            length + 1
        }
        _ => 0,
    }
}

/// Whether only closing punctuation stands before the next space, quote or pair.
fn is_break(text: &[u8]) -> bool {
    let closers = run(ahead(text), |byte| b",;:.)]}".contains(byte));
    match text.split_at(closers) {
        (_, [] | [b'"', ..] | [b'\\', b'"' | b'n', ..]) => true,
        (closers, rest @ [next, ..]) => {
            next.is_ascii_whitespace() || !closers.is_empty() && starts_pair(rest, b"=:")
        }
    }
}

/// Whether `text` starts with a name, such as `user` or `User Id`, and one of `separators`.
fn starts_pair(text: &[u8], separators: &[u8]) -> bool {
    let is_capitalised = text.first().is_some_and(u8::is_ascii_uppercase);
    let length = run(ahead(text), |byte| {
        is_name_byte(byte) || is_capitalised && *byte == b' '
    });
    match text.split_at(length) {
        // Base64's padding is no separator.
        (_, [b'='] | [b'=', b'=' | b' ' | b'\n', ..]) => false,
        ([first, ..], [next, ..]) => first.is_ascii_alphabetic() && separators.contains(next),
        _ => false,
    }
}

fn is_block_header(value: &[u8]) -> bool {
    let header = run(ahead(value), |byte| b"|>+-123456789 \r".contains(byte));
    value.get(header) == Some(&b'\n')
}

pub(super) fn is_one_of(word: &[u8], known: &[&str]) -> bool {
    known
        .iter()
        .any(|one| word.eq_ignore_ascii_case(one.as_bytes()))
}

fn ahead(text: &[u8]) -> &[u8] {
    text.get(..LOOKAHEAD_BYTES).unwrap_or(text)
}

fn run(text: &[u8], belongs: impl Fn(&u8) -> bool) -> usize {
    text.iter().take_while(|byte| belongs(byte)).count()
}

fn shifted(span: Range<usize>, by: usize) -> Range<usize> {
    span.start + by..span.end + by
}
