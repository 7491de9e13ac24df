//! What is left of some consecutive documents after their first evaluation.

use super::Scan;
use super::extent::Seen;
use super::input::Collector;
use crate::Error;
use crate::engine::catalog::{Examined, Pass};
use crate::engine::query::Facts;
use crate::engine::report::{Failure, ObjectReport};
use crate::engine::rule::MAX_MESSAGE_BYTES;
use crate::engine::scope::Budget;
use crate::language::object::Object;

pub(super) struct Gathered<'s> {
    scan: &'s Scan<'s>,
    facts: &'s Facts,
    budget: &'s Budget,
    pub(super) objects: usize,
    pub(super) seen: Seen,
    pub(super) outcomes: Vec<ObjectReport>,
    /// Runs of objects as queries would give them, by API version and kind. They are sorted out
    /// here, while they are still in the processor's cache.
    pub(super) answers: Vec<((String, String), Vec<Object>)>,
    /// The whole of each object that must be evaluated again, and its first attempt.
    pub(super) waiting: Vec<Object>,
    #[expect(
        clippy::vec_box,
        reason = "they are moved several times, and are large"
    )]
    pub(super) attempts: Vec<Box<Examined>>,
}

impl<'s> Gathered<'s> {
    pub(super) fn new(scan: &'s Scan<'s>, facts: &'s Facts, budget: &'s Budget) -> Self {
        Self {
            scan,
            facts,
            budget,
            objects: 0,
            seen: Seen::default(),
            outcomes: Vec::new(),
            answers: Vec::new(),
            waiting: Vec::new(),
            attempts: Vec::new(),
        }
    }

    fn answer(&mut self, api_version: &str, kind: &str, object: Option<Object>) {
        /// A file that mixes more kinds than this only makes more runs.
        const RECENT_RUNS: usize = 16;

        let mut recent = self.answers.iter_mut().rev().take(RECENT_RUNS);
        match recent.find(|(it, _)| it.1 == kind && it.0 == api_version) {
            Some((_, run)) => run.extend(object),
            None => {
                let name = (api_version.to_owned(), kind.to_owned());
                self.answers.push((name, Vec::from_iter(object)));
            }
        }
    }
}

impl Collector for Gathered<'_> {
    fn object(&mut self, object: Object) {
        let Scan {
            catalog,
            now,
            namespace,
            ..
        } = self.scan;
        self.objects += 1;
        self.seen.object(&object);
        if let answer @ Some(_) = catalog.as_answer(&object) {
            self.answer(object.api_version(), object.kind(), answer);
        }

        let mut namespaces = namespace.iter().zip(object.namespace());
        if namespaces.any(|(wanted, own)| wanted != own) {
            if catalog
                .rules_for(object.api_version(), object.kind())
                .next()
                .is_some()
            {
                self.seen.passed_over.push(object);
            }
            return;
        }
        match catalog.evaluate_once(&object, self.facts, Pass::at(*now, self.budget)) {
            None => {}
            Some(examined) if examined.is_final() => self.outcomes.push(examined.results),
            Some(examined) => {
                self.waiting.push(object);
                self.attempts.push(examined);
            }
        }
    }

    fn listed(&mut self, api_version: &str, kind: &str) {
        self.seen.list(api_version, kind);
        self.answer(api_version, kind, None);
    }

    fn unreadable(&mut self, error: Error) {
        let redactor = self.scan.catalog.redactor();
        let message = redactor.redact_within(&error.to_string(), MAX_MESSAGE_BYTES);
        self.outcomes.push(ObjectReport {
            errors: vec![Failure::new(message)],
            ..ObjectReport::default()
        });
    }
}
