//! `--object`.

use std::io;
use std::path::Path;

use celpack::internal;
use celpack::object::Object;
use celpack::scan::Input;
use celpack::{Error, ErrorKind};

/// The one object in a file or, for `-`, on standard input.
pub(crate) fn read(path: &Path) -> Result<Object, Error> {
    if path.as_os_str() != "-" {
        return internal::read_object(path);
    }
    match &internal::read_values(Input::reader("standard input", io::stdin()))?[..] {
        [object] => Object::from_value(object),
        all => Err(Error::new(
            ErrorKind::Invalid,
            format!("standard input holds {} objects, and not one", all.len()),
        )),
    }
}
