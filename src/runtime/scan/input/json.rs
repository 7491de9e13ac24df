//! Cuts JSON into objects, opens its lists, and finds its footing again after damage.

use std::sync::Arc;

use super::brackets::{Stop, value_length};
use super::document::{Part, Syntax, Type};
use super::list::{Header, List};
use super::split::{MAX_DOCUMENT_BYTES, SMALL_BYTES, Splitter, indentation, starts_document};

use super::window::LINE_START_BYTES;

/// Lists and arrays inside one another.
const MAX_LIST_DEPTH: usize = 16;

/// Damage, which has been reported. Reading goes on at the next line that may start something.
struct Damaged;

impl Splitter<'_> {
    pub(super) fn json_document(&mut self) {
        let starts_line = self.window.place().column == 1;
        match starts_line.then(|| self.json_line()).flatten() {
            Some(length) => self.emit(length, Syntax::JsonLine, None),
            None => self.json_value(None),
        }
    }

    /// Reads JSON up to the end of the stream.
    pub(super) fn json_values(&mut self, implied: Option<&Arc<Type>>) {
        while self.window.skip_blanks().is_some() {
            self.json_value(implied);
        }
    }

    /// The length of a line that ends in `}` before one that starts with `{`. That happens only
    /// between documents, so the line need not be looked into.
    fn json_line(&mut self) -> Option<usize> {
        let end = self
            .window
            .search(SMALL_BYTES, |json| memchr::memchr(b'\n', json))?;
        let (line, next) = self.window.peek(end + 2).split_at_checked(end + 1)?;
        let is_whole = line.trim_ascii_end().ends_with(b"}") && matches!(next, [] | [b'{']);
        is_whole.then_some(line.len())
    }

    fn json_value(&mut self, implied: Option<&Arc<Type>>) {
        self.window.skip_blanks();
        let mut outside = List::bare(self.window.place().clone(), Syntax::Json, implied.cloned());
        // Nothing is left to abandon here.
        let _ = self.item(&mut outside, 0);
    }

    /// Reads the next value, which lies within `depth` lists, the innermost of them `list`.
    fn item(&mut self, list: &mut List, depth: usize) -> Result<(), Damaged> {
        if depth > MAX_LIST_DEPTH {
            let message = format!("lists are nested more than {MAX_LIST_DEPTH} deep");
            return Err(self.abandon(&message));
        }
        let mut header = Header::default();
        let end = match self.window.peek(1) {
            b"[" => {
                self.items(list, depth + 1)?;
                (self.sink)(Part::Listed(None));
                return Ok(());
            }
            b"{" => self.measure(MAX_DOCUMENT_BYTES, |json| members(json, 0, &mut header)),
            _ => self
                .measure(MAX_DOCUMENT_BYTES, value_length)
                .map(End::Object),
        };
        let length = match end {
            None => return Err(self.skip_damage(depth)),
            Some(End::Object(length)) => length,
            Some(End::Items(at)) => match self.look_past_items(at, &mut header) {
                Some(length) if !header.may_be_list() => length,
                Some(length) if header.kind.is_none() && list.implied.is_some() => length,
                _ => return self.list(at, header, depth),
            },
        };
        self.emit_item(list, length, header.is_complete());
        Ok(())
    }

    /// Completes the header of a small document with what follows its `items`, which a custom
    /// resource may have too, and gives the document's length.
    fn look_past_items(&mut self, items: usize, header: &mut Header) -> Option<usize> {
        if header.is_complete() {
            return None;
        }
        let mut whole = header.clone();
        let end = self.measure(SMALL_BYTES, |json| {
            let length = value_length(json.get(items..).ok_or(Stop::Short)?)?;
            members(json, items + length, &mut whole)
        });
        let Some(End::Object(length)) = end else {
            return None;
        };
        *header = whole;
        Some(length)
    }

    fn list(&mut self, items: usize, mut header: Header, depth: usize) -> Result<(), Damaged> {
        let mut list = List::new(self.window.place().clone(), Syntax::Json, &header);
        self.window.consume(items);
        let read = match self.window.peek(4) {
            b"null" => {
                self.window.consume(4);
                Ok(())
            }
            [b'[', ..] => self.items(&mut list, depth + 1),
            _ => Err(self.abandon("`items` is not an array")),
        };
        let read = read.and_then(|()| {
            match self.measure(MAX_DOCUMENT_BYTES, |json| members(json, 0, &mut header)) {
                Some(End::Object(length)) => {
                    self.window.consume(length);
                    Ok(())
                }
                Some(End::Items(_)) => Err(self.abandon("the list has `items` twice")),
                None => Err(self.abandon("invalid JSON: the list does not end after its items")),
            }
        });
        self.close_list(list, read.is_ok().then_some(&header));
        read
    }

    fn items(&mut self, list: &mut List, depth: usize) -> Result<(), Damaged> {
        self.window.consume(1);
        if self.window.skip_blanks() == Some(b']') {
            self.window.consume(1);
            return Ok(());
        }
        loop {
            if self.window.skip_blanks().is_none() {
                return Err(self.abandon("invalid JSON: the list is cut short"));
            }
            let column = self.window.place().column;
            let read = self.item(list, depth);
            let next = self.window.skip_blanks();
            let is_aligned = self.window.place().column == column;
            match (next, read) {
                (Some(b']'), _) => {
                    self.window.consume(1);
                    return Ok(());
                }
                (Some(b'{'), Err(Damaged)) if is_aligned => {}
                (_, Err(Damaged)) => return Err(Damaged),
                (Some(b','), Ok(())) => self.window.consume(1),
                (Some(b'{'), Ok(())) if is_aligned && column > 1 => {
                    self.report(self.window.place().error("invalid JSON: expected `,`"));
                }
                (Some(_), Ok(())) => return Err(self.abandon("invalid JSON: expected `,` or `]`")),
                (None, Ok(())) => {}
            }
        }
    }

    /// Hands the text up to the next item or document to the parser, which says what is wrong.
    /// Only indentation can tell where the next item starts.
    fn skip_damage(&mut self, depth: usize) -> Damaged {
        let margin = self.window.place().column - 1;
        let resumes = |line: &[u8]| {
            let indent = indentation(line);
            match line.get(indent) {
                Some(b'{') if indent == margin => true,
                Some(b']') if indent <= margin => depth > 0,
                _ => starts_document(line),
            }
        };
        if let Some(length) = self.length_to_line(resumes) {
            self.emit(length, Syntax::Json, None);
        }
        Damaged
    }

    /// Reports damage between items, and goes on with the next document.
    fn abandon(&mut self, message: &str) -> Damaged {
        let place = self.window.place().clone();
        let mut error = place.error(message);
        let rest = self.window.peek(LINE_START_BYTES);
        if !(rest.is_empty() || place.column == 1 && starts_document(rest)) {
            self.window.skip_to_line(starts_document);
            error = error.with_note("the rest of the list was not read");
        }
        self.report(error);
        Damaged
    }

    fn measure<T>(
        &mut self,
        limit: usize,
        mut find: impl FnMut(&[u8]) -> Result<T, Stop>,
    ) -> Option<T> {
        let found = self.window.search(limit, |json| match find(json) {
            Err(Stop::Short) => None,
            found => Some(found.ok()),
        });
        found.flatten()
    }
}

