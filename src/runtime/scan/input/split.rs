//! Cuts a stream into documents, each of which may be JSON or YAML.

use std::io;
use std::sync::Arc;

use memchr::memmem;

use super::document::{Aside, Document, Part, Sink, Syntax, Type};
use super::window::{LINE_START_BYTES, Window};
use crate::Error;
use crate::runtime::scan::logs::{Log, LogName, Tail};

/// The text of one object, white space included.
pub(super) const MAX_DOCUMENT_BYTES: usize = 16 << 20;
/// A list up to this size is looked at as a whole. A larger one is streamed.
pub(super) const SMALL_BYTES: usize = 4 << 20;
/// How much of a stream must show that it holds objects.
const SAMPLE_BYTES: usize = 64 << 10;

const FENCE: &str = "```";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// `kubectl cluster-info dump` prints each container's log between two such lines.
const LOGS_START: &[u8] = b"==== START logs for ";
const LOGS_END: &[u8] = b"==== END logs for ";
/// What it prints in place of a log that it cannot get.
const LOG_FAILURES: [&str; 2] = ["Request log error: ", "Create log request error: "];

pub(super) struct Splitter<'s> {
    pub(super) window: Window<'s>,
    pub(super) sink: Sink<'s>,
}

impl<'s> Splitter<'s> {
    pub(super) fn new(window: Window<'s>, sink: Sink<'s>) -> Self {
        Self { window, sink }
    }

    pub(super) fn mentions_type(&mut self) -> bool {
        let sample = self.window.peek(SAMPLE_BYTES);
        let keys = ["apiVersion", "\"kind\"", "\nkind:", "\"resourceVersion\""];
        sample.starts_with(b"kind:")
            || keys
                .iter()
                .any(|key| memmem::find(sample, key.as_bytes()).is_some())
    }

    /// Refuses a stream that is plainly not objects, where an error for each line would not help.
    pub(super) fn check_content(&mut self) -> Result<(), Error> {
        self.skip_between_documents();
        let sample = self.window.peek(SAMPLE_BYTES);
        let holds = |word: &str| memmem::find(sample, word.as_bytes()).is_some();
        let hint = match sample.trim_ascii_start() {
            [] | [b'{' | b'[', ..] => return Ok(()),
            [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] | [b'P', b'K', 3, 4, ..] => {
                "it is compressed: unpack it first"
            }
            text if first_line(text).contains(&0) => {
                "it is not text: if it is an archive, unpack it first"
            }
            _ if holds("apiVersion") || holds("kind:") || holds("items:") => return Ok(()),
            _ => "give it what `kubectl get -o yaml` or `-o json` prints",
        };
        Err(Error::invalid("this does not hold Kubernetes objects").with_hint(hint))
    }

    pub(super) fn stream(&mut self) {
        loop {
            self.skip_between_documents();
            match self.window.peek(LINE_START_BYTES) {
                [] => return,
                text if is_json(text) => self.json_document(),
                _ => self.yaml_document(),
            }
        }
    }

    pub(super) fn finish(self) -> io::Result<()> {
        self.window.finish()
    }

    /// Passes on the next `length` bytes as a document.
    pub(super) fn emit(&mut self, length: usize, syntax: Syntax, implied: Option<&Arc<Type>>) {
        let document = Document {
            place: self.window.place().clone(),
            syntax,
            implied: implied.cloned(),
        };
        (self.sink)(Part::Document(document, self.window.peek(length)));
        match syntax {
            Syntax::JsonLine => self.window.consume_line(length),
            _ => self.window.consume(length),
        }
    }

    pub(super) fn report(&mut self, error: Error) {
        (self.sink)(Part::Unreadable(error));
    }

    /// The length of the text before the next line that `starts` accepts. Text that is over the
    /// limit is reported and passed over.
    pub(super) fn length_to_line(&mut self, starts: impl Fn(&[u8]) -> bool) -> Option<usize> {
        let length = self.window.next_line(MAX_DOCUMENT_BYTES, &starts).ok();
        if length.is_none() {
            let start = self.window.place().clone();
            self.window.skip_to_line(&starts);
            let limit = MAX_DOCUMENT_BYTES >> 20;
            let error = start.error(format!("the document does not end within {limit} MiB"));
            let line = self.window.place().line;
            self.report(error.with_note(format!("the text up to line {line} was not read")));
        }
        length
    }

