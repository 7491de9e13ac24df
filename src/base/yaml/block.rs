//! A short cut from YAML to JSON, for the block style that kubectl prints.
//!
//! It builds no tree, and gives up on anything else, every mistake included. The general parser
//! then decides, so this only has to agree with it on what it accepts.

use std::borrow::Cow;

use super::parse::MAX_DEPTH;
use super::scalar::{Plain, write_scalar, write_text};

/// Below the length at which YAML stops looking for a key's colon.
const MAX_KEY_BYTES: usize = 1000;

/// One map or list as JSON, with each of its lines on the same line as before.
pub(super) fn to_json_text(yaml: &str) -> Option<Vec<u8>> {
    let is_control = |byte: u8| byte < b' ' && byte != b'\n' || byte == 0x7f;
    let is_special =
        |c: char| c.is_control() && c != '\n' || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    // Not stopping at the first lets the compiler test many bytes at once.
    if yaml
        .bytes()
        .fold(false, |found, byte| found | is_control(byte))
        || !yaml.is_ascii() && yaml.contains(is_special)
    {
        return None;
    }

    let mut converter = Converter {
        json: Vec::with_capacity(yaml.len()),
        text: "",
        column: None,
        rest: yaml,
        keys: Vec::new(),
    };
    converter.skip_blank_lines();
    converter.collection(0)?;
    converter.column.is_none().then_some(converter.json)
}

struct Converter<'a> {
    json: Vec<u8>,
    /// What is left of the current line.
    text: &'a str,
    /// Where that starts. None at the end of the document.
    column: Option<usize>,
    /// The lines after the current one.
    rest: &'a str,
    /// The keys of all open maps.
    keys: Vec<Cow<'a, str>>,
}

impl<'a> Converter<'a> {
    fn collection(&mut self, depth: usize) -> Option<()> {
        if depth >= MAX_DEPTH {
            return None;
        }
        if self.text.starts_with("- ") {
            self.list(self.column?, depth + 1)
        } else {
            self.map(self.column?, depth + 1)
        }
    }

    fn list(&mut self, column: usize, depth: usize) -> Option<()> {
        self.json.push(b'[');
        while self.column == Some(column)
            && let Some(item) = self.text.strip_prefix("- ")
        {
            (self.text, self.column) = (item, Some(column + 2));
            if item.starts_with("- ") || split_key(item).is_some() {
                self.collection(depth)?
            } else {
                self.scalar(item, column)?
            }
            self.json.push(b',');
        }
        *self.json.last_mut()? = b']';
        Some(())
    }

    fn map(&mut self, column: usize, depth: usize) -> Option<()> {
        let first_key = self.keys.len();
        self.json.push(b'{');
        while self.column == Some(column) {
            let (key, value) = split_key(self.text)?;
            let key = match key.as_bytes() {
                [quote @ (b'"' | b'\''), ..] => self.quoted(key.get(1..)?, *quote, usize::MAX)?,
                _ => Cow::Borrowed(key),
            };
            write_text(&mut self.json, &key);
            self.keys.push(key);
            self.json.push(b':');
            if value.is_empty() {
                self.next_line();
                match self.column {
                    Some(next)
                        if next > column || next == column && self.text.starts_with("- ") =>
                    {
                        self.collection(depth)?;
                    }
                    _ => self.json.extend_from_slice(b"null"),
                }
            } else {
                self.scalar(value, column)?;
            }
            self.json.push(b',');
        }
        *self.json.last_mut()? = b'}';

        let keys = self.keys.get_mut(first_key..)?;
        keys.sort_unstable();
        let are_distinct = keys.is_sorted_by(|a, b| a != b);
        self.keys.truncate(first_key);
        are_distinct.then_some(())
    }

    /// Converts the value that starts with `text`, in a map or list at `parent`.
    fn scalar(&mut self, text: &'a str, parent: usize) -> Option<()> {
        match text.as_bytes() {
            b"{}" | b"[]" => self.json.extend_from_slice(text.as_bytes()),
            [b'|'] | [b'|', b'-'] => {
                let literal = self.literal(parent, text == "|")?;
                write_text(&mut self.json, &literal);
            }
            [quote @ (b'"' | b'\''), ..] => {
                let quoted = self.quoted(text.get(1..)?, *quote, parent)?;
                write_text(&mut self.json, &quoted);
            }
            _ => {
                let plain = self.plain(text, parent)?;
                write_scalar(&mut self.json, &plain, Plain::resolve_as_kubectl(&plain));
            }
        }
        self.next_line();
        Some(())
    }

