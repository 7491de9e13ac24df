//! Reads JSON's tokens, and skips whole values without building them.
//!
//! What is skipped is checked as strictly as what is kept, so whether an object is accepted does
//! not depend on the rules that are loaded.

use super::node::{Node, Tag};
use super::{MAX_DEPTH, Problem};

type Scanned<T> = Result<T, Problem>;

/// Eight copies of a byte, to test eight bytes at a time.
const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// After an error, `at` is the offset of the byte to blame.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'j> {
    json: &'j [u8],
    pub(super) at: usize,
}

impl<'j> Scanner<'j> {
    pub(super) fn new(json: &'j [u8]) -> Self {
        Self { json, at: 0 }
    }

    /// What has not been read.
    #[inline(always)]
    pub(super) fn rest(&self) -> &'j [u8] {
        self.json.get(self.at..).unwrap_or_default()
    }

    /// Moves to the next byte that is not white space, and returns it.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Scanned<u8> {
        loop {
            match self.byte()? {
                byte @ b'!'.. => return Ok(byte),
                b'\n' => self.skip_indentation(),
                b' ' | b'\t' | b'\r' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline(always)]
    fn skip_indentation(&mut self) {
        self.at += 1;
        while let Some(word) = self.word() {
            let spaces = (word ^ repeated(b' ')).trailing_zeros() as usize / 8;
            self.at += spaces;
            if spaces < 8 {
                break;
            }
        }
    }

    /// Steps into the container that starts here, and says whether it has any children.
    #[inline(always)]
    pub(super) fn enter(&mut self, close: u8) -> Scanned<bool> {
        self.at += 1;
        let is_empty = self.peek()? == close;
        self.at += usize::from(is_empty);
        Ok(!is_empty)
    }

    /// Steps past what follows a child, and says whether there is another.
    #[inline(always)]
    pub(super) fn has_more(&mut self, close: u8) -> Scanned<bool> {
        let byte = self.peek()?;
        if byte != b',' && byte != close {
            return Err(Problem::ExpectedComma);
        }
        self.at += 1;
        Ok(byte == b',')
    }

    /// Reads a key and its colon. See [`Self::string`].
    #[inline(always)]
    pub(super) fn key<'s>(&mut self, scratch: &'s mut Vec<u8>) -> Scanned<&'s [u8]>
    where
        'j: 's,
    {
        self.find(b'"', Problem::ExpectedKey)?;
        let key = self.string(scratch)?;
        self.skip_colon().map(|()| key)
    }

    #[inline(always)]
    fn skip_key(&mut self) -> Scanned<()> {
        self.find(b'"', Problem::ExpectedKey)?;
        self.skip_string()?;
        self.skip_colon()
    }

    #[inline(always)]
    fn skip_colon(&mut self) -> Scanned<()> {
        self.find(b':', Problem::ExpectedColon)?;
        self.at += 1;
        Ok(())
    }

    /// Moves to `wanted`, which must come next after any white space.
    #[inline(always)]
    fn find(&mut self, wanted: u8, otherwise: Problem) -> Scanned<()> {
        if self.byte()? == wanted || self.peek()? == wanted {
            Ok(())
        } else {
            Err(otherwise)
        }
    }

    /// Reads the string that starts here, as UTF-8. `scratch` holds it if it has escapes.
    #[inline(always)]
    pub(super) fn string<'s>(&mut self, scratch: &'s mut Vec<u8>) -> Scanned<&'s [u8]>
    where
        'j: 's,
    {
        let start = self.at + 1;
        let has_escapes = self.skip_string()?;
        let text = self.json.get(start..self.at - 1).unwrap_or_default();
        if has_escapes {
            Self::new(text).unescape(scratch).map(|()| &**scratch)
        } else {
            Ok(text)
        }
    }

    /// Checks the string that starts here, and says whether it has escapes.
    #[inline(always)]
    pub(super) fn skip_string(&mut self) -> Scanned<bool> {
        self.at += 1;
        let mut has_escapes = false;
        loop {
            match self.skip_plain_text()? {
                b'"' => {
                    self.at += 1;
                    return Ok(has_escapes);
                }
                b'\\' => {
                    self.apart(Self::escape)?;
                    has_escapes = true;
                }
                ..0x20 => return Err(Problem::ControlCharacter),
                _ => self.apart(Self::skip_beyond_ascii)?,
            }
        }
    }

    /// Calls a function that is not inlined on a copy, so that `self` can stay in registers.
    #[inline(always)]
    fn apart<T>(&mut self, scan: impl FnOnce(&mut Self) -> T) -> T {
        let mut copy = *self;
        let scanned = scan(&mut copy);
        self.at = copy.at;
        scanned
    }

    /// Moves to the next quote, backslash, control character or byte outside ASCII.
    #[inline(always)]
    fn skip_plain_text(&mut self) -> Scanned<u8> {
        while let Some(word) = self.word() {
            // Flipping one bit puts the quote right after the control characters. A subtraction
            // then sets the top bit of the first byte that is too small, and of none before it.
            let quote_or_control = (word ^ repeated(0x02)).wrapping_sub(repeated(0x21));
            let backslash = (word ^ repeated(b'\\')).wrapping_sub(repeated(1));
            let found = (quote_or_control | backslash | word) & repeated(0x80);
            if found != 0 {
                self.at += found.trailing_zeros() as usize / 8;
                return self.byte();
            }
            self.at += 8;
        }
        loop {
            match self.byte()? {
                byte @ (b'"' | b'\\' | ..0x20 | 0x80..) => return Ok(byte),
                _ => self.at += 1,
            }
        }
    }

    /// Decodes all of the input, which is the inside of a string.
    #[inline(never)]
    fn unescape(mut self, out: &mut Vec<u8>) -> Scanned<()> {
        out.clear();
        loop {
            let rest = self.rest();
            let (plain, escaped) = rest.split_at(memchr::memchr(b'\\', rest).unwrap_or(rest.len()));
            out.extend_from_slice(plain);
            if escaped.is_empty() {
                return Ok(());
            }
            self.at += plain.len();
            out.extend_from_slice(self.escape()?.encode_utf8(&mut [0; 4]).as_bytes());
        }
    }

    #[cold]
    fn skip_beyond_ascii(&mut self) -> Scanned<()> {
        let start = self.at;
        while !self.byte()?.is_ascii() {
            self.at += 1;
        }
        str::from_utf8(self.since(start))
            .map(drop)
            .map_err(|error| {
                self.at = start + error.valid_up_to();
                Problem::NotUtf8
            })
    }

    fn escape(&mut self) -> Scanned<char> {
        self.at += 1;
        let escaped = match self.byte()? {
            same @ (b'"' | b'\\' | b'/') => same.into(),
            b'b' => '\x08',
            b'f' => '\x0c',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => return self.unicode_escape(),
            _ => return Err(Problem::BadEscape),
        };
        self.at += 1;
        Ok(escaped)
    }

    fn unicode_escape(&mut self) -> Scanned<char> {
        let first = self.code_unit(b"u")?;
        let second = match first {
            0xd800..0xdc00 => self.code_unit(b"\\u")?,
            _ => 0,
        };
        let decoded = char::decode_utf16([first, second]).next();
        decoded.and_then(Result::ok).ok_or(Problem::BadEscape)
    }

    fn code_unit(&mut self, prefix: &[u8]) -> Scanned<u16> {
        self.exactly(prefix, Problem::BadEscape)?;
        (0..4).try_fold(0, |unit, _| {
            let digit = char::from(self.byte()?).to_digit(16);
            let digit = digit.ok_or(Problem::BadEscape)?;
            self.at += 1;
            Ok(unit << 4 | digit as u16)
        })
    }

    /// Reads the number, boolean or null that starts here.
    pub(super) fn scalar(&mut self) -> Scanned<Node> {
        let (word, node): (&[u8], _) = match self.byte()? {
            b't' => (b"true", Node::scalar(Tag::Bool, 1)),
            b'f' => (b"false", Node::scalar(Tag::Bool, 0)),
            b'n' => (b"null", Node::scalar(Tag::Null, 0)),
            b'-' | b'0'..=b'9' => return self.number(),
            _ => return Err(Problem::ExpectedValue),
        };
        self.exactly(word, Problem::ExpectedValue).map(|()| node)
    }

    fn number(&mut self) -> Scanned<Node> {
        let start = self.at;
        self.eat(b"-")?;
        let first_digit = self.at;
        if !self.eat(b"0")? {
            self.digits()?;
        }
        let whole = self.since(first_digit);
        let is_whole = !matches!(self.byte()?, b'.' | b'e' | b'E');
        if is_whole && start == first_digit && whole.len() <= 18 {
            let append = |int: u64, digit: &u8| int * 10 + u64::from(digit - b'0');
            return Ok(Node::scalar(Tag::Int, whole.iter().fold(0, append)));
        }

        if self.eat(b".")? {
            self.digits()?;
        }
        if self.eat(b"eE")? {
            self.eat(b"+-")?;
            self.digits()?;
        }
        let text = str::from_utf8(self.since(start)).unwrap_or_default();
        match (text.parse::<i64>(), text.parse::<f64>()) {
            (Ok(int), _) if int != 0 => Ok(Node::scalar(Tag::Int, int.cast_unsigned())),
            (_, Ok(double)) if double.is_finite() => {
                Ok(Node::scalar(Tag::Double, double.to_bits()))
            }
            _ => {
                self.at = start;
                Err(Problem::BadNumber)
            }
        }
    }

    fn digits(&mut self) -> Scanned<()> {
        let start = self.at;
        while self.byte()?.is_ascii_digit() {
            self.at += 1;
        }
        if self.at > start {
            Ok(())
        } else {
            Err(Problem::BadNumber)
        }
    }

    /// Checks and passes over the next value, which lies within `depth` containers.
    #[inline(always)]
    pub(super) fn skip(&mut self, depth: usize) -> Scanned<()> {
        match self.peek()? {
            b'"' => self.skip_string().map(drop),
            _ => self.apart(|copy| copy.skip_any(depth)),
        }
    }

    #[inline(never)]
    fn skip_any(&mut self, depth: usize) -> Scanned<()> {
        self.apart(|copy| copy.skip_within(MAX_DEPTH.saturating_sub(depth)))
    }

    #[inline(always)]
    fn skip_within(&mut self, room: usize) -> Scanned<()> {
        // One bit for each open container, set for a map; the innermost is the lowest.
        let mut maps = 0_u128;
        let mut open = 0;
        loop {
            match self.peek()? {
                b'"' => drop(self.skip_string()?),
                b'{' | b'[' if open == room => return Err(Problem::TooDeep),
                b'{' => {
                    if self.enter(b'}')? {
                        (maps, open) = (maps << 1 | 1, open + 1);
                        self.skip_key()?;
                        continue;
                    }
                }
                b'[' => {
                    if self.enter(b']')? {
                        (maps, open) = (maps << 1, open + 1);
                        continue;
                    }
                }
                _ => drop(self.apart(Self::scalar)?),
            }
            loop {
                if open == 0 {
                    return Ok(());
                }
                let is_map = maps & 1 == 1;
                if self.has_more(if is_map { b'}' } else { b']' })? {
                    if is_map {
                        self.skip_key()?;
                    }
                    break;
                }
                (maps, open) = (maps >> 1, open - 1);
            }
        }
    }

    fn exactly(&mut self, expected: &[u8], otherwise: Problem) -> Scanned<()> {
        for &byte in expected {
            if self.byte()? != byte {
                return Err(otherwise);
            }
            self.at += 1;
        }
        Ok(())
    }

    #[inline(always)]
    fn eat(&mut self, any_of: &[u8]) -> Scanned<bool> {
        let found = any_of.contains(&self.byte()?);
        self.at += usize::from(found);
        Ok(found)
    }

    #[inline(always)]
    fn byte(&self) -> Scanned<u8> {
        self.json.get(self.at).copied().ok_or(Problem::Incomplete)
    }

    #[inline(always)]
    fn word(&self) -> Option<u64> {
        let bytes = self.json.get(self.at..self.at + 8)?;
        bytes.try_into().ok().map(u64::from_le_bytes)
    }

    #[inline(always)]
    fn since(&self, start: usize) -> &'j [u8] {
        self.json.get(start..self.at).unwrap_or_default()
    }
}
