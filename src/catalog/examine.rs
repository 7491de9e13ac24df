//! Runs the rules, and answers the queries that they stop for.

use std::collections::BTreeSet;
use std::time::SystemTime;

use rayon::prelude::*;
use tracing::Instrument;

use super::Catalog;
use crate::object::Object;
use crate::query::{Facts, Reader, Trail, World};
use crate::report::{Builder, Failure, Outcome, Report};
use crate::rule::{FirstSeen, Subject};

/// The most times that a pass stops to answer queries, which bounds how long a chain of them is.
pub(super) const MAX_ROUNDS: usize = 32;

pub(super) const TOO_MANY_ROUNDS: &str = "the rules chain more than 32 queries";
pub(super) const TOO_FEW_FIELDS: &str =
    "the object was built for a catalog that reads fewer fields";

/// Fewer objects than this are not worth handing to other threads.
const PARALLEL_OBJECTS: usize = 256;

/// What all the evaluations of one pass share.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'p> {
    pub(crate) now: SystemTime,
    /// A watcher's memory. With it, the trails also have their topics.
    pub(crate) first_seen: Option<FirstSeen<'p>>,
}

impl Pass<'_> {
    pub(crate) fn at(now: SystemTime) -> Self {
        Self {
            now,
            first_seen: None,
        }
    }
}

/// What the rules say of one object, and what they looked at.
#[derive(Debug, Default)]
pub(crate) struct Examined {
    pub(crate) outcome: Outcome,
    pub(crate) trail: Trail,
}

impl Catalog {
    /// Runs the rules on one object, with no I/O. Those that need a query are listed as skipped.
    ///
    /// ```
    /// # use celpack::config::Config;
    /// let catalog = Config::builtin().load_blocking()?;
    /// let pod = catalog.projection().object_from_slice(br#"{
    ///     "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web-1"},
    ///     "status": {"phase": "Failed", "reason": "Evicted"}
    /// }"#)?;
    /// let report = catalog.detect(&pod, std::time::SystemTime::now());
    /// assert_eq!(report.findings()[0].reason(), "Evicted");
    /// # Ok::<(), celpack::Error>(())
    /// ```
    pub fn detect(&self, object: &Object, now: SystemTime) -> Report {
        let mut report = self.report();
        report.count(1);
        report.add(self.evaluate(object, None, Pass::at(now)).outcome);
        report.finish()
    }

    /// Runs all rules on `objects`, with their diagnoses and plans. `reader` answers the queries,
    /// each one once.
    ///
    /// Between reads this computes without yielding, on the current rayon pool where there are
    /// many objects.
    pub async fn examine(
        &self,
        objects: &[Object],
        reader: &impl Reader,
        now: SystemTime,
    ) -> Report {
        let mut report = self.report();
        report.count(objects.len());
        let examined = self
            .settle(objects, &mut Facts::default(), reader, Pass::at(now))
            .await;
        examined
            .into_iter()
            .for_each(|(_, examined)| report.add(examined.outcome));
        report.finish()
    }

    /// An empty report that already names the diagnoses which cannot run.
    pub(crate) fn report(&self) -> Builder {
        let mut report = Builder::default();
        self.linked
            .unlinked
            .iter()
            .for_each(|skipped| report.skip(skipped.clone()));
        report
    }