    fn plain(&mut self, first: &'a str, parent: usize) -> Option<Cow<'a, str>> {
        let mut value = Cow::Borrowed(first);
        while !value.ends_with(' ') {
            let Some(more) = self.continuation(parent) else {
                return (starts_plain(&value) && plain_end(&value).is_none()).then_some(value);
            };
            value.to_mut().extend([" ", more]);
        }
        None
    }

    fn quoted(&mut self, mut text: &'a str, quote: u8, parent: usize) -> Option<Cow<'a, str>> {
        let escape = if quote == b'"' { b'\\' } else { quote };
        let mut value = Cow::Borrowed("");
        loop {
            let stop = memchr::memchr2(quote, escape, text.as_bytes());
            let (run, tail) = text.split_at(stop.unwrap_or(text.len()));
            value += run;
            value += match tail.as_bytes() {
                [b'"' | b'\''] => return Some(value),
                [] if !run.ends_with(' ') => " ",
                [b'\\'] => "",
                [b'\'', b'\'', ..] | [b'\\', b'"' | b'\\' | b' ', ..] => tail.get(1..2)?,
                [b'\\', b'n', ..] => "\n",
                [b'\\', b'r', ..] => "\r",
                [b'\\', b't', ..] => "\t",
                _ => return None,
            };
            text = tail.get(2..).or_else(|| self.continuation(parent))?;
        }
    }

    fn literal(&mut self, parent: usize, ends_in_break: bool) -> Option<String> {
        let margin = Some(indentation(self.rest)).filter(|&margin| margin > parent)?;
        let mut value = String::new();
        while self.rest.trim_start_matches(' ').starts_with('\n')
            || indentation(self.rest) >= margin
        {
            let (line, rest) = self.rest.split_once('\n')?;
            if !line.is_empty() && indentation(line) == line.len() {
                return None;
            }
            value.extend([line.get(margin..).unwrap_or_default(), "\n"]);
            self.json.push(b'\n');
            self.rest = rest;
        }
        value.truncate(value.trim_end_matches('\n').len() + usize::from(ends_in_break));
        Some(value)
    }

    /// The next line's text, if a value in a map or list at `parent` goes on there.
    fn continuation(&mut self, parent: usize) -> Option<&'a str> {
        let is_deeper = self.rest.as_bytes().get(parent) == Some(&b' ');
        let indent = is_deeper
            .then(|| indentation(self.rest))
            .filter(|&n| n > parent)?;
        let (text, rest) = split_line(self.rest.get(indent..)?);
        if text.is_empty() {
            return None;
        }
        self.json.push(b'\n');
        self.rest = rest;
        Some(text)
    }

    fn next_line(&mut self) {
        self.json.push(b'\n');
        self.skip_blank_lines();
    }

    fn skip_blank_lines(&mut self) {
        while !self.rest.is_empty() {
            let indent = indentation(self.rest);
            (self.text, self.rest) = split_line(self.rest.split_at(indent).1);
            if !self.text.is_empty() && !self.text.starts_with('#') {
                self.column = Some(indent);
                return;
            }
            self.json.push(b'\n');
        }
        (self.text, self.column) = ("", None);
    }
}

/// A line's key, with any quotes, and whatever follows the colon and its space.
fn split_key(text: &str) -> Option<(&str, &str)> {
    let end = match text.as_bytes().first()? {
        b'"' | b'\'' => quoted_end(text.as_bytes())?,
        _ => plain_end(text).filter(|_| starts_plain(text))?,
    };
    let (key, tail) = Some(text.split_at(end)).filter(|(key, _)| !key.ends_with(' '))?;
    let value = match tail {
        ":" => "",
        _ => tail.strip_prefix(": ")?,
    };
    (key.len() < MAX_KEY_BYTES).then_some((key, value))
}

/// The offset just past the closing quote, if that is on this line.
fn quoted_end(text: &[u8]) -> Option<usize> {
    let (&quote, mut rest) = text.split_first()?;
    loop {
        rest = match (quote, rest) {
            (b'"', [b'\\', _, rest @ ..]) | (b'\'', [b'\'', b'\'', rest @ ..]) => rest,
            (_, [last, rest @ ..]) if *last == quote => return Some(text.len() - rest.len()),
            _ => rest.get(1..)?,
        };
    }
}

fn starts_plain(text: &str) -> bool {
    match text.as_bytes() {
        [b'.', b'.', b'.', ..] | [b'-', b'-', b'-', ..] | [b'<', b'<', ..] => false,
        [b'-', next, ..] => next.is_ascii_alphanumeric() || *next == b'-',
        [first, ..] => {
            first.is_ascii_alphanumeric() || !first.is_ascii() || b"./_$(<=+^".contains(first)
        }
        [] => false,
    }
}

/// The offset of a key's colon or of a comment, either of which ends unquoted text.
fn plain_end(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b':', b'#', bytes).find(|&at| {
        matches!(
            bytes.split_at(at),
            (_, [b':'] | [b':', b' ', ..]) | ([.., b' '], [b'#', ..])
        )
    })
}

fn split_line(text: &str) -> (&str, &str) {
    let end = memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len());
    let (line, rest) = text.split_at(end);
    (line, rest.get(1..).unwrap_or_default())
}

fn indentation(text: &str) -> usize {
    text.bytes().take_while(|&byte| byte == b' ').count()
}
