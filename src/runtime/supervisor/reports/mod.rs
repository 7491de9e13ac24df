//! Keeps a PolicyReport in each namespace that has open findings, and a ClusterPolicyReport for
//! the objects that are in none.
//!
//! It follows the latest sight, and nothing waits for it. The reports themselves are all its state.

mod format;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use kube::Client;
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::yield_now;
use tokio::time::{Instant, sleep, sleep_until};

use super::observer::{Open, Sight, pause_between_writes};
use crate::Error;
use crate::runtime::cluster::http::escape;
use crate::runtime::cluster::request::{self, Write};
use crate::supply::files::Digest;

pub(super) const GROUP: &str = "wgpolicyk8s.io";
const VERSION: &str = "v1alpha2";
pub(super) const NAMESPACED: &str = "policyreports";
pub(super) const CLUSTER_SCOPED: &str = "clusterpolicyreports";

const MAX_REPORTS: usize = 1000;

/// How often it asks whether the CRDs are installed, and what has become of its reports.
const SURVEY_INTERVAL: Duration = Duration::from_secs(30);

/// A namespace, or `None` for the objects that are in none.
type Place = Option<String>;

pub(super) struct Reporter {
    client: Client,
    name: String,
    /// The one namespace that is watched, if not all are.
    scope: Option<String>,
}

/// What one leader knows of the reports in the cluster.
#[derive(Default)]
struct Known {
    /// The resources that are served, and could be listed.
    resources: Vec<&'static str>,
    reports: HashMap<Place, Stored>,
    /// Where a write has failed. It is tried again after the next survey.
    failed: HashSet<Place>,
    /// The first error since the last survey, and the first before it.
    trouble: Option<String>,
    warned: Option<String>,
}

struct Stored {
    version: Option<String>,
    /// The digest of the draft that this version is known to agree with.
    draft: Option<Digest>,
}

/// The name of the reports of the supervisor in `namespace`. Two supervisors thus keep apart.
pub(super) fn name(namespace: &str) -> String {
    format!("celpack-{namespace}")
}

impl Reporter {
    pub(super) fn new(client: &Client, namespace: &str, scope: Option<String>) -> Self {
        Self {
            client: client.clone(),
            name: name(namespace),
            scope,
        }
    }

    pub(super) async fn run(&self, mut sights: watch::Receiver<Arc<Sight>>) -> Infallible {
        let (mut known, mut next_survey) = (Known::default(), Instant::now());
        loop {
            if Instant::now() >= next_survey {
                self.survey(&mut known).await;
                next_survey = Instant::now() + SURVEY_INTERVAL;
            }
            let sight = sights.borrow_and_update().clone();
            if sight.is_synced && !known.resources.is_empty() {
                self.update(&sight, &mut known).await;
                sleep(pause_between_writes(sight.open.len())).await;
            }
            tokio::select! {
                Ok(()) = sights.changed() => {}
                () = sleep_until(next_survey) => {}
            }
        }
    }

    async fn survey(&self, known: &mut Known) {
        known.warned = known.trouble.take();
        known.resources.clear();
        known.failed.clear();
        // Anybody may ask this. A list would be forbidden to an account without the role, even
        // where there is nothing to list.
        let served = match request::served(&self.client, GROUP, VERSION).await {
            Ok(served) => served,
            Err(error) => return known.warn(&error),
        };
        let mut before = std::mem::take(&mut known.reports);
        for resource in [NAMESPACED, CLUSTER_SCOPED] {
            let is_served = served.iter().any(|it| it == resource);
            if !is_served || (resource == CLUSTER_SCOPED && self.scope.is_some()) {
                continue;
            }
            let path = collection_path(resource, self.scope.as_deref());
            match request::metadata_of_all_named(&self.client, &path, &self.name).await {
                Ok(found) => {
                    known.resources.push(resource);
                    for metadata in found {
                        let (place, version) = (metadata.namespace, metadata.resource_version);
                        let unchanged = before.remove(&place).filter(|it| it.version == version);
                        let draft = unchanged.and_then(|it| it.draft);
                        known.reports.insert(place, Stored { version, draft });
                    }
                }
                Err(error) => known.warn(&error),
            }
        }
    }