    /// Evaluates each object until it needs nothing more, adding to `facts` what `reader` answers.
    ///
    /// Gives the positions of the objects that there is anything to say of, in order.
    pub(crate) async fn settle(
        &self,
        objects: &[Object],
        facts: &mut Facts,
        reader: &impl Reader,
        pass: Pass<'_>,
    ) -> Vec<(usize, Examined)> {
        let span = tracing::debug_span!("examine", objects = objects.len());
        let mut settled = Vec::new();
        let mut waiting: Vec<_> = objects.iter().enumerate().collect();
        for _ in 0..MAX_ROUNDS {
            let mut needs = BTreeSet::new();
            let round = span.in_scope(|| self.round(&std::mem::take(&mut waiting), facts, pass));
            for (position, object, examined) in round {
                if examined.trail.needs.is_empty() {
                    settled.push((position, *examined));
                } else {
                    needs.extend(examined.trail.needs);
                    waiting.push((position, object));
                }
            }
            if waiting.is_empty() {
                break;
            }
            facts
                .fetch(needs, reader, self.projection(), pass.now)
                .instrument(span.clone())
                .await;
        }

        for (position, object) in waiting {
            let mut examined = self.evaluate(object, Some(facts), pass);
            if !examined.trail.needs.is_empty() {
                examined
                    .outcome
                    .errors
                    .push(failure(object, TOO_MANY_ROUNDS));
            }
            settled.push((position, examined));
        }
        settled.sort_by_key(|(position, _)| *position);
        settled
    }

    fn round<'o>(
        &self,
        objects: &[(usize, &'o Object)],
        facts: &Facts,
        pass: Pass<'_>,
    ) -> Vec<(usize, &'o Object, Box<Examined>)> {
        let evaluate = |&(position, object): &(usize, &'o Object)| {
            let mut examined = self.evaluate(object, Some(facts), pass);
            let Trail {
                needs,
                topics,
                timed,
            } = &examined.trail;
            let is_watched = pass.first_seen.is_some() && (*timed || !topics.is_empty());
            if !needs.is_empty() {
                examined.outcome = Outcome::default();
            } else if examined.outcome.is_empty() && !is_watched {
                return None;
            }
            Some((position, object, Box::new(examined)))
        };
        match objects.len() < PARALLEL_OBJECTS {
            true => objects.iter().filter_map(evaluate).collect(),
            false => objects.par_iter().filter_map(evaluate).collect(),
        }
    }

    /// Runs the rules once. If the trail has needs, the outcome is incomplete.
    pub(crate) fn evaluate(
        &self,
        object: &Object,
        facts: Option<&Facts>,
        pass: Pass<'_>,
    ) -> Examined {
        let mut outcome = Outcome::default();
        let (api_version, kind) = (object.api_version(), object.kind());
        let mut rules = self.rules_for(api_version, kind).peekable();
        if rules.peek().is_none() || self.is_excluded(object) {
            return Examined::default();
        }
        if !self.projection().admits(object) {
            outcome.errors.push(failure(object, TOO_FEW_FIELDS));
            return Examined {
                outcome,
                ..Examined::default()
            };
        }

        let world = match pass.first_seen {
            Some(_) => World::new(facts, pass.now).recording_topics(),
            None => World::new(facts, pass.now),
        };
        let subject = Subject {
            object,
            is_secret: kind == "Secret" && object.group().is_empty(),
            world: &world,
            first_seen: pass.first_seen,
            controllers: &self.linked.reads.controllers,
        };
        let mut fallbacks = Vec::new();
        for rule in rules {
            match rule.detection.fallback {
                true => fallbacks.push(rule),
                false => rule.run(subject, &mut outcome),
            }
        }
        if outcome.findings.is_empty() {
            fallbacks
                .into_iter()
                .for_each(|rule| rule.run(subject, &mut outcome));
        }
        if let Some(id) = &self.explained {
            let rules = self.rules_for(api_version, kind);
            outcome.explanations = rules
                .flat_map(|rule| rule.explain(id, subject, &outcome.findings))
                .collect();
        }
        Examined {
            outcome,
            trail: world.finish(),
        }
    }

    fn is_excluded(&self, object: &Object) -> bool {
        let excluded = self.excluded_namespaces();
        !excluded.is_empty()
            && object
                .namespace()
                .is_some_and(|name| excluded.contains(name))
    }
}

fn failure(object: &Object, why: &str) -> Failure {
    Failure {
        object: Some(object.into()),
        ..Failure::new(why.to_owned())
    }
}
