//! What is wrong with a pack.

use std::collections::{BTreeSet, HashSet};

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::{Error, Location};

/// The errors and warnings in some packs. It serialises to what `celpack lint -o json` prints.
#[must_use]
#[derive(Clone, Debug, Default)]
pub struct Review {
    errors: Vec<Error>,
    warnings: Vec<Error>,
    unchecked: BTreeSet<String>,
}

impl Review {
    pub(super) fn of(errors: Vec<Error>) -> Self {
        Self {
            errors,
            ..Self::default()
        }
    }

    /// Whether there is no error. Warnings pass.
    pub fn passed(&self) -> bool {
        self.errors.is_empty()
    }

    /// What refuses a pack at load, can never work, or fails a test.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// What fails for some objects, or is probably not what was meant.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// The kinds whose fields were not checked, for want of a schema.
    pub fn unchecked(&self) -> impl Iterator<Item = &str> {
        self.unchecked.iter().map(String::as_str)
    }

    pub(super) fn error(&mut self, error: Error) {
        self.errors.push(error);
    }

    pub(super) fn warn(&mut self, warning: Error) {
        self.warnings.push(warning);
    }

    pub(super) fn skip(&mut self, kind: String) {
        self.unchecked.insert(kind);
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.errors.extend(other.errors);
        self.warnings.extend(other.warnings);
        self.unchecked.extend(other.unchecked);
    }

    /// The compiler and the checker may both object to one spot. The first to do so is kept.
    pub(super) fn sorted(mut self) -> Self {
        let mut seen = HashSet::new();
        for list in [&mut self.errors, &mut self.warnings] {
            list.retain(|error| {
                seen.insert(match error.location() {
                    Some(at) => format!("{at} {:?}", at.underlined()),
                    None => error.to_string(),
                })
            });
            list.sort_by_cached_key(|error| {
                let at = error.location()?;
                Some((at.file().to_owned(), at.line(), at.column()))
            });
        }
        self
    }
}

impl Serialize for Review {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut review = serializer.serialize_struct("Review", 3)?;
        for (key, list) in [("errors", &self.errors), ("warnings", &self.warnings)] {
            review.serialize_field(key, &entries(list))?;
        }
        review.serialize_field("unchecked", &self.unchecked)?;
        review.end()
    }
}

/// Errors as the commands print them in JSON.
pub(super) fn entries(errors: &[Error]) -> impl Serialize {
    Vec::from_iter(errors.iter().map(Entry::from))
}

#[derive(Serialize)]
struct Entry<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
    message: &'a str,
    notes: Vec<&'a str>,
    hint: Option<&'a str>,
}

impl<'a> From<&'a Error> for Entry<'a> {
    fn from(error: &'a Error) -> Self {
        Self {
            file: error.location().map(Location::file),
            line: error.location().map(Location::line),
            column: error.location().map(Location::column),
            message: error.message(),
            notes: error.notes().collect(),
            hint: error.hint(),
        }
    }
}
