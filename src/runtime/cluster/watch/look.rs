//! Evaluates the objects that have been marked, and tells how their findings have changed.

use std::sync::Arc;
use std::time::SystemTime;

use super::Event;
use super::engine::Engine;
use super::ledger::Record;
use super::links::Held;
use super::update::Update;
use crate::ErrorKind;
use crate::engine::catalog::{Absence, Catalog, Pass};
use crate::engine::query::{Answer, ObjectKey, Reader, Topic};
use crate::engine::report::{Ending, Finding, ObjectReport, Undecided, pack_of};
use crate::language::object::Object;
use crate::runtime::cluster::api::Discovery;

/// How many objects are evaluated between two chances for other tasks to run.
const BATCH: usize = 128;

/// One look at one object.
#[derive(Default)]
struct Look {
    /// In each version that detections look at.
    objects: Vec<Object>,
    results: ObjectReport,
    record: Record,
    /// Whether it lies outside the scope, where only a link can call for a look.
    is_outside: bool,
    /// Whether its kind could not be listed, so that nothing is known of it.
    is_hidden: bool,
}

impl<R: Reader + Send> Engine<R> {
    /// Evaluates every marked object.
    pub(super) async fn look(&mut self) {
        let Some(setup) = &self.setup else {
            return;
        };
        let (catalog, discovery) = (setup.catalog.clone(), Arc::clone(&setup.discovery));
        let mut ended = Vec::new();
        loop {
            let marked = self.ledger.take_marked(BATCH);
            if marked.is_empty() {
                break;
            }
            let now = SystemTime::now();
            let looks = self.evaluate(&marked, &catalog, &discovery, now).await;
            for (key, look) in marked.into_iter().zip(looks) {
                ended.extend(self.record(key, look, &catalog, now).await);
            }
            tokio::task::yield_now().await;
        }

        let relinked = self.links.relink(&self.memory);
        // A root from outside the scope may have been let go, and then named again.
        let standing: foldhash::HashSet<_> = relinked.findings.iter().map(Finding::id).collect();
        ended.retain(|(id, _)| !standing.contains(id.as_str()));
        for finding in relinked.findings {
            if let Some(update) = Update::observe(&self.memory, finding, SystemTime::now()) {
                self.send(update).await;
            }
        }
        ended.extend(
            relinked
                .unneeded
                .into_iter()
                .map(|id| (id, Ending::OutOfScope)),
        );
        for (id, ending) in ended {
            if let Some(update) = Update::end(&self.memory, id, ending) {
                self.send(update).await;
            }
        }
        if std::mem::take(&mut self.is_syncing) {
            self.send(Event::Synced.into()).await;
        }
    }

    async fn evaluate(
        &mut self,
        keys: &[Arc<ObjectKey>],
        catalog: &Catalog,
        discovery: &Discovery,
        now: SystemTime,
    ) -> Vec<Look> {
        let mut looks = Vec::new();
        for key in keys {
            looks.push(self.find(key, catalog, now).await);
        }
        let objects: Vec<_> = looks
            .iter()
            .flat_map(|it| it.objects.iter().cloned())
            .collect();
        let first_seen = |id: &str| self.memory.first_seen(id);
        let pass = Pass {
            now,
            first_seen: Some(&first_seen),
        };
        let facts = &mut self.sources.facts;
        let examined = catalog
            .evaluate_until_answered(&objects, facts, &self.reader, pass)
            .await;

        let (mut examined, mut end) = (examined.into_iter().peekable(), 0);
        for look in &mut looks {
            end += look.objects.len();
            while let Some((_, examined)) = examined.next_if(|(position, _)| *position < end) {
                look.record.topics.extend(examined.dependencies.topics);
                look.record.timed |= examined.dependencies.timed;
                look.results.merge(examined.results);
            }
            for finding in &mut look.results.findings {
                finding.rescope(|it| discovery.is_cluster_scoped(it));
                finding.leads.is_outside = look.is_outside;
            }
        }
        looks
    }