    /// Stops at the start of a line if it can, since YAML's first line may be indented.
    pub(super) fn skip_between_documents(&mut self) {
        loop {
            let text = self.window.peek(LINE_START_BYTES);
            if is_marker(text) || text.starts_with(BYTE_ORDER_MARK) {
                self.window.consume(3);
            } else if text.starts_with(LOGS_START) {
                self.log();
            } else if text.len() == LINE_START_BYTES && text.iter().all(|&byte| byte == b' ') {
                self.window.consume(LINE_START_BYTES);
            } else if !text.is_empty() && (is_blank(text) || is_remark(text)) {
                self.window.skip_to_line(|_| true);
            } else {
                return;
            }
        }
    }

    /// Reads a container's log, from the line that starts it.
    fn log(&mut self) {
        let start = self.window.place().clone();
        let title = first_line(self.window.peek(LINE_START_BYTES)).trim_ascii_end();
        let title = title.strip_prefix(LOGS_START).unwrap_or_default();
        let (name, end) = (log_name(title), [LOGS_END, title].concat());
        self.window.skip_to_line(|_| true);

        let first = self.window.peek(LINE_START_BYTES);
        let has_failed = LOG_FAILURES
            .iter()
            .any(|it| first.starts_with(it.as_bytes()));
        let (finder, mut tail) = (memmem::Finder::new(&end), Tail::to_keep());
        loop {
            // A log's last line may lack its line break, so the end can stand anywhere.
            let text = self.window.peek(SAMPLE_BYTES);
            let (found, length) = (finder.find(text), text.len());
            if found.is_none() && length < SAMPLE_BYTES {
                self.window.consume(length);
                return self.report(start.error("the dump is cut short inside this log"));
            }
            let logged = found.unwrap_or_else(|| length - end.len());
            tail.push(text.split_at(logged).0);
            self.window.consume(logged);
            if found.is_some() {
                break;
            }
        }
        self.window.consume(end.len());
        if let Some(name) = name.filter(|_| !has_failed) {
            (self.sink)(Part::Aside(Aside::Log(name, Log::Kept(tail.whole_lines()))));
        }
    }
}

/// Reads `container NAME of pod NAMESPACE/NAME ====`.
fn log_name(title: &[u8]) -> Option<LogName> {
    let words: Vec<_> = str::from_utf8(title).ok()?.split([' ', '/']).collect();
    let ["container", container, "of", "pod", namespace, pod, "===="] = words[..] else {
        return None;
    };
    Some(LogName::new(namespace, pod, container))
}

/// Whether a line can only be the start of another document, whatever came before it.
pub(super) fn starts_document(line: &[u8]) -> bool {
    match line.first() {
        Some(b'{') => true,
        Some(b'-' | b'.') => is_marker(line),
        Some(b'`') => line.starts_with(FENCE.as_bytes()),
        Some(b'=') => line.starts_with(LOGS_START),
        Some(0xef) => line.starts_with(BYTE_ORDER_MARK),
        _ => false,
    }
}

/// Whether a line holds nothing but white space or a comment.
pub(super) fn is_blank(line: &[u8]) -> bool {
    let first = line
        .iter()
        .find(|byte| !matches!(byte, b' ' | b'\t' | b'\r'));
    matches!(first, None | Some(b'\n' | b'#'))
}

pub(super) fn indentation(line: &[u8]) -> usize {
    line.iter()
        .take_while(|byte| matches!(byte, b' ' | b'\t'))
        .count()
}

fn is_marker(line: &[u8]) -> bool {
    let rest = line.strip_prefix(b"---").or(line.strip_prefix(b"..."));
    rest.is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
}

/// Whether a line between documents says nothing about them: a directive, a JSON comment, the
/// fence around a pasted snippet, or Helm's note on a chart that it pulled.
fn is_remark(line: &[u8]) -> bool {
    let starts = [
        "%YAML ",
        "%TAG ",
        "//",
        FENCE,
        "Pulled: ",
        "Digest: sha256:",
    ];
    starts
        .iter()
        .any(|start| line.starts_with(start.as_bytes()))
}

/// Tells JSON from YAML's flow style, which `kubectl -o kyaml` prints, by the first key's quotes.
fn is_json(text: &[u8]) -> bool {
    let mut marks = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    let is_array = marks.clone().next() == Some(&b'[');
    match marks.find(|&&byte| byte != b'[') {
        Some(b'{') => matches!(marks.next(), None | Some(b'"' | b'}')),
        None | Some(b']') => is_array,
        Some(b'"' | b'n' | b'0'..=b'9') => is_array,
        _ => false,
    }
}

pub(super) fn first_line(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == b'\n').next().unwrap_or(text)
}
