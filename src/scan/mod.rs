//! Scans files of objects into a report, on every core.

mod input;

use std::time::SystemTime;

pub use input::Input;

use crate::Error;
use crate::catalog::{Catalog, Pass};
use crate::object::Object;
use crate::query::{Facts, Reader, Snapshot};
use crate::report::{Failure, Outcome, Report};
use crate::rule::MAX_MESSAGE_BYTES;

/// One scan of some files.
///
/// Each object is evaluated as it is read, and is kept only if a query could ask for it or it
/// waits for one.
#[derive(Clone, Debug)]
pub struct Scan<'c> {
    catalog: &'c Catalog,
    now: SystemTime,
    complete: bool,
    namespace: Option<String>,
}

/// What is left of an object after its first evaluation.
enum Visit {
    Done(Option<Box<Outcome>>, Option<Object>),
    Waiting(Object),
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
        let (mut queried, mut waiting) = (Vec::new(), Vec::new());
        for result in contents.results {
            report.count(usize::from(result.is_ok()));
            match result {
                Ok(Visit::Done(outcome, object)) => {
                    outcome.into_iter().for_each(|outcome| report.add(*outcome));
                    queried.extend(object);
                }
                Ok(Visit::Waiting(object)) => {
                    queried.extend(catalog.may_query(&object).then(|| object.clone()));
                    waiting.push(object);
                }
                Err(error) => {
                    let message = catalog
                        .redactor()
                        .redact_within(&error.to_string(), MAX_MESSAGE_BYTES);
                    report.fail(Failure::new(message));
                }
            }
        }

        if !waiting.is_empty() {
            let mut snapshot = Snapshot::from_iter(queried);
            for (api_version, kind) in &contents.listed {
                snapshot.list(api_version, kind);
            }
            let snapshot = if self.complete {
                snapshot.complete()
            } else {
                snapshot
            };
            let reader = (snapshot, reader);
            let settled = catalog
                .settle(&waiting, &mut facts, &reader, Pass::at(self.now))
                .await;
            settled
                .into_iter()
                .for_each(|(_, examined)| report.add(examined.outcome));
        }
        Ok(report.finish())
    }

    fn visit(&self, object: Object, facts: &Facts) -> Visit {
        let is_elsewhere = |wanted: &String| object.namespace().is_some_and(|name| name != wanted);
        let mut outcome = None;
        if !self.namespace.as_ref().is_some_and(is_elsewhere) {
            let examined = self
                .catalog
                .evaluate(&object, Some(facts), Pass::at(self.now));
            if !examined.trail.needs.is_empty() {
                return Visit::Waiting(object);
            }
            outcome = (!examined.outcome.is_empty()).then(|| Box::new(examined.outcome));
        }
        Visit::Done(outcome, self.catalog.may_query(&object).then_some(object))
    }
}
