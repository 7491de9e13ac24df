//! The pieces that a stream is cut into, and how each becomes an object.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::layout::Capture;
use super::split::Splitter;
use super::window::Window;
use crate::language::object::{Object, Templates};
use crate::runtime::scan::logs::{Log, LogName};
use crate::{Error, Location};

pub(super) type Sink<'s> = &'s mut dyn FnMut(Part<'_>);

pub(super) enum Part<'t> {
    Document(Document, &'t [u8]),
    /// A list has ended. A typed one names the type of its items.
    Listed(Option<Arc<Type>>),
    Unreadable(Error),
    Opened(Opened),
    Aside(Aside),
}

/// A file has begun.
pub(crate) struct Opened {
    pub(crate) name: String,
    pub(crate) origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The user named it, so all that is wrong with it is an error.
    Named,
    /// It lies in a directory or an archive, and may be about anything.
    Found {
        /// Whether its start has any of the keys that give an object its type.
        mentions_type: bool,
    },
    /// It is an archive in a directory or in another archive, and is not read.
    Archive,
}

/// What an input holds beside its objects.
pub(crate) enum Aside {
    /// A directory or an archive has begun, and may be a bundle.
    Tree,
    Captured(Capture),
    Log(LogName, Log),
}

impl Part<'_> {
    /// Passes on the part's contents, in which every document is a single [`Syntax::Json`] value.
    pub(super) fn open(self, sink: Sink<'_>) {
        match self {
            Self::Document(document, text) if document.syntax != Syntax::Json => {
                document.open(text, sink);
            }
            part => sink(part),
        }
    }
}

/// How to read a piece of text.
pub(super) struct Document {
    pub(super) place: Place,
    pub(super) syntax: Syntax,
    /// What the enclosing list says that its items are.
    pub(super) implied: Option<Arc<Type>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    /// One JSON value that is not a list, or text that is too damaged to tell.
    Json,
    /// A line of JSON, which nobody has looked into.
    JsonLine,
    /// A YAML document, or one item of a YAML list.
    Yaml,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Type {
    pub(super) api_version: String,
    pub(super) kind: String,
}

impl Document {
    /// The object on a line of JSON, if the line is simply that. Most are, and are read only once.
    pub(super) fn plain_object(
        &self,
        text: &[u8],
        templates: &mut Templates<'_>,
    ) -> Option<Object> {
        let is_line = self.syntax == Syntax::JsonLine;
        let object = is_line.then(|| self.parse(text, templates))?.ok()?;
        (!object.kind().ends_with("List")).then_some(object)
    }

    pub(super) fn object(
        &self,
        json: &[u8],
        templates: &mut Templates<'_>,
    ) -> Result<Object, Error> {
        self.parse(json, templates).map_err(|error| {
            match serde_json::from_slice::<IgnoredAny>(json.trim_ascii_end()) {
                Ok(_) => error.at(self.place.location()),
                Err(cause) => self.syntax_error(json, &cause),
            }
        })
    }

    pub(super) fn value(&self, json: &[u8]) -> Result<Value, Error> {
        serde_json::from_slice(self.typed(json).trim_ascii_end())
            .map_err(|cause| self.syntax_error(json, &cause))
    }

    fn open(self, text: &[u8], sink: Sink<'_>) {
        let json = match self.syntax {
            Syntax::Yaml => crate::base::yaml::to_json_text(text),
            Syntax::Json | Syntax::JsonLine => Ok(text.to_vec()),
        };
        match json {
            Ok(json) => Splitter::new(Window::over(json, self.place), sink)
                .json_values(self.implied.as_ref()),
            Err(error) => sink(Part::Unreadable(self.place.relocate(error))),
        }
    }

    fn parse(&self, json: &[u8], templates: &mut Templates<'_>) -> Result<Object, Error> {
        let object = templates.object(&self.typed(json))?;
        // Counting these as healthy objects would pass off a failed request as a clean cluster.
        match (object.kind(), object.group()) {
            ("Status", "") => Err(
                Error::invalid("this is the API server's Status, not an object")
                    .with_hint("the request that made this file may have failed"),
            ),
            ("Table", "meta.k8s.io") => Err(Error::invalid("this is a Table, not an object")
                .with_hint("ask for the objects with `-o json` or `-o yaml`")),
            _ => Ok(object),
        }
    }

    /// The JSON with the implied type put first, where the object's own overrides it.
    fn typed<'t>(&self, json: &'t [u8]) -> Cow<'t, [u8]> {
        let (Some(implied), Some(members)) = (&self.implied, json.strip_prefix(b"{")) else {
            return Cow::Borrowed(json);
        };
        let [api_version, kind] = [&implied.api_version, &implied.kind].map(|s| Value::from(&**s));
        let comma = if members.trim_ascii_start().starts_with(b"}") {
            ""
        } else {
            ","
        };
        let head = format!(r#"{{"apiVersion":{api_version},"kind":{kind}{comma}"#);
        Cow::Owned([head.as_bytes(), members].concat())
    }

    fn syntax_error(&self, json: &[u8], cause: &serde_json::Error) -> Error {
        let message = cause.to_string();
        let message = match message.split_once(" at line ") {
            _ if cause.is_eof() => "the document is cut short",
            Some((message, _)) => message,
            None => &message,
        };
        let place = self.place.advanced(cause.line(), cause.column());
        let (first, json) = (self.place.line, json.trim_ascii_end());
        let lost = match memchr::memchr_iter(b'\n', json).count() {
            0 => format!("{} bytes of this line were not read", json.len()),
            more => format!("lines {first} to {} were not read", first + more),
        };
        place
            .error(format!("invalid JSON: {message}"))
            .with_note(lost)
    }
}

/// Whether `json` is sound, and has too little of an object about it to be a damaged one.
pub(super) fn is_something_else(json: &[u8]) -> bool {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Head {
        api_version: Option<IgnoredAny>,
        kind: Option<IgnoredAny>,
        #[serde(default)]
        metadata: Value,
    }

    match serde_json::from_slice::<Head>(json) {
        Ok(head) => {
            let has_name = head.metadata.get("name").is_some();
            let has_kind = head.kind.is_some() && head.metadata.is_object();
            !(head.api_version.is_some() || has_kind || has_name)
        }
        Err(_) => serde_json::from_slice::<IgnoredAny>(json).is_ok(),
    }
}

/// A place in cluster data, whose text errors never quote.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub(super) file: Arc<str>,
    pub(super) line: usize,
    pub(super) column: usize,
}

impl Place {
    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::invalid(message).at(self.location())
    }

    /// Moves an error whose location counts from here.
    pub(super) fn relocate(&self, error: Error) -> Error {
        let within = error.location().map(|at| (at.line(), at.column()));
        let (line, column) = within.unwrap_or((1, 1));
        error.at(self.advanced(line, column).location())
    }

    fn advanced(&self, line: usize, column: usize) -> Self {
        let margin = if line <= 1 { self.column } else { 1 };
        Self {
            file: Arc::clone(&self.file),
            line: self.line + line.saturating_sub(1),
            column: margin + column.saturating_sub(1),
        }
    }

    fn location(&self) -> Location {
        Location::unquoted(&self.file, self.line, self.column)
    }
}
