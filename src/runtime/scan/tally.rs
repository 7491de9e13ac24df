//! What each file gave. That tells a damaged file of objects from one that never held any.

use super::input::{Opened, Origin};
use crate::base::redact::Redactor;
use crate::engine::report::{Builder, Failure, Undecided};
use crate::engine::rule::MAX_MESSAGE_BYTES;
use crate::language::object::Object;
use crate::{Error, printable};

/// Beyond these, a file's errors and a scan's damaged files are only counted.
const MAX_ERRORS: usize = 10;
const MAX_DAMAGED_FILES: usize = 100;
/// How many files a note names.
const NAMED_FILES: usize = 3;

/// The tallies of some consecutive documents.
#[derive(Default)]
pub(super) struct Tallies {
    /// For the rest of the file that was open before these documents.
    continued: Tally,
    files: Vec<(Opened, Tally)>,
}

#[derive(Default)]
pub(super) struct Tally {
    objects: usize,
    /// Whether there was a typed list, or an object with `metadata`.
    holds_objects: bool,
    errors: Vec<Error>,
    error_count: usize,
    /// Whether any error is about more than a value that is plainly no object.
    is_damaged: bool,
}

impl Tally {
    pub(super) fn object(&mut self, object: &Object) {
        self.objects += 1;
        // What the API's discovery says has a `kind` too.
        self.holds_objects = self.holds_objects || object.root().at(&["metadata"]).is_some();
    }

    pub(super) fn list(&mut self) {
        self.holds_objects = true;
    }

    pub(super) fn error(&mut self, error: Error, is_damage: bool) {
        self.error_count += 1;
        self.is_damaged |= is_damage;
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(error);
        }
    }

    fn append(&mut self, next: Self) {
        self.objects += next.objects;
        self.holds_objects |= next.holds_objects;
        self.errors.extend(next.errors);
        self.errors.truncate(MAX_ERRORS);
        self.error_count += next.error_count;
        self.is_damaged |= next.is_damaged;
    }

    /// Whether this is the tally of a file that lies beside the objects and is about something else.
    fn is_of_side_file(&self, origin: Origin) -> bool {
        match origin {
            Origin::Found { .. } if self.holds_objects => false,
            Origin::Found {
                mentions_type: true,
            } => self.error_count > 0 && !self.is_damaged,
            Origin::Found {
                mentions_type: false,
            } => self.error_count > 0 || self.objects == 0,
            Origin::Named | Origin::Archive => false,
        }
    }
}

impl Tallies {
    pub(super) fn open(&mut self, file: Opened) {
        self.files.push((file, Tally::default()));
    }

    pub(super) fn current(&mut self) -> &mut Tally {
        match self.files.last_mut() {
            Some((_, tally)) => tally,
            None => &mut self.continued,
        }
    }

    pub(super) fn append(&mut self, next: Self) {
        self.current().append(next.continued);
        self.files.extend(next.files);
    }

    /// Adds the count of objects, of which `repeats` came twice, the errors, and the notes.
    ///
    /// Fails if every file was passed over, so that the wrong directory cannot pass as healthy.
    pub(super) fn report(
        self,
        repeats: usize,
        report: &mut Builder,
        redactor: &Redactor,
    ) -> Result<(), Error> {
        let (mut side_files, mut archives) = (Vec::new(), Vec::new());
        let (mut objects, mut damaged_files, mut has_content) = (0, 0, false);
        for (Opened { name, origin }, tally) in &self.files {
            if *origin == Origin::Archive {
                archives.push(name.as_str());
            } else if tally.is_of_side_file(*origin) {
                side_files.push(name.as_str());
            } else {
                has_content = true;
                objects += tally.objects;
                damaged_files += usize::from(tally.error_count > 0);
                if damaged_files <= MAX_DAMAGED_FILES {
                    report_errors(name, tally, report, redactor);
                }
            }
        }
        if damaged_files > 0 {
            // What could not be read may be the root of any finding.
            report.undecided.push(Undecided::EVERYTHING);
        }
        if damaged_files > MAX_DAMAGED_FILES {
            let more = damaged_files - MAX_DAMAGED_FILES;
            report.fail(Failure::new(format!("{more} more files have errors")));
        }
        report.count(objects.saturating_sub(repeats));

        let notes = [
            note("holds no objects", &side_files, redactor),
            note(
                "is an archive, which is read only if it is named",
                &archives,
                redactor,
            ),
        ];
        let notes = notes.into_iter().flatten();
        if !has_content && !self.files.is_empty() {
            let error = Error::invalid("no file holds Kubernetes objects");
            return Err(notes.fold(error, Error::with_note));
        }
        notes.for_each(|note| report.note(note));
        Ok(())
    }
}

fn report_errors(file: &str, tally: &Tally, report: &mut Builder, redactor: &Redactor) {
    let file = printable(file);
    let more = tally.error_count - tally.errors.len();
    let more = (more > 0).then(|| format!("{file}: {more} more errors"));
    for message in tally.errors.iter().map(Error::to_string).chain(more) {
        // Together, `db-password.json:3:7` would pass for a name and its secret.
        let (before, after) = message.split_once(&*file).unwrap_or((&message, ""));
        let name = if before.len() < message.len() {
            &file
        } else {
            ""
        };
        let parts = [before, name, after].map(|it| redactor.redact_within(it, MAX_MESSAGE_BYTES));
        report.fail(Failure::new(parts.concat()));
    }
}

fn note(why: &str, files: &[&str], redactor: &Redactor) -> Option<String> {
    let named = files.iter().take(NAMED_FILES);
    let named = named.map(|name| redactor.redact_within(name, MAX_MESSAGE_BYTES));
    let named = named.collect::<Vec<_>>().join(", ");
    Some(match files.len() {
        0 => return None,
        1 => format!("passed over 1 file that {why}: {named}"),
        count @ ..=NAMED_FILES => {
            format!("passed over {count} files, each of which {why}: {named}")
        }
        count => format!("passed over {count} files, each of which {why}, such as {named}"),
    })
}
