//! Places in a file, and the way back to them from a scalar's value.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::base::error::Position;
use crate::{Error, Location};

/// Bytes from one milestone to the next.
const STRIDE: usize = 1024;

/// A file that has been read, kept so that errors can quote it.
pub(super) struct Source {
    file: String,
    pub(super) text: String,
    /// So that a file with many errors is not read from its start for each.
    milestones: OnceLock<Vec<Position>>,
}

impl Source {
    pub(super) fn new(file: &str, text: String) -> Self {
        Self {
            file: file.to_owned(),
            text,
            milestones: OnceLock::new(),
        }
    }

    fn locate(&self, range: Range<usize>) -> Location {
        let milestones = self.milestones.get_or_init(|| {
            let offsets = (0..=self.text.len()).step_by(STRIDE);
            Vec::from_iter(offsets.scan(Position::START, |position, offset| {
                *position = position.advanced(&self.text, offset);
                Some(*position)
            }))
        });
        let known = milestones.get(range.start / STRIDE).copied();
        Location::counted_from(
            known.unwrap_or(Position::START),
            &self.file,
            &self.text,
            range,
        )
    }
}

/// The text of one node.
#[derive(Clone)]
pub(super) struct Span {
    pub(super) source: Arc<Source>,
    pub(super) range: Range<usize>,
    pub(super) style: Style,
}

/// How a node's text spells its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    /// As it stands, but for white space: plain and block scalars.
    Bare,
    SingleQuoted,
    DoubleQuoted,
}

impl Span {
    pub(super) fn location(&self) -> Location {
        self.source.locate(self.range.clone())
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::invalid(message).at(self.location())
    }

    /// The place of the bytes `part` of `value`, the scalar that this span spells.
    ///
    /// Folding and indentation change only white space, so the n-th visible character of the value
    /// is the n-th one that the text spells.
    pub(super) fn location_within(&self, value: &str, part: Range<usize>) -> Location {
        let visible_before = |end: usize| {
            let head = value.char_indices().take_while(|&(at, _)| at < end);
            head.filter(|&(_, c)| !is_blank(c)).count()
        };
        let (first, end) = (visible_before(part.start), visible_before(part.end));
        let spelt = self.visible_characters();
        if spelt.len() != visible_before(value.len()) {
            return self.location();
        }

        let marked = spelt.get(first..end).unwrap_or_default();
        match (
            marked.first().zip(marked.last()),
            spelt.get(first),
            spelt.last(),
        ) {
            (Some((first, last)), ..) => self.source.locate(first.start..last.end),
            (None, Some(next), _) => self.source.locate(next.start..next.start),
            (None, None, Some(last)) => self.source.locate(last.end..last.end),
            (None, None, None) => self.location(),
        }
    }

    /// Where in the file each character of the value is spelt, white space aside.
    fn visible_characters(&self) -> Vec<Range<usize>> {
        let quote = usize::from(self.style != Style::Bare);
        let end = self.range.end.saturating_sub(quote);
        let mut at = self.range.start + quote;
        let mut ranges = Vec::new();
        while let Some(rest) = self.source.text.get(at..end)
            && let Some(c) = rest.chars().next()
        {
            let (length, visible) = match (self.style, c) {
                (Style::SingleQuoted, '\'') => (2, true),
                (Style::DoubleQuoted, '\\') => escape(rest),
                _ => (c.len_utf8(), !is_blank(c)),
            };
            if visible {
                ranges.push(at..at + length);
            }
            at += length;
        }
        ranges
    }
}

/// The length of the escape that starts `text`, and whether it stands for a visible character.
fn escape(text: &str) -> (usize, bool) {
    let digits = match text.as_bytes().get(1) {
        Some(b'x') => 2,
        Some(b'u') => 4,
        Some(b'U') => 8,
        Some(b'n' | b'r' | b't' | b' ' | b'\t' | b'\r' | b'\n') => return (2, false),
        _ => return (2, true),
    };
    let code = text.get(2..2 + digits);
    let c = code.and_then(|hex| char::from_u32(u32::from_str_radix(hex, 16).ok()?));
    match c {
        Some(c) => (2 + digits, !is_blank(c)),
        // Half of a surrogate pair.
        None => (2 * (2 + digits), true),
    }
}

fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n')
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{:?}]", self.source.file, self.range)
    }
}
