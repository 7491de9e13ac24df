//! Scans a live cluster into a report.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::SystemTime;

use futures_util::{StreamExt, stream};

use super::gaps::{Gaps, rules};
use super::progress::Progress;
use super::session::Session;
use super::subjects::Subject;
use super::{Cluster, Discovery};
use crate::Error;
use crate::engine::catalog::{Catalog, Pass};
use crate::engine::query::{Answer, Facts, Need, Reader, Resource};
use crate::engine::report::{Builder, ObjectReport, Report};
use crate::engine::scope::Budget;
use crate::language::object::Object;
use crate::runtime::cluster::http::namespace_path;

/// The most kinds that are listed at once.
const CONCURRENCY: usize = 8;

/// One scan of a cluster. [`Cluster::scan`] makes it.
#[must_use = "it does nothing until it is run"]
pub struct Scan<'s> {
    cluster: &'s Cluster,
    catalog: &'s Catalog,
    now: SystemTime,
    namespace: Option<String>,
    observer: Box<dyn Fn(Progress) + Send + Sync + 's>,
}

impl Cluster {
    /// Prepares a scan of every namespace with this catalog, at the time `now`.
    ///
    /// ```no_run
    /// # use celpack::{catalog::Catalog, cluster::api::Cluster};
    /// # async fn example(client: kube::Client, catalog: Catalog) -> Result<(), celpack::Error> {
    /// let cluster = Cluster::new(client);
    /// let scan = cluster.scan(&catalog, std::time::SystemTime::now());
    /// let report = scan.with_namespace("shop").run(&()).await?;
    /// println!("{} findings", report.findings().len());
    /// # Ok(()) }
    /// ```
    pub fn scan<'s>(&'s self, catalog: &'s Catalog, now: SystemTime) -> Scan<'s> {
        Scan {
            cluster: self,
            catalog,
            now,
            namespace: None,
            observer: Box::new(|_| {}),
        }
    }
}

impl<'s> Scan<'s> {
    /// Looks only at the objects of one namespace. Queries still see what their rules may.
    pub fn with_namespace(self, name: impl Into<String>) -> Self {
        let namespace = Some(name.into());
        Self { namespace, ..self }
    }

    /// Calls `observer` after each page.
    pub(crate) fn with_progress(self, observer: impl Fn(Progress) + Send + Sync + 's) -> Self {
        let observer = Box::new(observer);
        Self { observer, ..self }
    }

    /// Lists what the active packs look at, and runs their rules. `reader` answers what the
    /// cluster cannot, such as `promql` queries; `&()` answers nothing.
    ///
    /// A kind that cannot be listed is one of the report's errors.
    ///
    /// # Errors
    ///
    /// [`Retry`](crate::ErrorKind::Retry) if the cluster cannot be reached, and
    /// [`Invalid`](crate::ErrorKind::Invalid) if it refuses the credentials or has no such
    /// namespace.
    pub async fn run(&self, reader: &impl Reader) -> Result<Report, Error> {
        let namespace = self.namespace.as_deref();
        namespace.map(namespace_path).transpose()?;
        let discovery = self.cluster.discover().await?;
        let (catalog, inactive) = self.catalog.serving(|it| discovery.serves(it));
        let mut report = catalog.report(self.now);
        inactive.into_iter().for_each(|it| report.deactivate(it));

        let session = Session::new(
            self.cluster,
            &discovery,
            catalog.projection(),
            &*self.observer,
        );
        let mut gaps = Gaps::new(&catalog);
        let subjects = gaps.select(discovery.subjects(&catalog), namespace.is_some());
        let objects = self.list(&session, &subjects, &mut gaps, &mut report).await;
        gaps.report(&mut report);
        if let (Some(namespace), []) = (namespace, &objects[..]) {
            self.cluster.check_namespace(namespace).await?;
        }

        // Rules would stop for these only to be given what is already here.
        let known = self.already_listed(&catalog, &discovery, &subjects);
        let mut facts = Facts::default();
        let reader = (session, reader);
        facts
            .fetch(known, &reader, catalog.projection(), self.now)
            .await;

        let budget = Budget::default();
        let pass = Pass::at(self.now, &budget);
        let settled = catalog.evaluate_until_answered(&objects, &mut facts, &reader, pass);
        let repeated = subjects.iter().filter(|it| !it.repeats.is_empty());
        let repeated: Vec<_> = repeated.collect();
        for (position, mut examined) in settled.await {
            let is_of = |subject: &&&Subject| {
                (objects.get(position)).is_some_and(|it| subject.kind.resource.includes(it))
            };
            if let Some(subject) = repeated.iter().find(is_of) {
                drop_repeats(&catalog, subject, &mut examined.results);
            }
            report.add(examined.results);
        }
        report.rescope(|it| discovery.is_cluster_scoped(it));
        catalog
            .follow_links_beyond(&objects, &mut report, &mut facts, &reader, pass)
            .await;
        Ok(catalog.finish(report, &budget))
    }

    async fn list(
        &self,
        session: &Session<'_>,
        subjects: &[Subject],
        gaps: &mut Gaps<'_>,
        report: &mut Builder,
    ) -> Vec<Object> {
        let namespace = self.namespace.as_deref();
        let mut lists = Vec::new();
        for (position, subject) in subjects.iter().enumerate() {
            session.expect(&subject.kind, namespace);
            lists.push(async move { (position, session.list(&subject.kind, namespace).await) });
        }
        let lists = stream::iter(lists).buffer_unordered(CONCURRENCY);
        let lists: BTreeMap<_, _> = lists.collect().await;

        let mut objects = Vec::new();
        for (subject, listing) in subjects.iter().zip(lists.into_values()) {
            match listing {
                Ok(listing) => {
                    if subject.repeats.is_empty() {
                        report.count(listing.objects.len());
                    }
                    objects.extend(listing.objects);
                    listing.gap.iter().for_each(|gap| gaps.fail(subject, gap));
                }
                Err(error) => gaps.fail(subject, &error),
            }
        }
        objects
    }

    fn already_listed(
        &self,
        catalog: &Catalog,
        discovery: &Discovery,
        subjects: &[Subject],
    ) -> BTreeSet<Need> {
        let is_listed = |resource: &&Resource| match discovery.find(resource) {
            Answer::Found(Some(kind)) => subjects.iter().any(|it| it.kind == *kind),
            _ => false,
        };
        let listed = catalog.queried().iter().filter(is_listed);
        listed
            .map(|resource| Need::Objects(resource.clone(), self.namespace.clone()))
            .collect()
    }
}

impl fmt::Debug for Scan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scan")
            .field("now", &self.now)
            .field("namespace", &self.namespace)
            .finish_non_exhaustive()
    }
}

/// Leaves what only the rules for this very version of a kind say.
fn drop_repeats(catalog: &Catalog, subject: &Subject, results: &mut ObjectReport) {
    let seen = subject.repeats.iter().flat_map(|it| rules(catalog, it));
    let seen: Vec<_> = seen.collect();
    results.findings.retain(|it| !seen.contains(&it.rule()));
    (results.errors).retain(|it| !it.rules().any(|rule| seen.contains(&rule)));
}
