//! Gives the items of a list their type, which may be stated only after the last of them.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::sync::Arc;

use tempfile::SpooledTempFile;

use super::document::{Document, Part, Place, Syntax, Type};
use super::split::Splitter;

/// Items that wait for their type go to a temporary file beyond this.
const MAX_WAITING_BYTES: usize = 32 << 20;

/// What a document says that it is, so far.
#[derive(Clone, Default)]
pub(super) struct Header {
    pub(super) api_version: Option<String>,
    pub(super) kind: Option<String>,
}

impl Header {
    pub(super) fn is_complete(&self) -> bool {
        self.api_version.is_some() && self.kind.is_some()
    }

    pub(super) fn may_be_list(&self) -> bool {
        self.kind.as_ref().is_none_or(|kind| kind.ends_with("List"))
    }

    fn item_type(&self) -> Option<Arc<Type>> {
        let kind = self.kind.as_ref()?.strip_suffix("List");
        Some(Arc::new(Type {
            api_version: self.api_version.clone()?,
            kind: kind.filter(|kind| !kind.is_empty())?.to_owned(),
        }))
    }
}

/// A list whose items are being read.
pub(super) struct List {
    start: Place,
    syntax: Syntax,
    pub(super) implied: Option<Arc<Type>>,
    may_learn_type: bool,
    waiting: Option<Waiting>,
}

impl List {
    /// A list that has said `header` before its items.
    pub(super) fn new(start: Place, syntax: Syntax, header: &Header) -> Self {
        Self {
            may_learn_type: !header.is_complete(),
            ..Self::bare(start, syntax, header.item_type())
        }
    }

    /// An array, which has no header to wait for.
    pub(super) fn bare(start: Place, syntax: Syntax, implied: Option<Arc<Type>>) -> Self {
        Self {
            start,
            syntax,
            implied,
            may_learn_type: false,
            waiting: None,
        }
    }
}

impl Splitter<'_> {
    /// Passes on the next `length` bytes as an item, or keeps them until the list's type is known.
    pub(super) fn emit_item(&mut self, list: &mut List, length: usize, states_type: bool) {
        if list.waiting.is_none() && (states_type || !list.may_learn_type) {
            let is_implied = !states_type || list.syntax != Syntax::Json;
            return self.emit(
                length,
                list.syntax,
                list.implied.as_ref().filter(|_| is_implied),
            );
        }
        let place = self.window.place().clone();
        let waiting = list.waiting.get_or_insert_with(Waiting::new);
        waiting.push(&place, self.window.peek(length));
        self.window.consume(length);
    }

    /// Ends a list. There is no header if damage, which has been reported, hid its end.
    pub(super) fn close_list(&mut self, list: List, header: Option<&Header>) {
        let implied = header.and_then(Header::item_type);
        let replayed = list.waiting.map(|waiting| {
            waiting.replay(&list.start, |place, text| {
                let document = Document {
                    place,
                    syntax: list.syntax,
                    implied: implied.clone(),
                };
                (self.sink)(Part::Document(document, text));
            })
        });
        if let Some(Err(cause)) = replayed {
            let message = format!("cannot keep the list's items in a temporary file: {cause}");
            let hint = "set TMPDIR, or put the list's `kind` before its `items`";
            return self.report(list.start.error(message).with_hint(hint));
        }

        match header {
            Some(header) if !header.may_be_list() => {
                let message = "this was read as a list, but its kind does not end in `List`";
                self.report(list.start.error(message));
            }
            // kubectl prints `kind` last, and YAML that ends early is still YAML.
            Some(header) if header.kind.is_none() && header.api_version.is_some() => {
                let error = list.start.error("the list has no `kind`");
                self.report(error.with_hint("the file may have been cut short"));
            }
            Some(_) => (self.sink)(Part::Listed(implied)),
            None => {}
        }
    }
}

/// Items' texts, one after another, with the line, column and length of each.
struct Waiting {
    texts: io::Result<BufWriter<SpooledTempFile>>,
    items: Vec<(usize, usize, usize)>,
}

impl Waiting {
    fn new() -> Self {
        Self {
            texts: Ok(BufWriter::new(SpooledTempFile::new(MAX_WAITING_BYTES))),
            items: Vec::new(),
        }
    }

    fn push(&mut self, place: &Place, text: &[u8]) {
        self.items.push((place.line, place.column, text.len()));
        if let Ok(texts) = &mut self.texts
            && let Err(error) = texts.write_all(text)
        {
            self.texts = Err(error);
        }
    }

    fn replay(self, list: &Place, mut each: impl FnMut(Place, &[u8])) -> io::Result<()> {
        let mut texts = BufReader::new(self.texts?.into_inner()?);
        texts.rewind()?;
        let mut text = Vec::new();
        for (line, column, length) in self.items {
            text.resize(length, 0);
            texts.read_exact(&mut text)?;
            let file = Arc::clone(&list.file);
            each(Place { file, line, column }, &text);
        }
        Ok(())
    }
}
