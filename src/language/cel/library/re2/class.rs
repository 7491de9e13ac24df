//! The parts of a pattern that match one character: literals, escapes and classes.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use super::{Cursor, Invalid, TOO_LARGE};

/// Bounds the time spent on large classes, and on folding their case a character at a time.
const MAX_WORK: usize = 1 << 21;
/// The work of one range, in units of one folded character.
const RANGE_WORK: usize = 32;

/// The ASCII classes, each as pairs of first and last character. RE2's `\s` has no vertical tab.
const PERL: [(char, &str); 3] = [('d', "09"), ('s', "\t\n\x0c\r  "), ('w', "09AZ__az")];
const POSIX: [(&str, &str); 14] = [
    ("alnum", "09AZaz"),
    ("alpha", "AZaz"),
    ("ascii", "\0\x7f"),
    ("blank", "\t\t  "),
    ("cntrl", "\0\x1f\x7f\x7f"),
    ("digit", "09"),
    ("graph", "!~"),
    ("lower", "az"),
    ("print", " ~"),
    ("punct", "!/:@[`{~"),
    ("space", "\t\r  "),
    ("upper", "AZ"),
    ("word", "09AZ__az"),
    ("xdigit", "09AFaf"),
];

/// Builds classes, and counts the work that they take.
#[derive(Default)]
pub(super) struct Classes {
    pub(super) work: usize,
}

impl Classes {
    pub(super) fn parse(
        &mut self,
        text: &mut Cursor<'_>,
        fold: bool,
    ) -> Result<ClassUnicode, Invalid> {
        if text.eat("[") {
            return self.bracketed(text, fold);
        }
        match self.escaped(text, fold)? {
            Some(class) => Ok(class),
            None => self.literal(character(text)?, fold),
        }
    }

    pub(super) fn literal(&mut self, code: u32, fold: bool) -> Result<ClassUnicode, Invalid> {
        self.finish(range(code, code), fold, false)
    }

    fn bracketed(&mut self, text: &mut Cursor<'_>, fold: bool) -> Result<ClassUnicode, Invalid> {
        let negated = text.eat("^");
        let mut ranges = Vec::new();
        // The first member may be `]` itself.
        loop {
            ranges.extend(self.member(text, fold)?.iter());
            if text.eat("]") {
                return self.finish(ClassUnicode::new(ranges), false, negated);
            }
        }
    }

    fn member(&mut self, text: &mut Cursor<'_>, fold: bool) -> Result<ClassUnicode, Invalid> {
        let mut ahead = *text;
        if ahead.eat("[:") {
            if let Some(name) = ahead.until(":]") {
                *text = ahead;
                let bare = name.strip_prefix('^');
                let known = POSIX.iter().find(|class| class.0 == bare.unwrap_or(name));
                return self.finish(pairs(known.ok_or(UNKNOWN_CLASS)?.1), fold, bare.is_some());
            }
            self.work += ahead.0.len();
        }
        if let Some(class) = self.escaped(text, fold)? {
            return Ok(class);
        }
        let first = character(text)?;
        let last = if !text.0.starts_with("-]") && text.eat("-") {
            character(text)?
        } else {
            first
        };
        if first <= last {
            self.finish(range(first, last), fold, false)
        } else {
            Err("a range ends before it starts")
        }
    }

    /// Takes a class such as `\d` or `\p{Greek}`, if one is next.
    fn escaped(
        &mut self,
        text: &mut Cursor<'_>,
        fold: bool,
    ) -> Result<Option<ClassUnicode>, Invalid> {
        let mut ahead = *text;
        let (Some('\\'), Some(letter)) = (ahead.next(), ahead.next()) else {
            return Ok(None);
        };
        let mut negated = letter.is_ascii_uppercase();
        let letter = letter.to_ascii_lowercase();
        let class = if let Some((_, members)) = PERL.iter().find(|class| class.0 == letter) {
            pairs(members)
        } else if letter == 'p' {
            let name = if ahead.eat("{") {
                negated ^= ahead.eat("^");
                ahead.until("}").map(str::to_owned)
            } else {
                ahead.next().map(String::from)
            };
            name.as_deref()
                .and_then(unicode_class)
                .ok_or(UNKNOWN_CLASS)?
        } else {
            return Ok(None);
        };
        *text = ahead;
        self.finish(class, fold, negated).map(Some)
    }

    fn finish(
        &mut self,
        mut class: ClassUnicode,
        fold: bool,
        negated: bool,
    ) -> Result<ClassUnicode, Invalid> {
        let work = |range: &ClassUnicodeRange| RANGE_WORK + if fold { range.len() } else { 0 };
        self.work += class.iter().map(work).sum::<usize>();
        if self.work > MAX_WORK {
            return Err(TOO_LARGE);
        }
        if fold {
            class.case_fold_simple();
        }
        if negated {
            class.negate();
        }
        Ok(class)
    }
}

const UNKNOWN_CLASS: Invalid = "unknown character class";
const INVALID_ESCAPE: Invalid = "invalid escape (RE2 has no backreferences)";

/// A general category or a script. RE2 knows no other properties.
pub(crate) fn unicode_class(name: &str) -> Option<ClassUnicode> {
    if !name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_- ".contains(c))
    {
        return None;
    }
    let parse = |property| regex_syntax::parse(&format!(r"\p{{{property}={name}}}")).ok();
    match parse("gc").or_else(|| parse("sc"))?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        // A category of one character, such as `Zl`.
        HirKind::Literal(literal) => {
            let members = str::from_utf8(&literal.0).ok()?.chars();
            Some(ClassUnicode::new(
                members.map(|c| ClassUnicodeRange::new(c, c)),
            ))
        }
        _ => None,
    }
}

/// Takes a plain or escaped character. It is a number, since an escape may name a surrogate.
fn character(text: &mut Cursor<'_>) -> Result<u32, Invalid> {
    match text.next().ok_or("missing ]")? {
        '\\' => escape(text).ok_or(INVALID_ESCAPE),
        plain => Ok(plain.into()),
    }
}

fn escape(text: &mut Cursor<'_>) -> Option<u32> {
    let octal = text.0.chars().take(3).take_while(|c| c.is_digit(8)).count();
    if octal > 1 || text.0.starts_with('0') {
        return u32::from_str_radix(text.take(octal)?, 8).ok();
    }
    Some(match text.next()? {
        'x' => {
            let digits = if text.eat("{") {
                text.until("}")
            } else {
                text.take(2)
            };
            let digits = digits.filter(|digits| !digits.starts_with('+'))?;
            let code = u32::from_str_radix(digits, 16).ok()?;
            (code <= char::MAX.into()).then_some(code)?
        }
        'a' => 0x07,
        'f' => 0x0c,
        'n' => 0x0a,
        'r' => 0x0d,
        't' => 0x09,
        'v' => 0x0b,
        c if c.is_ascii() && !c.is_ascii_alphanumeric() => c.into(),
        _ => return None,
    })
}

/// The characters from `first` to `last`, but for surrogates.
fn range(first: u32, last: u32) -> ClassUnicode {
    let first = char::from_u32(first).unwrap_or('\u{e000}');
    let last = char::from_u32(last).unwrap_or('\u{d7ff}');
    ClassUnicode::new((first <= last).then(|| ClassUnicodeRange::new(first, last)))
}

fn pairs(members: &str) -> ClassUnicode {
    let (pairs, _) = members.as_bytes().as_chunks();
    let range = |&[first, last]: &[u8; 2]| ClassUnicodeRange::new(first.into(), last.into());
    ClassUnicode::new(pairs.iter().map(range))
}
