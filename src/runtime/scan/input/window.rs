//! The part of a stream that is in memory.

use std::io::{self, Read};

use super::document::Place;
use super::open::Stream;

/// Small enough that what is read is still in the processor's cache when it is parsed.
const READ_BYTES: usize = 128 << 10;
/// How much of a line a test of its start may count on seeing.
pub(super) const LINE_START_BYTES: usize = 1024;

pub(super) struct Window<'r> {
    /// None once the stream has ended.
    reader: Option<Stream<'r>>,
    failure: Option<io::Error>,
    buffer: Vec<u8>,
    start: usize,
    place: Place,
}

impl<'r> Window<'r> {
    pub(super) fn new(name: &str, reader: Stream<'r>) -> Self {
        let place = Place {
            file: name.into(),
            line: 1,
            column: 1,
        };
        Self {
            reader: Some(reader),
            ..Self::over(Vec::new(), place)
        }
    }

    /// A window on the whole of `text`, which was found at `place`.
    pub(super) fn over(text: Vec<u8>, place: Place) -> Self {
        Self {
            reader: None,
            failure: None,
            buffer: text,
            start: 0,
            place,
        }
    }

    /// Where the unconsumed bytes start.
    pub(super) fn place(&self) -> &Place {
        &self.place
    }

    /// The next `length` bytes, or fewer at the end of the stream.
    pub(super) fn peek(&mut self, length: usize) -> &[u8] {
        while self.bytes().len() < length && self.read_more() {}
        let bytes = self.bytes();
        bytes.get(..length).unwrap_or(bytes)
    }

    pub(super) fn consume(&mut self, length: usize) {
        let consumed = self.bytes().get(..length).unwrap_or(self.bytes());
        let length = consumed.len();
        match memchr::memrchr(b'\n', consumed) {
            Some(last) => {
                self.place.line += memchr::memchr_iter(b'\n', consumed).count();
                self.place.column = length - last;
            }
            None => self.place.column += length,
        }
        self.start += length;
    }

    /// As [`Self::consume`], where the only line break is the last byte.
    pub(super) fn consume_line(&mut self, length: usize) {
        self.place.line += 1;
        self.place.column = 1;
        self.start += length;
    }

    /// Consumes white space, and returns the byte after it.
    pub(super) fn skip_blanks(&mut self) -> Option<u8> {
        loop {
            self.consume(self.bytes().len() - self.bytes().trim_ascii_start().len());
            let next = *self.peek(1).first()?;
            if !next.is_ascii_whitespace() {
                return Some(next);
            }
        }
    }

    /// Shows `find` more and more bytes until it answers, or has seen `limit` or all of them.
    pub(super) fn search<T>(
        &mut self,
        limit: usize,
        mut find: impl FnMut(&[u8]) -> Option<T>,
    ) -> Option<T> {
        loop {
            let bytes = self.bytes();
            let found = find(bytes.get(..limit).unwrap_or(bytes));
            if found.is_some() || bytes.len() >= limit || !self.read_more() {
                return found;
            }
        }
    }

    /// The offset of the next line that `starts` accepts, or of the end of the stream.
    ///
    /// `starts` is given the text from the start of a line, which may run on past its end. If the
    /// offset is beyond `limit`, the error is one that can be consumed before trying again.
    pub(super) fn next_line(
        &mut self,
        limit: usize,
        starts: impl Fn(&[u8]) -> bool,
    ) -> Result<usize, usize> {
        let mut from = 0;
        loop {
            let bytes = self.bytes();
            let held_back = self.reader.as_ref().map_or(0, |_| LINE_START_BYTES);
            let end = bytes.len().saturating_sub(held_back).min(limit);
            let breaks = memchr::memchr_iter(b'\n', bytes.get(from..end).unwrap_or_default());
            let mut lines = breaks.map(|at| from + at + 1);
            if let Some(line) = lines.find(|&at| bytes.get(at..).is_some_and(&starts)) {
                return Ok(line);
            }
            if end == limit {
                return Err(limit);
            }
            if self.reader.is_none() {
                return Ok(end);
            }
            from = end;
            self.read_more();
        }
    }

    /// Consumes all before the next line that `starts` accepts, however far that is.
    pub(super) fn skip_to_line(&mut self, starts: impl Fn(&[u8]) -> bool) {
        loop {
            match self.next_line(READ_BYTES, &starts) {
                Ok(line) => return self.consume(line),
                Err(searched) => self.consume(searched),
            }
        }
    }

    /// Whether the stream ended because it could not be read.
    pub(super) fn finish(self) -> io::Result<()> {
        self.failure.map_or(Ok(()), Err)
    }

    fn bytes(&self) -> &[u8] {
        self.buffer.get(self.start..).unwrap_or_default()
    }

    /// At least doubles what is held, so that searching it again stays linear.
    fn read_more(&mut self) -> bool {
        let Some(reader) = &mut self.reader else {
            return false;
        };
        self.buffer.drain(..self.start);
        self.start = 0;
        let held = self.buffer.len();
        let wanted = held.max(READ_BYTES);
        self.buffer.reserve(wanted);
        self.failure = reader
            .take(wanted as u64)
            .read_to_end(&mut self.buffer)
            .err();
        if self.buffer.len() < held + wanted || self.failure.is_some() {
            self.reader = None;
        }
        self.buffer.len() > held
    }
}
