//! From a file's bytes to its text.

use std::borrow::Cow;

use crate::base::error::Position;
use crate::{Error, Location};

/// The text of a UTF-8 or UTF-16 file, without its byte order mark.
pub(crate) fn decode<'a>(file: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, Error> {
    let (encoding, body) = Encoding::detect(bytes);
    let Encoding::Utf16(unit) = encoding else {
        return str::from_utf8(body).map(Cow::Borrowed).map_err(|_| {
            let valid = body.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            malformed(file, valid, "UTF-8")
        });
    };

    let (pairs, odd) = body.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for c in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(c.map_err(|_| malformed(file, &text, "UTF-16"))?);
    }
    match odd {
        [] => Ok(Cow::Owned(text)),
        _ => Err(malformed(file, &text, "UTF-16")),
    }
}

fn malformed(file: &str, valid: &str, encoding: &str) -> Error {
    let Position { line, column, .. } = Position::START.advanced(valid, valid.len());
    Error::invalid(format!("the text is not valid {encoding}"))
        .at(Location::unquoted(file, line, column))
        .with_hint("save the file as UTF-8")
}

/// How a file spells its characters.
#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    Utf8,
    /// What Windows PowerShell's `>` writes. The function makes a code unit of two bytes.
    Utf16(fn([u8; 2]) -> u16),
}

impl Encoding {
    /// The encoding that a file's first bytes show, and what follows any byte order mark.
    pub(crate) fn detect(bytes: &[u8]) -> (Self, &[u8]) {
        match bytes {
            [0xef, 0xbb, 0xbf, body @ ..] => (Self::Utf8, body),
            [0xff, 0xfe, body @ ..] => (Self::Utf16(u16::from_le_bytes), body),
            [0xfe, 0xff, body @ ..] => (Self::Utf16(u16::from_be_bytes), body),
            [1..0x80, 0, 1..0x80, 0, ..] => (Self::Utf16(u16::from_le_bytes), bytes),
            [0, 1..0x80, 0, 1..0x80, ..] => (Self::Utf16(u16::from_be_bytes), bytes),
            _ => (Self::Utf8, bytes),
        }
    }
}
