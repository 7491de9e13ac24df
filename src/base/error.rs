//! The one error type, and how it points into a file.

use std::fmt;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use crate::printable;

/// Why something failed, where, and what to try.
///
/// `{}` prints one line, for a log. `{:#}` prints several, with the offending text underlined, for
/// a person. Neither prints a control character that came from a pack or a cluster.
///
/// Where the system or a connection failed, [`source`](std::error::Error::source) gives that error,
/// to downcast. The message already tells of it, and only the message is escaped and redacted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Inner>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Inner {
    kind: ErrorKind,
    message: String,
    location: Option<Location>,
    notes: Vec<String>,
    hint: Option<String>,
    http_status: Option<u16>,
    source: Source,
}

/// It is only ever read, so a panic cannot leave it broken. It plays no part in equality.
#[derive(Clone, Default)]
struct Source(Option<Arc<AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>>>);

impl PartialEq for Source {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Source {}

/// Its text is not redacted, so it stays out of a log that prints `{:?}`.
impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map(|_| ..).fmt(f)
    }
}

/// What a caller should do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A service could not be reached or did not finish. The same call may work later.
    Retry,
    /// A signature, digest, scope, pin or version was refused.
    Untrusted,
    /// The input is wrong, and stays so until somebody changes it.
    Invalid,
}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Inner {
            kind,
            message: message.into(),
            location: None,
            notes: Vec::new(),
            hint: None,
            http_status: None,
            source: Source::default(),
        }))
    }

    pub(crate) fn retry(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Retry, message)
    }

    pub(crate) fn untrusted(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Untrusted, message)
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// Adds advice on how to mend the cause.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Adds one line of detail, such as a place that was searched or a key that was tried.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// Keeps the error that led to this one, for [`source`](std::error::Error::source).
    #[must_use]
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Source(Some(Arc::new(AssertUnwindSafe(Box::new(source)))));
        self
    }

    /// Records the HTTP status with which a server refused.
    #[must_use]
    pub fn with_http_status(mut self, status: u16) -> Self {
        self.0.http_status = Some(status);
        self
    }

    /// Puts what was being done in front of the message.
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    #[must_use]
    pub(crate) fn at(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    /// Rewrites all text that could have come from the input, to redact it.
    #[must_use]
    #[cfg(feature = "plugins")]
    pub(crate) fn map_text(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        let inner = &mut *self.0;
        inner.source = Source::default();
        let others = inner.notes.iter_mut().chain(&mut inner.hint);
        for text in others.chain([&mut inner.message]) {
            *text = rewrite(text);
        }
        if let Some(location) = &mut inner.location {
            location.excerpt.take_if(|excerpt| {
                let line = format!("{}{}{}", excerpt.before, excerpt.marked, excerpt.after);
                rewrite(&line) != line
            });
        }
        self
    }

    /// Whether to retry, to distrust the pack, or to mend the input.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The HTTP status, where a server refused a request.
    pub fn http_status(&self) -> Option<u16> {
        self.0.http_status
    }

    /// The cause alone, unescaped.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The place in a file, where one is to blame.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// Further details, one line each.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.0.notes.iter().map(String::as_str)
    }

    /// Advice on how to mend the cause.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(f, "{location}: ")?;
        }
        f.write_str(&printable(self.message()))?;

        if let Some(location) = self.location().filter(|_| f.alternate()) {
            location.write_excerpt(f)?;
        }
        let separator = if f.alternate() { "\n  " } else { "; " };
        for note in self.notes() {
            write!(f, "{separator}{}", printable(note))?;
        }
        match self.hint() {
            Some(hint) => write!(f, "{separator}hint: {}", printable(hint)),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let AssertUnwindSafe(source) = self.0.source.0.as_deref()?;
        Some(&**source)
    }
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    file: String,
    line: usize,
    column: usize,
    excerpt: Option<Excerpt>,
}

/// Part of one line, split around the underlined text.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    before: String,
    marked: String,
    after: String,
}

impl Location {
    /// Characters quoted before, within and after the underline.
    const EXCERPT_CHARS: usize = 80;

    /// The place of the bytes `span` in `text`, quoting the line on which they start.
    pub(crate) fn in_text(file: &str, text: &str, span: Range<usize>) -> Self {
        Self::counted_from(Position::START, file, text, span)
    }

    /// As [`in_text`](Self::in_text), reading only from `known`, which lies before `span`.
    pub(crate) fn counted_from(
        known: Position,
        file: &str,
        text: &str,
        span: Range<usize>,
    ) -> Self {
        let Position {
            offset,
            line,
            column,
        } = known.advanced(text, span.start);
        let (head, rest) = text.split_at(offset);
        let before = head.chars().rev().take_while(|&c| c != '\n');
        let before = Vec::from_iter(before.take(Self::EXCERPT_CHARS));

        let on_line = |text: &str| {
            // One more, to tell a line's `\r\n` from a lone `\r`.
            let start = String::from_iter(text.chars().take(Self::EXCERPT_CHARS + 1));
            let line = start.lines().next().unwrap_or_default();
            String::from_iter(line.chars().take(Self::EXCERPT_CHARS))
        };
        let (marked, after) = rest.split_at(rest.floor_char_boundary(span.len()));
        Self {
            file: file.to_owned(),
            line,
            column,
            excerpt: Some(Excerpt {
                before: before.into_iter().rev().collect(),
                marked: on_line(marked),
                after: on_line(if marked.contains('\n') { "" } else { after }),
            }),
        }
    }