/// Where [`members`] stopped.
enum End {
    /// Just past the closing brace.
    Object(usize),
    /// At the value of `items`, in what may be a list.
    Items(usize),
}

/// Walks an object's members, from its opening brace or from the end of a member at `at`.
fn members(json: &[u8], mut at: usize, header: &mut Header) -> Result<End, Stop> {
    let next = |at: usize| {
        let rest = json.get(at..).unwrap_or_default().trim_ascii_start();
        let first = rest.first().ok_or(Stop::Short)?;
        Ok((*first, json.len() - rest.len()))
    };
    let value = |at: usize| {
        let rest = json.get(at..).unwrap_or_default();
        rest.get(..value_length(rest)?).ok_or(Stop::Short)
    };
    let text = |value| serde_json::from_slice::<String>(value).ok();

    loop {
        let key_at = match next(at)? {
            (b'}', end) => return Ok(End::Object(end + 1)),
            (b'{', 0) | (b',', _) => match next(next(at)?.1 + 1)? {
                (b'"', key_at) => key_at,
                (b'}', end) => return Ok(End::Object(end + 1)),
                _ => return Err(Stop::Broken),
            },
            _ => return Err(Stop::Broken),
        };
        let key = value(key_at)?;
        let (b':', colon) = next(key_at + key.len())? else {
            return Err(Stop::Broken);
        };
        let (_, value_at) = next(colon + 1)?;
        if key == br#""items""# && header.may_be_list() {
            return Ok(End::Items(value_at));
        }

        let value = value(value_at)?;
        match key {
            br#""apiVersion""# => header.api_version = text(value),
            br#""kind""# => header.kind = text(value),
            _ => {}
        }
        at = value_at + value.len();
    }
}
