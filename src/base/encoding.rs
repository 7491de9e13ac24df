//! From a file's bytes to its text.

use std::io::{self, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::base::disk::peek;
use crate::base::error::Position;
use crate::{Error, Location};

/// A UTF-8 or UTF-16 stream as UTF-8, without its byte order mark.
///
/// UTF-8 passes through unchecked, so that a bad byte costs only the document that holds it.
pub(crate) fn as_utf8(reader: impl Read) -> io::Result<impl Read> {
    let (head, reader) = peek(reader, 4)?;
    let unmarked = match head[..] {
        [1..0x80, 0, 1..0x80, 0] => Some(UTF_16LE),
        [0, 1..0x80, 0, 1..0x80] => Some(UTF_16BE),
        _ => None,
    };
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(unmarked)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(reader))
}

/// The text of a UTF-8 or UTF-16 file, without its byte order mark.
pub(crate) fn decode(file: &str, bytes: &[u8]) -> Result<String, Error> {
    let mut text = Vec::with_capacity(bytes.len());
    as_utf8(bytes)
        .and_then(|mut reader| reader.read_to_end(&mut text))
        .map_err(|error| Error::invalid(format!("cannot read {file}: {error}")))?;
    String::from_utf8(text).map_err(|error| {
        let first = error.as_bytes().utf8_chunks().next();
        let valid = first.map_or("", |chunk| chunk.valid());
        let Position { line, column, .. } = Position::START.advanced(valid, valid.len());
        Error::invalid("the text is not valid UTF-8")
            .at(Location::unquoted(file, line, column))
            .with_hint("save the file as UTF-8")
    })
}
