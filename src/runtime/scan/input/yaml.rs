//! Cuts YAML into documents, and a list into its items, by indentation alone.

use memchr::memmem;

use super::document::Syntax;
use super::helm;
use super::list::{Header, List};
use super::split::{SMALL_BYTES, Splitter, first_line, indentation, is_blank, starts_document};
use super::window::LINE_START_BYTES;
use crate::Error;

impl Splitter<'_> {
    pub(super) fn yaml_document(&mut self) {
        if self.skip_helm_report() {
            return;
        }
        match self.window.next_line(SMALL_BYTES, ends_document) {
            Ok(length) if !is_separable_list(self.window.peek(length)) => {
                self.emit(length, Syntax::Yaml, None);
            }
            _ => self.yaml_in_pieces(),
        }
    }

    /// Reads each item of a list as a document of its own. An alias cannot reach another item.
    fn yaml_in_pieces(&mut self) {
        let start = self.window.place().clone();
        if is_entry(self.window.peek(LINE_START_BYTES), 0) {
            let list = List::bare(start, Syntax::Yaml, None);
            return self.entries(list, Header::default());
        }

        let length = if starts_items(self.window.peek(LINE_START_BYTES)) {
            Some(0)
        } else {
            self.length_to_line(|line| starts_items(line) || ends_document(line))
        };
        let Some(length) = length else {
            return self.skip_to_document();
        };
        let text = self.window.peek(length + LINE_START_BYTES);
        let (head, rest) = text.split_at(length);
        let mut header = Header::default();
        let head = starts_items(rest).then(|| read_header(head, &mut header));
        if head.is_none() || !header.may_be_list() {
            if let Some(length) = self.length_to_line(ends_document) {
                self.emit(length, Syntax::Yaml, None);
            }
            return;
        }

        if let Some(Err(error)) = head {
            self.report(start.relocate(error));
        }
        self.window.consume(length);
        self.window.skip_to_line(|line| !is_blank(line));
        self.entries(List::new(start, Syntax::Yaml, &header), header);
    }

    /// Reads a list's items, and the keys that follow them, up to the end of the document.
    fn entries(&mut self, mut list: List, mut header: Header) {
        let margin = indentation(self.window.peek(LINE_START_BYTES));
        let ends_entry = |line: &[u8]| {
            let is_outdented = line.iter().take(margin + 1).any(|&byte| byte != b' ');
            is_outdented && !is_blank(line)
        };
        let ends_keys = |line: &[u8]| is_entry(line, margin) || ends_document(line);
        let kind = format!("\n{:margin$}  kind: ", "");
        let kind = memmem::Finder::new(&kind);

        let mut is_whole = true;
        loop {
            let line = self.window.peek(LINE_START_BYTES);
            if line.is_empty() || ends_document(line) {
                break;
            }
            if is_entry(line, margin) {
                if let Some(length) = self.length_to_line(ends_entry) {
                    let states_type = kind.find(self.window.peek(length)).is_some();
                    self.emit_item(&mut list, length, states_type);
                }
            } else if let Some(length) = self.length_to_line(ends_keys) {
                let place = self.window.place().clone();
                let mut read = read_header(self.window.peek(length), &mut header);
                self.window.consume(length);
                if read.is_ok() && is_entry(self.window.peek(LINE_START_BYTES), margin) {
                    read = Err(Error::invalid("the list's items are interrupted here")
                        .with_hint("check the indentation, or start a new document with `---`"));
                }
                if let Err(error) = read {
                    is_whole = false;
                    self.report(place.relocate(error));
                }
            }
        }
        self.close_list(list, is_whole.then_some(&header));
    }

    fn skip_to_document(&mut self) {
        if !ends_document(self.window.peek(LINE_START_BYTES)) {
            self.window.skip_to_line(ends_document);
        }
    }
}

fn ends_document(line: &[u8]) -> bool {
    starts_document(line) || helm::resumes_report(line)
}

/// Whether a whole document is a list in block style, none of whose items may need another's anchor.
fn is_separable_list(yaml: &[u8]) -> bool {
    let lines = || {
        let later = memchr::memchr_iter(b'\n', yaml).filter_map(|at| yaml.get(at + 1..));
        std::iter::once(yaml).chain(later)
    };
    let has_items = || {
        let mut from_items = lines().skip_while(|line| !starts_items(line)).skip(1);
        let first = from_items.find(|line| !is_blank(line));
        first.is_some_and(|line| is_entry(line, indentation(line)))
    };
    // A custom resource may have `items` too. A list that was cut short has no `kind`.
    let may_be_list = || {
        let mut header = Header::default();
        let kind = lines().find(|line| line.starts_with(b"kind:"));
        read_header(first_line(kind.unwrap_or_default()), &mut header).is_ok()
            && header.may_be_list()
    };
    let starts_anchor = |at: usize| match yaml.split_at(at) {
        ([.., b' ' | b'\t' | b'\n' | b'[' | b'{' | b','], [_, next, ..]) => !b"& >".contains(next),
        _ => false,
    };
    (is_entry(yaml, 0) || has_items() && may_be_list())
        && !memchr::memchr_iter(b'&', yaml).any(starts_anchor)
}

/// Adds what some top-level keys of a list say.
fn read_header(yaml: &[u8], header: &mut Header) -> Result<(), Error> {
    let json = crate::base::yaml::to_json_text(yaml)?;
    if json.is_empty() {
        return Ok(());
    }
    let keys: serde_json::Map<_, _> = serde_json::from_slice(&json)
        .map_err(|_| Error::invalid("expected an item of the list, or one of its keys"))?;
    if keys.get("items").is_some_and(|items| !items.is_null()) {
        return Err(Error::invalid("the list has `items` twice"));
    }
    let text = |key| Some(keys.get(key)?.as_str()?.to_owned());
    header.api_version = header.api_version.take().or(text("apiVersion"));
    header.kind = header.kind.take().or(text("kind"));
    Ok(())
}

fn starts_items(line: &[u8]) -> bool {
    line.strip_prefix(b"items:").is_some_and(is_blank)
}

fn is_entry(line: &[u8], margin: usize) -> bool {
    matches!(line.get(margin..), Some([b'-', b' ' | b'\r' | b'\n', ..]))
        && indentation(line) == margin
}
