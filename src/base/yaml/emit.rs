//! Writing YAML.

use serde::Serialize;

use crate::base::text::is_unescaped_hazard;
use crate::{Error, printable_json};

/// One document, which means the same to YAML 1.1 readers, such as kubectl, and to 1.2 readers.
pub(crate) fn to_string(value: &impl Serialize) -> Result<String, Error> {
    let failed =
        |error: &dyn std::error::Error| Error::invalid(format!("cannot write YAML: {error}"));
    let yaml = serde_saphyr::to_string(value).map_err(|error| failed(&error))?;
    if !yaml.contains(is_unescaped_hazard) {
        return Ok(yaml);
    }
    // Only a double-quoted scalar can escape these. JSON is YAML that has no other kind.
    let json = serde_json::to_string_pretty(value).map_err(|error| failed(&error))?;
    Ok(format!("{}\n", printable_json(&json)))
}
