//! What is left of some consecutive documents after their first evaluation.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use super::Scan;
use super::extent::{Extent, Seen};
use super::families::Families;
use super::input::{Collector, Opened};
use super::tally::Tallies;
use super::versions::Version;
use crate::Error;
use crate::engine::catalog::{Examined, Pass};
use crate::engine::query::Snapshot;
use crate::engine::report::{Builder, ObjectReport};
use crate::engine::scope::Budget;
use crate::language::object::Object;

/// Things that each stem from one object, with that object's place among the versions. A newer
/// version may yet come and undo them.
type ByObject<T> = Vec<(usize, T)>;

pub(super) struct Gathered<'s> {
    scan: &'s Scan<'s>,
    budget: &'s Budget,
    /// Whether the input may yet say what the time is, so that no rule can run.
    awaits_time: &'s AtomicBool,
    pub(super) versions: Vec<Version>,
    pub(super) tallies: Tallies,
    /// Whether an object is in the scan's namespace, or is that namespace.
    pub(super) has_namespace: bool,
    seen: Seen,
    families: Families<'s>,
    /// Runs of objects as queries would give them, by API version and kind. They are sorted out
    /// here, while they are still in the processor's cache.
    answers: Vec<((String, String), ByObject<Object>)>,
    other_namespaces: ByObject<Object>,
    postponed: ByObject<Object>,
    outcomes: ByObject<ObjectReport>,
    /// The whole of each object that must be evaluated again, and its first attempt.
    waiting: ByObject<(Object, Box<Examined>)>,
}

/// What is left of all documents, in the newest version of each object.
#[derive(Default)]
pub(super) struct Merged {
    pub(super) extent: Extent,
    pub(super) answers: Snapshot,
    pub(super) waiting: Vec<Object>,
    #[expect(
        clippy::vec_box,
        reason = "they are moved several times, and are large"
    )]
    pub(super) attempts: Vec<Box<Examined>>,
}

impl<'s> Gathered<'s> {
    pub(super) fn new(scan: &'s Scan<'s>, budget: &'s Budget, awaits_time: &'s AtomicBool) -> Self {
        Self {
            scan,
            budget,
            awaits_time,
            versions: Vec::new(),
            tallies: Tallies::default(),
            has_namespace: false,
            seen: Seen::default(),
            families: Families::default(),
            answers: Vec::new(),
            other_namespaces: Vec::new(),
            postponed: Vec::new(),
            outcomes: Vec::new(),
            waiting: Vec::new(),
        }
    }

    pub(super) fn evaluate_postponed(&mut self, now: SystemTime) {
        for (place, object) in std::mem::take(&mut self.postponed) {
            self.evaluate(place, &object, now);
        }
    }

    pub(super) fn merge_into(mut self, merged: &mut Merged, report: &mut Builder) {
        let versions = &self.versions;
        (self.seen.passed_over).extend(newest(self.other_namespaces, versions));
        merged.extent.add(self.seen);
        for ((api_version, kind), objects) in self.answers {
            let list = merged.answers.list(&api_version, &kind);
            list.extend(newest(objects, versions));
        }
        for outcome in newest(self.outcomes, versions) {
            report.add(outcome);
        }
        for (object, attempt) in newest(self.waiting, versions) {
            merged.waiting.push(object);
            merged.attempts.push(attempt);
        }
    }

    /// Runs the rules on `object`, unless it is out of scope or they must wait for the time.
    fn examine(&mut self, place: usize, object: &Object) {
        if let Some(wanted) = self.scan.namespace.as_deref() {
            let is_the_namespace = object.kind() == "Namespace" && object.name() == wanted;
            self.has_namespace |= is_the_namespace || object.namespace() == Some(wanted);
            if object.namespace().is_some_and(|own| own != wanted) {
                let catalog = self.scan.catalog;
                let mut rules = catalog.rules_for(object.api_version(), object.kind());
                if rules.next().is_some() {
                    self.other_namespaces.push((place, object.clone()));
                }
                return;
            }
        }
        if self.awaits_time.load(Ordering::Relaxed) {
            self.postponed.push((place, object.clone()));
        } else {
            self.evaluate(place, object, self.scan.now);
        }
    }

    fn evaluate(&mut self, place: usize, object: &Object, now: SystemTime) {
        let catalog = self.scan.catalog;
        let precedents = &mut self.families.of(object, catalog).precedents;
        match catalog.evaluate_first(object, Pass::at(now, self.budget), precedents) {
            None => {}
            Some(examined) if examined.is_final() => {
                self.outcomes.push((place, examined.results));
            }
            Some(examined) => self.waiting.push((place, (object.clone(), examined))),
        }
    }

    fn run_of(&mut self, api_version: &str, kind: &str) -> &mut ByObject<Object> {
        /// A file that mixes more kinds than this only makes more runs.
        const RECENT_RUNS: usize = 16;

        let mut recent = self.answers.iter().enumerate().rev().take(RECENT_RUNS);
        let known = recent.find(|(_, (it, _))| it.1 == kind && it.0 == api_version);
        let run = match known.map(|(at, _)| at) {
            Some(at) => self.answers.remove(at),
            None => ((api_version.to_owned(), kind.to_owned()), Vec::new()),
        };
        &mut self.answers.push_mut(run).1
    }
}

fn newest<T>(things: ByObject<T>, versions: &[Version]) -> impl Iterator<Item = T> {
    things.into_iter().filter_map(|(place, thing)| {
        let is_superseded = versions.get(place)?.is_superseded;
        (!is_superseded).then_some(thing)
    })
}

impl Collector for Gathered<'_> {
    fn object(&mut self, object: Object, json: &[u8]) {
        let (catalog, place) = (self.scan.catalog, self.versions.len());
        self.versions.push(Version::of(&object, json));
        self.tallies.current().object(&object);
        self.seen.object(&object);
        self.examine(place, &object);
        if let Some(narrowing) = &self.families.of(&object, catalog).narrowing {
            let answer = narrowing.apply(object);
            self.run_of(answer.api_version(), answer.kind())
                .push((place, answer));
        }
    }

    fn listed(&mut self, api_version: &str, kind: &str) {
        self.tallies.current().list();
        self.seen.list(api_version, kind);
        self.run_of(api_version, kind);
    }

    fn opened(&mut self, file: Opened) {
        self.tallies.open(file);
    }

    fn unreadable(&mut self, error: Error, is_damage: bool) {
        self.tallies.current().error(error, is_damage);
    }

    fn finish(&mut self) {
        self.families = Families::default();
        self.versions.shrink_to_fit();
    }
}
