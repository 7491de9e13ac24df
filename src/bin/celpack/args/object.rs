//! `--object`.

use std::path::Path;

use celpack::object::Object;
use celpack::{Error, internal};

use super::input::{input, name_of};
use crate::invalid;

/// The one object in a file or, for `-`, on standard input.
pub(crate) fn read(path: &Path) -> Result<Object, Error> {
    let object = match &internal::read_values(input(path))?[..] {
        [object] => Object::from_value(object),
        all => {
            let message = format!(
                "it may hold only one document, and holds {} objects",
                all.len()
            );
            Err(invalid(message))
        }
    };
    object.map_err(|error| error.context(name_of(path)))
}
