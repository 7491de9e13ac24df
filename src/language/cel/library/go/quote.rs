//! Strings in double quotes.

use std::fmt::{self, Write};
use std::sync::LazyLock;

use regex_syntax::hir::ClassUnicode;

use crate::language::cel::library::re2;

/// What Go's `strconv.IsPrint` refuses, and the space.
static UNPRINTABLE: LazyLock<ClassUnicode> = LazyLock::new(|| {
    let categories = ["C", "Z"].into_iter().filter_map(re2::unicode_class);
    ClassUnicode::new(categories.flat_map(|class| class.ranges().to_vec()))
});

/// Go's `%q`, which escapes every unprintable character.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for c in self.0.chars() {
            match (short_escape(c), u32::from(c)) {
                (Some(escape), _) => f.write_str(escape)?,
                _ if is_printable(c) => f.write_char(c)?,
                (_, code @ ..0x80) => write!(f, "\\x{code:02x}")?,
                (_, code @ ..0x1_0000) => write!(f, "\\u{code:04x}")?,
                (_, code) => write!(f, "\\U{code:08x}")?,
            }
        }
        f.write_char('"')
    }
}

/// The two-character escape that stands for `c`, if there is one.
pub(crate) fn short_escape(c: char) -> Option<&'static str> {
    Some(match c {
        '\x07' => r"\a",
        '\x08' => r"\b",
        '\x0c' => r"\f",
        '\n' => r"\n",
        '\r' => r"\r",
        '\t' => r"\t",
        '\x0b' => r"\v",
        '\\' => r"\\",
        '"' => "\\\"",
        _ => return None,
    })
}

fn is_printable(c: char) -> bool {
    if c.is_ascii() {
        return !c.is_ascii_control();
    }
    let ranges = UNPRINTABLE.ranges();
    let next = ranges.get(ranges.partition_point(|range| range.end() < c));
    next.is_none_or(|range| c < range.start())
}
