//! Scans files of objects into a report, on every core.

mod input;

use std::time::SystemTime;

pub use input::Input;

use crate::Error;
use crate::catalog::{Catalog, Examined, Pass};
use crate::object::Object;
use crate::query::{Facts, Reader, Snapshot};
use crate::report::{Failure, Report};
use crate::rule::MAX_MESSAGE_BYTES;

/// One scan of some files.
///
/// Each object is evaluated as it is read, and is kept only if it waits for a query. Of one that a
/// query could ask for, only the fields that queries read are kept.
#[derive(Clone, Debug)]
pub struct Scan<'c> {
    catalog: &'c Catalog,
    now: SystemTime,
    complete: bool,
    namespace: Option<String>,
}

/// What is left of an object after its first evaluation.
struct Visit {
    /// As a query would give it.
    answer: Option<Object>,
    examined: Option<Box<Examined>>,
    /// The whole of it, if it must be evaluated again.
    waiting: Option<Object>,
}

impl<'c> Scan<'c> {
    /// A scan with this catalog, at the time `now`.
    pub fn new(catalog: &'c Catalog, now: SystemTime) -> Self {
        Self {
            catalog,
            now,
            complete: false,
            namespace: None,
        }
    }

    /// Declares that the files hold the whole cluster. Otherwise, a rule that queries a kind of
    /// which they hold no object is skipped.
    #[must_use]
    pub fn complete(self, complete: bool) -> Self {
        Self { complete, ..self }
    }

    /// Passes over the objects of other namespaces. Queries still see them.
    #[must_use]
    pub fn namespace(self, namespace: Option<String>) -> Self {
        Self { namespace, ..self }
    }

    /// Reads `inputs` and runs the rules, on the current rayon pool. `reader` answers what the
    /// files cannot, such as `promql` queries; `&()` answers nothing.
    ///
    /// It blocks while it reads and computes. A document that cannot be read is one of the
    /// report's errors.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid) if an input cannot be opened, or holds no objects.
    pub async fn run(&self, inputs: Vec<Input>, reader: &impl Reader) -> Result<Report, Error> {
        let catalog = self.catalog;
        let mut facts = Facts::default();
        let contents = input::read(inputs, catalog.projection(), |object| {
            self.visit(object, &facts)
        })?;

        let mut report = catalog.report();
        let mut snapshot = Snapshot::default();
        let (mut waiting, mut attempts) = (Vec::new(), Vec::new());
        for result in contents.results {
            report.count(usize::from(result.is_ok()));
            match result {
                Ok(visit) => {
                    visit.answer.into_iter().for_each(|it| snapshot.push(it));
                    match (visit.examined, visit.waiting) {
                        (Some(examined), Some(object)) => {
                            waiting.push(object);
                            attempts.push(examined);
                        }
                        (Some(examined), None) => report.add(examined.outcome),
                        (None, _) => {}
                    }
                }
                Err(error) => {
                    let message = catalog
                        .redactor()
                        .redact_within(&error.to_string(), MAX_MESSAGE_BYTES);
                    report.fail(Failure::new(message));
                }
            }
        }

        for (api_version, kind) in &contents.listed {
            snapshot.list(api_version, kind);
        }
        if self.complete {
            snapshot = snapshot.complete();
        }
        let attempts = (0..).zip(&waiting).zip(attempts);
        let attempts = attempts.map(|((position, object), examined)| (position, object, examined));
        let (reader, pass) = ((&snapshot, reader), Pass::at(self.now));
        let settled = catalog.resume(attempts.collect(), &mut facts, &reader, pass);
        for (_, examined) in settled.await {
            report.add(examined.outcome);
        }

        // Freeing the objects takes about as long as ordering the findings.
        let free = move || drop((facts, snapshot, waiting));
        Ok(rayon::join(|| report.finish(), free).0)
    }

    fn visit(&self, object: Object, facts: &Facts) -> Visit {
        let is_elsewhere = |wanted: &String| object.namespace().is_some_and(|name| name != wanted);
        let examined = match self.namespace.as_ref().is_some_and(is_elsewhere) {
            true => None,
            false => self.catalog.attempt(&object, facts, Pass::at(self.now)),
        };
        let waits = |examined: &Examined| !examined.trail.needs.is_empty();
        Visit {
            answer: self.catalog.as_answer(&object),
            waiting: examined.as_deref().is_some_and(waits).then_some(object),
            examined,
        }
    }
}
