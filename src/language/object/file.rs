//! One object from a file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::IgnoredAny;

use super::{MAX_BYTES, Object};
use crate::base::yaml;
use crate::{Error, Location};

impl Object {
    /// Reads an object with all its fields from a file of YAML or JSON that holds just that one.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is malformed, and as [`Self::from_value`].
    pub(crate) fn from_path(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::invalid(format!("cannot read {name}: {error}")))?;

        // YAML's reader takes JSON too, and knows the line of a mistake; but it is the slower.
        Self::from_slice(&bytes).or_else(|_| {
            let json = yaml::to_json_text(&bytes).map_err(|error| in_file(error, &name))?;
            let documents = serde_json::Deserializer::from_slice(&json).into_iter::<IgnoredAny>();
            let object = match documents.take(2).count() {
                0 => Err(Error::invalid("the file is empty")),
                1 => Self::from_slice(&json),
                _ => Err(Error::invalid("this file may hold only one document")),
            };
            object.map_err(|error| error.context(&name))
        })
    }
}

/// Names the file, and leaves out the line to blame, which may hold a secret.
fn in_file(error: Error, name: &str) -> Error {
    match error
        .location()
        .map(|at| Location::unquoted(name, at.line(), at.column()))
    {
        Some(location) => error.at(location),
        None => error.context(name),
    }
}