    /// A place whose text is not quoted, as in cluster data, which may hold secrets.
    pub(crate) fn unquoted(file: &str, line: usize, column: usize) -> Self {
        Self {
            file: file.to_owned(),
            line,
            column,
            excerpt: None,
        }
    }

    /// The file's name, as it was given.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The character within the line, counted from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The text to blame, up to the end of its first line.
    pub fn underlined(&self) -> Option<&str> {
        self.excerpt.as_ref().map(|excerpt| &*excerpt.marked)
    }

    fn write_excerpt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(excerpt) = &self.excerpt else {
            return Ok(());
        };
        let [before, marked, after] =
            [&excerpt.before, &excerpt.marked, &excerpt.after].map(|part| printable(part));
        let indent = " ".repeat(before.chars().count());
        let carets = "^".repeat(marked.chars().count().max(1));
        write!(f, "\n{:>5} | {before}{marked}{after}", self.line)?;
        write!(f, "\n      | {indent}{carets}")
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", printable(&self.file), self.line, self.column)
    }
}

/// The line and the column of a byte of some text.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    offset: usize,
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl Position {
    pub(crate) const START: Self = Self {
        offset: 0,
        line: 1,
        column: 1,
    };

    /// The position of the character at `offset`, which is no earlier than this one.
    pub(crate) fn advanced(self, text: &str, offset: usize) -> Self {
        let offset = text.floor_char_boundary(offset);
        let passed = text.get(self.offset..offset).unwrap_or_default();
        let (margin, last_line) = match passed.rsplit_once('\n') {
            Some((_, last_line)) => (1, last_line),
            None => (self.column, passed),
        };
        Self {
            offset,
            line: self.line + memchr::memchr_iter(b'\n', passed.as_bytes()).count(),
            column: margin + last_line.chars().count(),
        }
    }
}

/// A "did you mean" hint, if one of `known` is close enough to `given` to be a slip.
pub(crate) fn did_you_mean<'a>(
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    let given = given.to_lowercase();
    let tolerance = (given.len() / 3).clamp(1, 3);
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(given.len()) <= tolerance && name.len() <= 256)
        .map(|name| (strsim::osa_distance(&given, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, name)| format!("did you mean `{name}`?"))
}

/// The innermost cause. Those around it say no more than "transport error".
#[cfg(any(
    feature = "kube",
    feature = "oci",
    feature = "plugins",
    feature = "prometheus"
))]
pub(crate) fn root_cause<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    error.source().map_or(error, root_cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn misspelt() -> Error {
        let text = "name: é\r\nwhen: objekt.ready\r\n";
        Error::invalid("unknown variable")
            .at(Location::in_text("rules.yaml", text, 16..22))
            .with_hint(did_you_mean("objekt", ["now", "object"]).unwrap())
    }

    #[test]
    fn a_log_gets_one_line() {
        assert_eq!(
            misspelt().to_string(),
            "rules.yaml:2:7: unknown variable; hint: did you mean `object`?"
        );
    }

    #[test]
    fn a_person_gets_the_underlined_line() {
        let expected = [
            "rules.yaml:2:7: unknown variable",
            "    2 | when: objekt.ready",
            "      |       ^^^^^^",
            "  hint: did you mean `object`?",
        ];
        assert_eq!(format!("{:#}", misspelt()), expected.join("\n"));
    }

    #[test]
    #[cfg(feature = "plugins")]
    fn a_redacted_line_is_no_longer_quoted() {
        let error = misspelt().map_text(|text| text.replace("ready", "***"));
        assert_eq!(error.location().unwrap().underlined(), None);
    }

    #[test]
    fn a_source_can_be_downcast_and_is_neither_printed_nor_compared() {
        use std::error::Error as _;
        use std::io;

        let error = misspelt().with_source(io::Error::new(io::ErrorKind::NotFound, "hunter2"));
        let error = std::panic::catch_unwind(|| error.clone()).unwrap();
        let source = error.source().unwrap().downcast_ref::<io::Error>();
        assert_eq!(source.unwrap().kind(), io::ErrorKind::NotFound);
        assert!(!format!("{error} {error:#} {error:?}").contains("hunter2"));
        assert_eq!(error, misspelt());
    }

    #[test]
    fn a_distant_name_is_not_suggested() {
        assert_eq!(did_you_mean("spec", ["status"]), None);
    }
}
