//! One object from a file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{MAX_BYTES, Object};
use crate::{Error, Location, yaml};

impl Object {
    /// Reads an object with all its fields from a file of YAML or JSON that holds just that one.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is malformed, and as [`Self::from_value`].
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::invalid(format!("cannot read {name}: {error}")))?;

        // YAML's reader takes JSON too, and knows the line of a mistake; but it is the slower.
        Self::from_slice(&bytes).or_else(|_| {
            let document = yaml::document(&name, &bytes).map_err(without_excerpt)?;
            Self::from_value(&document.to_json()).map_err(|error| error.context(&name))
        })
    }
}

/// The line to blame may hold a secret.
fn without_excerpt(error: Error) -> Error {
    let unquoted = |at: &Location| Location::unquoted(at.file(), at.line(), at.column());
    match error.location().map(unquoted) {
        Some(location) => error.at(location),
        None => error,
    }
}