    /// Finds the object under `key`, if it is in the scope or a link names it.
    async fn find(&mut self, key: &ObjectKey, catalog: &Catalog, now: SystemTime) -> Look {
        let mut look = Look::default();
        if self.sources.is_in_scope(key) && !catalog.excludes(key.namespace.as_deref()) {
            match self.sources.subjects_at(key) {
                Some(objects) => look.objects = objects,
                None => {
                    look.is_hidden = true;
                    look.record.timed = true;
                    look.results
                        .undecided
                        .push(Undecided::wholly(key.identity()));
                }
            }
            return look;
        }

        look.is_outside = true;
        let Some((name, rule)) = self.links.naming(key) else {
            return look;
        };
        let Some(kind) = catalog.subject_kind(name) else {
            return look;
        };
        let lists = if self.sources.is_watched(&kind, name.namespace()) {
            &self.sources.facts
        } else {
            let lists = &mut self.sources.outside;
            catalog
                .list_named(std::iter::once(name), lists, &self.reader, now)
                .await;
            &*lists
        };
        match catalog.find_named(name, lists) {
            Answer::Found(object) => look.objects.extend(object),
            gap => {
                look.is_hidden = !catalog.excludes(name.namespace());
                look.results = catalog.unexamined(name, rule, &gap);
            }
        }
        look.record.timed = true;
        look.record.topics.push(Topic::of_kind(&kind));
        look
    }

    /// Keeps the results for one object, tells of its gaps, and gives the findings that have ended.
    async fn record(
        &mut self,
        key: Arc<ObjectKey>,
        mut look: Look,
        catalog: &Catalog,
        now: SystemTime,
    ) -> Vec<(String, Ending)> {
        let mut ended = Vec::new();
        let mut findings = std::mem::take(&mut look.results.findings);
        let changes = findings.iter().filter_map(Finding::next_change);
        let mut timers: Vec<_> = changes.map(|time| time.0).collect();
        let found: foldhash::HashSet<_> = findings.iter().map(|it| it.id.clone()).collect();
        for finding in self
            .links
            .findings(&key)
            .iter()
            .filter(|it| !found.contains(&it.id))
        {
            let mut finding = finding.clone();
            match self.absence(&key, &mut finding, &look, catalog, now) {
                Absence::Unknown => {
                    // A pack's status can change with no new catalog.
                    look.record.timed = true;
                    findings.push(finding);
                }
                Absence::KeptUntil(time) => {
                    timers.push(time.0);
                    findings.push(finding);
                }
                Absence::Ended(ending) => ended.push((finding.id, ending)),
            }
        }

        let before = self.ledger.remove(&key);
        let Look {
            results,
            mut record,
            ..
        } = look;
        for failure in results
            .errors
            .iter()
            .filter(|it| !before.failures.contains(it))
        {
            self.tell_failure(failure.clone()).await;
        }
        for skipped in results.skipped {
            self.tell_skipped(skipped).await;
        }
        record.failures = results.errors;
        record.due_at = timers.into_iter().min();
        record.has_findings = !findings.is_empty() || !results.undecided.is_empty();
        self.ledger.insert(Arc::clone(&key), record);

        let undecided = results.undecided;
        for root in self.links.put(
            &key,
            Held {
                findings,
                undecided,
            },
        ) {
            let is_seen = self.sources.is_in_scope(&root)
                && !catalog.excludes(root.namespace.as_deref())
                && self.sources.subjects_at(&root).is_some();
            if !is_seen {
                self.ledger.mark(root);
            }
        }
        ended
    }

    fn absence(
        &self,
        key: &ObjectKey,
        finding: &mut Finding,
        look: &Look,
        catalog: &Catalog,
        now: SystemTime,
    ) -> Absence {
        if look.is_hidden {
            return Absence::Unknown;
        }
        match catalog.absence(
            finding,
            look.objects.first(),
            &look.results,
            &self.memory,
            now,
        ) {
            Absence::Ended(Ending::RuleGone) if self.may_yet_load(pack_of(&finding.rule)) => {
                // The pack's actions are not in force meanwhile.
                for diagnosis in &mut finding.diagnoses {
                    diagnosis.withhold_plan("the pack cannot be loaded");
                }
                Absence::Unknown
            }
            Absence::Ended(Ending::ObjectGone) if look.is_outside && self.is_out_of_sight(key) => {
                Absence::Ended(Ending::OutOfScope)
            }
            absence => absence,
        }
    }

    /// Whether an object was not looked for, as against a kind that the cluster has dropped.
    fn is_out_of_sight(&self, key: &ObjectKey) -> bool {
        let namespace = &self.sources.namespace;
        namespace.is_some() && *namespace != key.namespace && self.links.naming(key).is_none()
    }

    /// Whether this pack could be one that the config asks for, and that merely cannot be loaded.
    /// Such an entry has no name until it loads. One that is not trusted has been revoked.
    fn may_yet_load(&self, pack: &str) -> bool {
        let snapshot = self.handle.snapshot();
        let is_loaded = snapshot
            .catalog()
            .packs()
            .iter()
            .any(|it| it.manifest().name() == pack);
        let missing = snapshot.packs().iter().filter(|it| it.active().is_none());
        !is_loaded
            && missing
                .filter_map(|it| it.error())
                .any(|it| it.kind() != ErrorKind::Untrusted)
    }
}
