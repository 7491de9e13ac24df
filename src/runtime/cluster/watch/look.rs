//! Evaluates the objects that have been marked, and keeps what the rules say of them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use super::engine::Engine;
use super::ledger::Record;
use super::links::Held;
use crate::ErrorKind;
use crate::engine::catalog::{Absence, Catalog, Pass};
use crate::engine::query::{Answer, Need, ObjectKey, Reader, Topic};
use crate::engine::report::{Ending, Finding, ObjectReport, Undecided, pack_of};
use crate::language::object::Object;
use crate::runtime::cluster::api::Discovery;

/// How long objects are evaluated before the engine looks for news again.
const SLICE: Duration = Duration::from_millis(50);

/// How long an object's results are held back for a query, so that a quick answer makes one event
/// and not two.
const PATIENCE_FOR_ANSWERS: Duration = Duration::from_millis(500);

/// One look at one object.
#[derive(Default)]
struct Look {
    /// In each version that detections look at.
    objects: Vec<Object>,
    results: ObjectReport,
    record: Record,
    /// Whether it lies outside the scope, where only a link can call for a look.
    is_outside: bool,
    /// Whether its kind has not been listed, so that nothing is known of it.
    is_hidden: bool,
    /// Whether something has been asked for on its behalf.
    is_waiting: bool,
}

impl Look {
    fn hide(&mut self, key: &ObjectKey) {
        self.is_hidden = true;
        self.record.timed = true;
        self.results
            .undecided
            .push(Undecided::wholly(key.identity()));
    }
}

