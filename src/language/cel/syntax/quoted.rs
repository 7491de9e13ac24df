//! String and bytes literals.

use crate::language::cel::Issue;
use crate::language::cel::ast::Literal;

/// Whether `word`, right before a quote, makes the literal raw, or bytes, or both.
pub(super) fn is_prefix(word: &str) -> bool {
    ["r", "b", "br", "rb"]
        .iter()
        .any(|prefix| word.eq_ignore_ascii_case(prefix))
}

/// Reads the literal whose opening quote is at `start`, and says where it ends.
pub(super) fn read(source: &str, start: usize, prefix: &str) -> Result<(Literal, usize), Issue> {
    let is_raw = prefix.contains(['r', 'R']);
    let is_bytes = prefix.contains(['b', 'B']);
    let from = |at: usize| source.as_bytes().get(at..).unwrap_or_default();
    let quote: &[u8] = match from(start) {
        [b'"', b'"', b'"', ..] => b"\"\"\"",
        [b'\'', b'\'', b'\'', ..] => b"'''",
        [b'"', ..] => b"\"",
        _ => b"'",
    };

    let unclosed = |at| Issue::new(start..at, "the string is never closed");
    let mut bytes = Vec::new();
    let mut at = start + quote.len();
    while !from(at).starts_with(quote) {
        at += match from(at) {
            [] => return Err(unclosed(at)),
            [b'\n' | b'\r', ..] if quote.len() == 1 => return Err(unclosed(at)),
            [b'\\', escape @ ..] if !is_raw => {
                1 + unescape(escape, is_bytes, &mut bytes).ok_or_else(|| bad_escape(source, at))?
            }
            // A line break means the same whatever system the file was written on.
            [b'\r', rest @ ..] => {
                bytes.push(b'\n');
                1 + usize::from(rest.starts_with(b"\n"))
            }
            [byte, ..] => {
                bytes.push(*byte);
                1
            }
        };
    }
    let literal = if is_bytes {
        Literal::Bytes(bytes)
    } else {
        Literal::String(String::from_utf8(bytes).unwrap_or_default())
    };
    Ok((literal, at + quote.len()))
}

/// Appends what the text after a backslash stands for, and says how long that text is.
fn unescape(escape: &[u8], is_bytes: bool, out: &mut Vec<u8>) -> Option<usize> {
    let number = |digits: &[u8], radix| {
        let add = |sum: u32, &digit| Some(sum * radix + char::from(digit).to_digit(radix)?);
        digits.iter().try_fold(0, add)
    };
    let (code, length) = match escape.first()? {
        b'a' => (0x07, 1),
        b'b' => (0x08, 1),
        b't' => (0x09, 1),
        b'n' => (0x0a, 1),
        b'v' => (0x0b, 1),
        b'f' => (0x0c, 1),
        b'r' => (0x0d, 1),
        &same @ (b'\\' | b'?' | b'"' | b'\'' | b'`') => (same.into(), 1),
        b'0'..=b'3' => (number(escape.get(..3)?, 8)?, 3),
        b'x' | b'X' => (number(escape.get(1..3)?, 16)?, 3),
        b'u' if !is_bytes => (number(escape.get(1..5)?, 16)?, 5),
        b'U' if !is_bytes => (number(escape.get(1..9)?, 16)?, 9),
        _ => return None,
    };
    if is_bytes {
        out.push(u8::try_from(code).ok()?)
    } else {
        out.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).bytes())
    }
    Some(length)
}

fn bad_escape(source: &str, at: usize) -> Issue {
    Issue::new(at..source.ceil_char_boundary(at + 2), "invalid escape")
        .with_hint(r"for a backslash, write `\\`, or use a raw string: r'\d+'".to_owned())
}
