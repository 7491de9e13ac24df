//! Reads dumps of objects, in bounded memory and on every core.
//!
//! One thread cuts the stream into documents, which takes little more than finding line ends and
//! brackets. Any thread parses them.

#[cfg(feature = "archives")]
mod archive;
mod brackets;
mod directory;
mod document;
mod helm;
mod json;
mod layout;
mod list;
mod open;
mod parallel;
mod split;
#[cfg(test)]
mod tests;
mod window;
mod yaml;

use std::fmt;
use std::io::{Cursor, Read};
use std::path::PathBuf;

use serde_json::Value;

pub(crate) use self::document::{Aside, Opened, Origin};
use self::document::{Part, Sink};
pub(crate) use self::layout::Capture;
use self::layout::EXTENSIONS;
use self::open::{Expect, Opener};
use crate::Error;
use crate::language::object::{Object, Projection};

/// A file, directory or stream of Kubernetes objects.
///
/// The format is told from the content: YAML or JSON as kubectl or Helm print it, or JSON Lines.
/// With the `archives` feature, it may be gzipped, or be a tar or zip archive of such files.
pub struct Input(Source);

enum Source {
    Path(PathBuf),
    Reader(String, Box<dyn Read + Send>),
}

impl Input {
    /// A file, or a directory with all its `.json`, `.jsonl`, `.ndjson`, `.yaml` and `.yml` files.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self(Source::Path(path.into()))
    }

    /// A stream, such as standard input. Errors call it `name`.
    pub fn reader(name: impl Into<String>, reader: impl Read + Send + 'static) -> Self {
        Self(Source::Reader(name.into(), Box::new(reader)))
    }

    /// Text that is already in memory. Errors call it `name`.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self::reader(name, Cursor::new(bytes.into()))
    }

    /// Every document in full, with each list replaced by its items. Nothing is masked.
    ///
    /// # Errors
    ///
    /// If the input, or any document in it, cannot be read.
    pub(crate) fn values(self) -> Result<Vec<Value>, Error> {
        let mut values = Vec::new();
        self.split(Expect::Anything, &mut |part| {
            part.open(&mut |part| match part {
                Part::Document(document, text) => values.push(document.value(text)),
                Part::Unreadable(error) => values.push(Err(error)),
                Part::Listed(_) | Part::Opened(_) | Part::Aside(_) => {}
            });
        })?;
        values.into_iter().collect()
    }

    fn split(self, expect: Expect, sink: Sink<'_>) -> Result<(), Error> {
        let mut opener = Opener::new(expect, sink);
        match self.0 {
            Source::Reader(name, reader) => opener.stream(&name, reader),
            Source::Path(path) => opener.path(&path),
        }
    }

    fn name(&self) -> String {
        match &self.0 {
            Source::Path(path) => path.display().to_string(),
            Source::Reader(name, _) => name.clone(),
        }
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Input").field(&self.name()).finish()
    }
}

/// Takes in some consecutive documents.
pub(crate) trait Collector: Send {
    /// The documents that follow are this file's.
    fn opened(&mut self, file: Opened);

    /// `json` is what the object was built from.
    fn object(&mut self, object: Object, json: &[u8]);

    /// A typed list named this kind. An empty one shows that there are none.
    fn listed(&mut self, api_version: &str, kind: &str);

    /// It is not damage if the text is sound, and was plainly never meant as an object.
    fn unreadable(&mut self, error: Error, is_damage: bool);

    /// No more documents will come.
    fn finish(&mut self) {}
}

/// Hands all documents to collectors, in parallel on the current rayon pool, and gives those in
/// the order of the input. `aside` hears of all else, in order, and of a tree only if nothing
/// came before it.
///
/// Fails if an input cannot be opened or is plainly something else, or if all of them are empty,
/// which is what a failed `kubectl` leaves in a pipe.
pub(crate) fn read<C: Collector>(
    inputs: Vec<Input>,
    projection: &Projection,
    mut aside: impl FnMut(Aside) + Send,
    collector: impl Fn() -> C + Sync,
) -> Result<Vec<C>, Error> {
    let names: Vec<String> = inputs.iter().map(Input::name).collect();
    let (mut is_empty, mut is_tree) = (true, false);
    let collectors = parallel::read(projection, collector, |sink| {
        inputs.into_iter().try_for_each(|input| {
            input.split(Expect::Objects, &mut |part| match part {
                Part::Aside(Aside::Tree) if !is_empty => {}
                Part::Aside(news) => {
                    is_tree |= matches!(news, Aside::Tree);
                    aside(news);
                }
                Part::Opened(Opened { origin, .. }) if origin != Origin::Archive => sink(part),
                part => {
                    is_empty = false;
                    sink(part);
                }
            })
        })
    })?;
    if is_empty && !names.is_empty() {
        let error = Error::invalid(format!("{}: the input is empty", names.join(", ")));
        return Err(error.with_hint(if is_tree {
            format!(
                "only files whose names end in .{} are read",
                EXTENSIONS.join(", .")
            )
        } else {
            "check that the command that wrote it succeeded".to_owned()
        }));
    }
    Ok(collectors)
}

fn cannot_read(name: impl fmt::Display, cause: &std::io::Error) -> Error {
    Error::invalid(format!("cannot read {name}: {cause}"))
}