impl<R: Reader + Send + 'static> Engine<R> {
    /// Evaluates marked objects for one slice of time, and tells the news if it is time to.
    pub(super) async fn look(&mut self) {
        let Some(setup) = &self.setup else {
            return;
        };
        let (catalog, discovery) = (setup.catalog.clone(), Arc::clone(&setup.discovery));
        let begun = Instant::now();
        while let Some(key) = self.ledger.take_marked() {
            let cut_off = self.budget.cut_off_count();
            self.look_at(key, &catalog, &discovery).await;
            if self.budget.cut_off_count() > cut_off {
                self.tell_cut_off(&catalog).await;
            }
            if begun.elapsed() >= SLICE {
                break;
            }
        }
        for key in self.fetches.refuse_surplus(&mut self.sources.facts) {
            self.ledger.mark(key);
        }
        self.tell_news(&catalog).await;
    }

    async fn look_at(&mut self, key: Arc<ObjectKey>, catalog: &Catalog, discovery: &Discovery) {
        let now = SystemTime::now();
        let mut before = self.ledger.remove(&key);
        self.budget.refund(&before.draws);
        let mut look = self.find(&key, catalog);
        self.evaluate(&key, &mut look, catalog, now);
        for finding in &mut look.results.findings {
            finding.rescope(|it| discovery.is_cluster_scoped(it));
            finding.leads.is_outside = look.is_outside;
        }

        self.unsettled.remove(&key);
        if look.is_waiting {
            let since = before.waiting_since.unwrap_or(now);
            look.record.waiting_since = Some(since);
            let is_patient = now < since + PATIENCE_FOR_ANSWERS;
            if is_patient || look.is_hidden || !look.results.waiting.is_empty() {
                self.unsettled.insert(Arc::clone(&key));
            }
            if is_patient {
                before.waiting_since = Some(since);
                before.due_at = Some(since + PATIENCE_FOR_ANSWERS);
                before.draws = look.record.draws;
                before.topics = look.record.topics;
                return self.ledger.insert(key, before);
            }
        }
        self.record(key, look, &before, catalog, now).await;
    }

    /// Finds the object under `key`, if it is in the scope or a link names it.
    fn find(&mut self, key: &Arc<ObjectKey>, catalog: &Catalog) -> Look {
        let mut look = Look::default();
        if self.sources.is_in_scope(key) && !catalog.excludes(key.namespace.as_deref()) {
            match self.sources.subjects_at(key) {
                Some(objects) => look.objects = objects,
                None => look.hide(key),
            }
            return look;
        }

        look.is_outside = true;
        if catalog.excludes(key.namespace.as_deref()) {
            look.results.skipped.push(catalog.exclusion());
        }
        let Some((name, rule)) = self.links.naming(key) else {
            return look;
        };
        let Some(kind) = catalog.subject_kind(name) else {
            return look;
        };
        look.record.timed = true;
        look.record.topics.push(Topic::of_kind(&kind));
        let lists = if self.sources.is_watched(&kind, name.namespace()) {
            &mut self.sources.facts
        } else {
            &mut self.sources.outside
        };
        if let Some(need) = catalog.need_for(name, lists) {
            self.outside_fetches
                .start(need, key, lists, catalog.projection());
            look.is_waiting = true;
            // What was last known stands until the list comes.
            if self.links.findings(key).is_empty() {
                look.hide(key);
            }
            look.is_hidden = true;
            return look;
        }
        match catalog.find_named(name, lists) {
            Answer::Found(object) => look.objects.extend(object),
            gap => {
                look.is_hidden = !catalog.excludes(name.namespace());
                look.results = catalog.unexamined(name, rule, &gap);
            }
        }
        look
    }

    /// Runs the rules with the answers that are there, and asks for those that are not.
    fn evaluate(
        &mut self,
        key: &Arc<ObjectKey>,
        look: &mut Look,
        catalog: &Catalog,
        now: SystemTime,
    ) {
        let first_seen = |id: &str| self.memory.first_seen(id);
        let pass = Pass {
            first_seen: Some(&first_seen),
            ..Pass::at(now, &self.budget)
        };
        let facts = &mut self.sources.facts;
        for object in &look.objects {
            let examined = catalog.evaluate_as_known(object, facts, pass);
            look.record.draws.extend(examined.draws());
            look.record.topics.extend(examined.dependencies.topics);
            look.record.timed |= examined.dependencies.timed;
            look.results.merge(examined.results);
            for need in BTreeSet::from_iter(examined.dependencies.needs) {
                look.is_waiting = true;
                if !matches!(&need, Need::Objects(kind, _) if facts.watched.awaits(kind)) {
                    self.fetches
                        .start(need, key, facts, catalog.projection_of_answers());
                }
            }
        }
        if self.budget.cut_off_count() > 0 {
            for pack in catalog.cut_off(&self.budget) {
                look.results.forget_pack(pack.manifest().name());
            }
        }
    }

    /// Keeps the results for one object, and tells of its gaps.
    async fn record(
        &mut self,
        key: Arc<ObjectKey>,
        mut look: Look,
        before: &Record,
        catalog: &Catalog,
        now: SystemTime,
    ) {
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
                Absence::Ended(ending) => self.ended.push((finding.id, ending)),
            }
        }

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

        let held = Held {
            findings,
            undecided: results.undecided,
        };
        for root in self.links.put(&key, held) {
            let is_seen = self.sources.is_in_scope(&root)
                && !catalog.excludes(root.namespace.as_deref())
                && self.sources.subjects_at(&root).is_some();
            if !is_seen {
                self.ledger.mark(root);
            }
        }
    }

    fn absence(
        &self,
        key: &ObjectKey,
        finding: &mut Finding,
        look: &Look,
        catalog: &Catalog,
        now: SystemTime,
    ) -> Absence {
        let pass = Pass::at(now, &self.budget);
        match catalog.absence(
            finding,
            look.objects.first(),
            &look.results,
            &self.memory,
            pass,
        ) {
            Absence::Ended(Ending::RuleGone) if self.may_yet_load(pack_of(&finding.rule)) => {
                // The pack's actions are not in force meanwhile.
                finding.withhold_plans("the pack cannot be loaded");
                Absence::Unknown
            }
            Absence::Ended(Ending::ObjectGone) if look.is_hidden => Absence::Unknown,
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
        let missing = snapshot.packs().iter().filter(|it| !it.is_active());
        !is_loaded
            && missing
                .filter_map(|it| it.error())
                .any(|it| it.kind() != ErrorKind::Untrusted)
    }
}
