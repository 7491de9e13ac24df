//! Reads dumps of objects, in bounded memory and on every core.
//!
//! One thread cuts the stream into documents, which takes little more than finding line ends and
//! brackets. Any thread parses them.

mod brackets;
mod directory;
mod document;
mod helm;
mod json;
mod list;
mod parallel;
mod split;
#[cfg(test)]
mod tests;
mod window;
mod yaml;

use std::fmt;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use self::document::{Part, Sink};
use self::split::Splitter;
use self::window::Window;
use crate::Error;
use crate::base::{disk, encoding};
use crate::language::object::{Object, Projection};

/// A file, directory or stream of Kubernetes objects.
///
/// The format is told from the content: YAML or JSON as kubectl or Helm print it, or JSON Lines.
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
                Part::Listed(_) => {}
            });
        })?;
        values.into_iter().collect()
    }

    fn split(self, expect: Expect, sink: Sink<'_>) -> Result<(), Error> {
        match self.0 {
            Source::Reader(name, reader) => split_stream(&name, reader, expect, sink),
            Source::Path(path) if !path.is_dir() => {
                split_file(&path, File::open(&path), expect, sink)
            }
            Source::Path(path) => {
                for file in directory::files(&path)? {
                    let read = file.and_then(|it| split_file(&it, disk::open(&it), expect, sink));
                    if let Err(error) = read {
                        sink(Part::Unreadable(error));
                    }
                }
                Ok(())
            }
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
    fn object(&mut self, object: Object);

    /// A typed list named this kind. An empty one shows that there are none.
    fn listed(&mut self, api_version: &str, kind: &str);

    fn unreadable(&mut self, error: Error);
}

/// Hands all documents to collectors, in parallel on the current rayon pool, and gives those in
/// the order of the input.
///
/// Fails if an input cannot be opened or is plainly something else, or if all of them are empty,
/// which is what a failed `kubectl` leaves in a pipe.
pub(crate) fn read<C: Collector>(
    inputs: Vec<Input>,
    projection: &Projection,
    collector: impl Fn() -> C + Sync,
) -> Result<Vec<C>, Error> {
    let names: Vec<String> = inputs.iter().map(Input::name).collect();
    let mut is_empty = true;
    let collectors = parallel::read(projection, collector, |sink| {
        inputs.into_iter().try_for_each(|input| {
            input.split(Expect::Objects, &mut |part| {
                is_empty = false;
                sink(part);
            })
        })
    })?;
    if is_empty && !names.is_empty() {
        let error = Error::invalid(format!("{}: the input is empty", names.join(", ")));
        return Err(error.with_hint("check that the command that wrote it succeeded"));
    }
    Ok(collectors)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expect {
    Objects,
    Anything,
}

fn split_file(
    path: &Path,
    file: std::io::Result<File>,
    expect: Expect,
    sink: Sink<'_>,
) -> Result<(), Error> {
    let file = file.map_err(|error| cannot_read(path.display(), &error))?;
    split_stream(&path.display().to_string(), Box::new(file), expect, sink)
}

fn split_stream(
    name: &str,
    reader: Box<dyn Read>,
    expect: Expect,
    sink: Sink<'_>,
) -> Result<(), Error> {
    let reader = encoding::as_utf8(reader).map_err(|error| cannot_read(name, &error))?;
    let mut splitter = Splitter::new(Window::new(name, Box::new(reader)), sink);
    if expect == Expect::Objects {
        splitter.check_content().map_err(|e| e.context(name))?;
    }
    splitter.stream();
    splitter.finish().map_err(|error| cannot_read(name, &error))
}

fn cannot_read(name: impl fmt::Display, cause: &std::io::Error) -> Error {
    Error::invalid(format!("cannot read {name}: {cause}"))
}
