//! Scans files of objects into a report, on every core.

mod answers;
mod extent;
mod families;
mod gathered;
mod input;
mod logs;
mod slices;
mod tally;
mod versions;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use rayon::prelude::*;

pub use input::Input;

use self::answers::Answers;
use self::gathered::{Gathered, Merged};
use self::input::{Aside, Capture};
use self::logs::SavedLogs;
use self::tally::Tallies;
use crate::Error;
use crate::engine::catalog::{Catalog, Pass};
use crate::engine::query::{Facts, ObjectRef, Reader};
use crate::engine::report::{Builder, Report};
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
    takes_capture_time: bool,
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
            takes_capture_time: false,
            complete: false,
            namespace: None,
            logs: None,
            leaks: false,
        }
    }

    /// Prefers to `now` the time at which a support bundle or a must-gather says that it was
    /// captured, if the first input is one.
    ///
    /// It may say so last, so the objects of any directory or archive are then all kept until it
    /// has been read.
    #[must_use]
    pub fn at_capture_time(self) -> Self {
        Self {
            takes_capture_time: true,
            ..self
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
    /// [`Invalid`](crate::ErrorKind::Invalid) if an input cannot be opened, or holds no objects,
    /// or if none of them is in the scan's namespace.
    pub async fn run(&self, inputs: Vec<Input>, reader: &impl Reader) -> Result<Report, Error> {
        let catalog = self.catalog;
        let mut logs = SavedLogs::default();
        if let Some(directory) = &self.logs {
            logs.add_directory(directory)?;
        }
        let (mut facts, budget) = (Facts::default(), Budget::default());
        let (merged, mut report, now) = self.read(inputs, &budget, &mut logs)?;
        let Merged {
            mut extent,
            answers: mut snapshot,
            waiting,
            attempts,
        } = merged;

        if let Some(derived) = slices::derive(catalog, &snapshot, self.complete).await {
            snapshot
                .list(slices::API_VERSION, slices::KIND)
                .extend(derived);
            let note = "the input has no EndpointSlices, so Services were judged by their Endpoints or Pods";
            report.note(note.to_owned());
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
        let (reader, pass) = ((&answers, reader), Pass::at(now, &budget));
        catalog.scout(&waiting, &mut facts, &reader, pass).await;
        let settled = catalog.answer_and_reevaluate(attempts.collect(), &mut facts, &reader, pass);
        let settled = settled.await;
        // Most have one finding, which is too large to copy each time that the list grows.
        report.findings.reserve_exact(settled.size_hint().0);
        for (_, examined) in settled {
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

    /// Evaluates each object once, and gives what is left to do, the report so far, and the time.
    fn read(
        &self,
        inputs: Vec<Input>,
        budget: &Budget,
        logs: &mut SavedLogs,
    ) -> Result<(Merged, Builder, SystemTime), Error> {
        let catalog = self.catalog;
        let (awaits_time, mut capture) = (AtomicBool::new(false), None);
        let aside = |aside| match aside {
            Aside::Tree => awaits_time.store(self.takes_capture_time, Ordering::Relaxed),
            Aside::Captured(at) if self.takes_capture_time => capture = capture.max(Some(at)),
            Aside::Log(name, log) if catalog.reads_logs() => logs.add(name, log),
            Aside::Captured(_) | Aside::Log(..) => {}
        };
        let gathered = || Gathered::new(self, budget, &awaits_time);
        let mut parts = input::read(inputs, catalog.projection(), aside, gathered)?;

        let has_waited = awaits_time.load(Ordering::Relaxed);
        let captured = capture
            .filter(|_| has_waited)
            .and_then(|at| at.time.try_into().ok());
        let now = captured.unwrap_or(self.now);
        if has_waited {
            parts
                .par_iter_mut()
                .for_each(|part| part.evaluate_postponed(now));
        }
        let mut report = catalog.report(now);
        if let Some(capture) = capture {
            report.note(time_note(capture, captured.is_some()));
        }

        let repeats = versions::supersede(parts.iter_mut().map(|part| &mut part.versions));
        let mut tallies = Tallies::default();
        for part in &mut parts {
            tallies.append(std::mem::take(&mut part.tallies));
        }
        tallies.report(repeats, &mut report, catalog.redactor())?;
        if let Some(name) = &self.namespace
            && !parts.iter().any(|part| part.has_namespace)
        {
            let message = format!("no object in the input is in the namespace `{name}`");
            return Err(Error::invalid(message));
        }

        let mut merged = Merged::default();
        for part in parts {
            part.merge_into(&mut merged, &mut report);
        }
        Ok((merged, report, now))
    }
}

fn time_note(capture: Capture, is_used: bool) -> String {
    let mut note = format!("the input was captured at {:.0}", capture.time);
    if !capture.has_zone {
        note.push_str(" (a local time, read as UTC)");
    }
    note.push_str(if is_used {
        ", and rules took that for the present"
    } else {
        "; name the bundle first for rules to take that for the present"
    });
    note
}
