//! Scans files of objects into a report, on every core.

mod answers;
mod extent;
mod gathered;
mod input;
mod logs;

use std::path::PathBuf;
use std::time::SystemTime;

pub use input::Input;

use self::answers::Answers;
use self::extent::Extent;
use self::gathered::Gathered;
use self::logs::SavedLogs;
use crate::Error;
use crate::engine::catalog::{Catalog, Pass};
use crate::engine::query::{Facts, ObjectRef, Reader, Snapshot};
use crate::engine::report::Report;
use crate::engine::scope::Budget;

/// One scan of some files.
///
/// Each object is evaluated as it is read, and is kept only if it waits for a query. Of one that a
/// query could ask for, only the fields that queries read are kept.
///
/// ```
/// use celpack::config::Config;
/// use celpack::scan::{Input, Scan};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), celpack::Error> {
/// let catalog = Config::from_path("testdata/demo/celpack.yaml")?.load().await?;
/// let scan = Scan::new(&catalog, std::time::SystemTime::now());
/// let report = scan.run(vec![Input::path("testdata/demo/cluster.yaml")], &()).await?;
/// assert!(report.findings().iter().any(|finding| finding.reason() == "Backlog"));
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Scan<'c> {
    catalog: &'c Catalog,
    now: SystemTime,
    complete: bool,
    namespace: Option<String>,
    logs: Option<PathBuf>,
    leaks: bool,
}

impl<'c> Scan<'c> {
    /// A scan with this catalog, at the time `now`.
    pub fn new(catalog: &'c Catalog, now: SystemTime) -> Self {
        Self {
            catalog,
            now,
            complete: false,
            namespace: None,
            logs: None,
            leaks: false,
        }
    }

    /// Declares that the files hold the whole cluster. Otherwise, a rule that queries a kind of
    /// which they hold no object is skipped.
    #[must_use]
    pub fn complete(self) -> Self {
        Self {
            complete: true,
            ..self
        }
    }

    /// Passes over the objects of other namespaces. Queries still see them.
    #[must_use]
    pub fn with_namespace(self, name: impl Into<String>) -> Self {
        let namespace = Some(name.into());
        Self { namespace, ..self }
    }

    /// Answers `logs` queries from the files `NAMESPACE/POD/CONTAINER[.previous].log` in `directory`.
    #[must_use]
    pub fn with_logs(self, directory: impl Into<PathBuf>) -> Self {
        let logs = Some(directory.into());
        Self { logs, ..self }
    }

    /// Never frees the objects, for a process that is about to exit.
    #[must_use]
    pub(crate) fn leaking(self) -> Self {
        Self {
            leaks: true,
            ..self
        }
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
        let mut logs = SavedLogs::default();
        if let Some(directory) = &self.logs {
            logs.add_directory(directory)?;
        }
        let (mut facts, budget) = (Facts::default(), Budget::default());
        let parts = input::read(inputs, catalog.projection(), || {
            Gathered::new(self, &facts, &budget)
        })?;

        let mut report = catalog.report(self.now);
        let mut extent = Extent::default();
        let mut snapshot = Snapshot::default();
        let (mut waiting, mut attempts) = (Vec::new(), Vec::new());
        for part in parts {
            report.count(part.objects);
            extent.add(part.seen);
            part.outcomes.into_iter().for_each(|it| report.add(it));
            for ((api_version, kind), objects) in part.answers {
                snapshot.list(&api_version, &kind).extend(objects);
            }
            waiting.extend(part.waiting);
            attempts.extend(part.attempts);
        }
        let mut passed_over = extent.take_passed_over();
        if self.complete {
            passed_over = passed_over.complete();
            snapshot = snapshot.complete();
        }

        let attempts = (0..).zip(&waiting).zip(attempts);
        let attempts = attempts.map(|((position, object), examined)| (position, object, examined));
        let answers = Answers {
            objects: snapshot,
            logs,
        };
        let (reader, pass) = ((&answers, reader), Pass::at(self.now, &budget));
        let settled = catalog.answer_and_reevaluate(attempts.collect(), &mut facts, &reader, pass);
        for (_, examined) in settled.await {
            report.add(examined.results);
        }

        report.rescope(|it| extent.is_cluster_scoped(it));
        let is_examined = |name: &ObjectRef| {
            let mut namespaces = self.namespace.iter().zip(name.namespace());
            namespaces.all(|(wanted, own)| wanted == own) && extent.has_kind_of(name)
        };
        let readers = (&passed_over, &reader);
        catalog
            .follow_links(&mut report, is_examined, readers, &mut facts, pass)
            .await;

        let objects = (facts, answers, waiting, passed_over);
        if self.leaks {
            std::mem::forget(objects);
            return Ok(catalog.finish(report, &budget));
        }
        Ok(rayon::join(|| catalog.finish(report, &budget), move || drop(objects)).0)
    }
}
