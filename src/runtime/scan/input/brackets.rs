//! Finds where a JSON value ends, without parsing it.
//!
//! This is the one step that threads cannot share, so it looks at 64 bytes at a time, as bit masks.
//! It checks no more than it takes to notice damage soon; the parser does the rest.

const BLOCK: usize = 64;
/// Above what the parser accepts. It stops a run of unclosed documents from being searched again
/// and again.
const MAX_DEPTH: usize = 256;

/// Why a value has no end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// More text is needed.
    Short,
    Broken,
}

/// The length of the value that starts `json`.
pub(super) fn value_length(json: &[u8]) -> Result<usize, Stop> {
    match json.first().ok_or(Stop::Short)? {
        b'{' => container_length(json, b'}'),
        b'[' => container_length(json, b']'),
        b'"' => string_length(json),
        _ => {
            let is_scalar = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
            match json.iter().position(|byte| !is_scalar(byte)) {
                Some(0) => Err(Stop::Broken),
                length => length.ok_or(Stop::Short),
            }
        }
    }
}

fn string_length(json: &[u8]) -> Result<usize, Stop> {
    let mut at = 1;
    loop {
        match json.get(at).ok_or(Stop::Short)? {
            b'"' => return Ok(at + 1),
            b'\n' => return Err(Stop::Broken),
            b'\\' if json.get(at + 1) != Some(&b'\n') => at += 2,
            _ => at += 1,
        }
    }
}

fn container_length(json: &[u8], close: u8) -> Result<usize, Stop> {
    let (blocks, rest) = json.as_chunks::<BLOCK>();
    let padded = std::iter::once_with(|| std::array::from_fn(|at| *rest.get(at).unwrap_or(&b' ')));
    let mut strings = Strings::default();
    let mut depth = 0_usize;
    for (index, block) in blocks.iter().copied().chain(padded).enumerate() {
        let quoted = strings.inside(&block);
        let line_breaks = rare(&block, b'\n');
        // Setting one bit turns `[` and `]` into `{` and `}`.
        let opens = mask(&block, |byte| byte | 0x20 == b'{') & !quoted;
        let closes = mask(&block, |byte| byte | 0x20 == b'}') & !quoted;

        let starts_line = index > 0 && json.get(index * BLOCK - 1) == Some(&b'\n');
        let suspects = line_breaks & quoted | opens & (line_breaks << 1 | u64::from(starts_line));
        let closed = closes.count_ones() as usize;
        if suspects == 0 && closed < depth && depth < MAX_DEPTH {
            depth = depth + opens.count_ones() as usize - closed;
            continue;
        }

        for bit in bits(opens | closes | suspects) {
            let (head, tail) = json.split_at(index * BLOCK + bit);
            if suspects >> bit & 1 == 1 && (quoted >> bit & 1 == 1 || ends_value(head)) {
                return Err(Stop::Broken);
            }
            depth = depth + (opens >> bit & 1) as usize - (closes >> bit & 1) as usize;
            match depth {
                0 if tail.first() == Some(&close) => return Ok(head.len() + 1),
                0 | MAX_DEPTH.. => return Err(Stop::Broken),
                _ => {}
            }
        }
    }
    Err(Stop::Short)
}

/// Whether no value can come next, so that a bracket at the start of a line begins a new document.
fn ends_value(json: &[u8]) -> bool {
    !matches!(json.trim_ascii_end().last(), Some(b'[' | b',' | b':'))
}

/// What one block hands on to the next.
#[derive(Default)]
struct Strings {
    is_open: bool,
    is_escaped: bool,
}

impl Strings {
    /// The bytes of the next block that lie in strings.
    #[inline]
    fn inside(&mut self, block: &[u8; BLOCK]) -> u64 {
        let mut escaped = u64::from(std::mem::take(&mut self.is_escaped));
        for bit in bits(rare(block, b'\\')) {
            if escaped >> bit & 1 == 0 {
                escaped |= 2 << bit;
                self.is_escaped = bit == BLOCK - 1;
            }
        }

        // Each bit becomes the parity of the quotes up to it.
        let mut inside = mask(block, |byte| byte == b'"') & !escaped ^ u64::from(self.is_open);
        for shift in [1, 2, 4, 8, 16, 32] {
            inside ^= inside << shift;
        }
        self.is_open = inside >> (BLOCK - 1) == 1;
        inside
    }
}

/// One bit for each byte that passes `test`, in a form that the compiler vectorises.
#[inline]
fn mask(block: &[u8; BLOCK], test: impl Fn(u8) -> bool) -> u64 {
    /// Multiplying by this gathers the lowest bits of eight bytes in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;

    let flags = block.map(|byte| u8::from(test(byte)));
    let words = flags
        .as_chunks()
        .0
        .iter()
        .map(|word| u64::from_le_bytes(*word));
    words.rfold(0, |mask, word| mask << 8 | word.wrapping_mul(GATHER) >> 56)
}

/// As [`mask`], for a byte that most blocks lack.
#[inline]
fn rare(block: &[u8; BLOCK], wanted: u8) -> u64 {
    if block
        .iter()
        .fold(false, |found, &byte| found | (byte == wanted))
    {
        mask(block, |byte| byte == wanted)
    } else {
        0
    }
}

fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lowest)
    })
}
