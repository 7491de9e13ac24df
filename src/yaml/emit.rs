//! Writing YAML.

use serde::Serialize;

use crate::Error;

/// One document, which means the same to YAML 1.1 readers, such as kubectl, and to 1.2 readers.
pub(crate) fn to_string(value: &impl Serialize) -> Result<String, Error> {
    serde_saphyr::to_string(value)
        .map_err(|error| Error::invalid(format!("cannot write YAML: {error}")))
}