    async fn update(&self, sight: &Sight, known: &mut Known) {
        let mut wanted = by_place(sight);
        wanted.retain(|(place, _)| {
            known.resources.contains(&resource(place))
                && (self.scope.is_none() || self.scope == *place)
        });
        if wanted.len() > MAX_REPORTS {
            wanted.truncate(MAX_REPORTS);
            let message = format!("only the {MAX_REPORTS} worst namespaces get a report");
            known.warn(&Error::invalid(message));
        }

        let needed = HashSet::<_>::from_iter(wanted.iter().map(|(place, _)| place));
        let ended = known.reports.keys().filter(|it| !needed.contains(it));
        let ended = Vec::from_iter(ended.map(|place| (place.clone(), Vec::new())));
        for (place, open) in ended.into_iter().chain(wanted) {
            if known.failed.contains(&place) {
                continue;
            }
            if let Err(error) = self.update_one(&place, &open, known).await {
                if !is_namespace_going(&error) {
                    known.warn(&error);
                }
                known.failed.insert(place);
            }
            // The watcher's events and the Lease share this task.
            yield_now().await;
        }
    }

    async fn update_one(
        &self,
        place: &Place,
        open: &[&Open],
        known: &mut Known,
    ) -> Result<(), Error> {
        let collection = collection_path(resource(place), place.as_deref());
        let path = format!("{collection}/{}", self.name);
        if open.is_empty() {
            request::delete(&self.client, &path).await?;
            known.reports.remove(place);
            return Ok(());
        }
        let report = |stored: &Value, now| format::report(&self.name, place, open, stored, now);
        let draft = report(&Value::Null, SystemTime::UNIX_EPOCH);
        let draft = Some(Digest::of(draft.to_string()));
        if known.reports.get(place).is_some_and(|it| it.draft == draft) {
            return Ok(());
        }

        let mut stored = request::get(&self.client, &path).await?.unwrap_or_default();
        let next = report(&stored, SystemTime::now());
        if !format::says_the_same(&next, &stored) {
            stored = request::write(&self.client, Write::Apply, &path, &next).await?;
        }
        let version = stored.pointer("/metadata/resourceVersion");
        let version = version.and_then(Value::as_str).map(str::to_owned);
        known
            .reports
            .insert(place.clone(), Stored { version, draft });
        Ok(())
    }
}

impl Known {
    /// One cause may fail every namespace for days, and is told once.
    fn warn(&mut self, error: &Error) {
        metrics::counter!("celpack_report_errors_total").increment(1);
        if self.trouble.is_none() {
            self.trouble = Some(error.to_string());
            if self.trouble != self.warned {
                tracing::warn!(%error, "some PolicyReports are not current");
            }
        }
    }
}

/// The findings of each place, most telling first. The places are in the order of their first.
fn by_place(sight: &Sight) -> Vec<(Place, Vec<&Open>)> {
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for open in sight.ranked() {
        let namespace = open.finding.object().namespace();
        places.entry(namespace).or_default().push(&**open);
    }
    let places = places.into_iter();
    let mut places = Vec::from_iter(places.map(|(name, open)| (name.map(str::to_owned), open)));
    places.sort_by_key(|(_, open)| open.first().map(|it| it.rank()));
    places
}

/// A namespace that is being deleted may well have findings, but takes no new report.
fn is_namespace_going(error: &Error) -> bool {
    match error.http_status() {
        Some(403) => error.message().contains("because it is being terminated"),
        status => status == Some(404),
    }
}

fn resource(place: &Place) -> &'static str {
    match place {
        Some(_) => NAMESPACED,
        None => CLUSTER_SCOPED,
    }
}

fn collection_path(resource: &str, namespace: Option<&str>) -> String {
    match namespace.map(escape) {
        Some(namespace) => format!("/apis/{GROUP}/{VERSION}/namespaces/{namespace}/{resource}"),
        None => format!("/apis/{GROUP}/{VERSION}/{resource}"),
    }
}
