//! Turns a UTF-16 stream into UTF-8.

use std::io::{self, Cursor, Read};

use crate::base::encoding::Encoding;

const CHUNK_BYTES: u64 = 64 << 10;
/// Stands for what is not UTF-16. It is not UTF-8 either, so only its own document is refused.
const MALFORMED: u8 = 0xff;

/// The stream as UTF-8, without its byte order mark.
pub(super) fn as_utf8(mut reader: Box<dyn Read>) -> io::Result<Box<dyn Read>> {
    let mut head = Vec::new();
    reader.by_ref().take(4).read_to_end(&mut head)?;
    let (encoding, body) = Encoding::detect(&head);
    let reader = Cursor::new(body.to_vec()).chain(reader);
    Ok(match encoding {
        Encoding::Utf8 => Box::new(reader),
        Encoding::Utf16(unit) => Box::new(Transcoder {
            reader,
            unit,
            undecoded: Vec::new(),
            decoded: Cursor::default(),
        }),
    })
}

struct Transcoder<R> {
    reader: R,
    unit: fn([u8; 2]) -> u16,
    undecoded: Vec<u8>,
    decoded: Cursor<Vec<u8>>,
}

impl<R: Read> Transcoder<R> {
    fn decode_chunk(&mut self) -> io::Result<()> {
        let mut chunk = self.reader.by_ref().take(CHUNK_BYTES);
        let is_last = (chunk.read_to_end(&mut self.undecoded)? as u64) < CHUNK_BYTES;
        let (mut pairs, odd) = self.undecoded.as_chunks();
        if let [whole @ .., last] = pairs
            && (0xd800..0xdc00).contains(&(self.unit)(*last))
            && !is_last
        {
            // The other half of this surrogate pair is in the next chunk.
            pairs = whole;
        }

        let mut decoded = Vec::with_capacity(pairs.len());
        for c in char::decode_utf16(pairs.iter().copied().map(self.unit)) {
            match c {
                Ok(c) => decoded.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
                Err(_) => decoded.push(MALFORMED),
            }
        }
        decoded.extend(odd.iter().map(|_| MALFORMED));
        self.undecoded.drain(..pairs.len() * 2 + odd.len());
        self.decoded = Cursor::new(decoded);
        Ok(())
    }
}

impl<R: Read> Read for Transcoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.decoded.position() == self.decoded.get_ref().len() as u64 {
            self.decode_chunk()?;
        }
        self.decoded.read(buffer)
    }
}
