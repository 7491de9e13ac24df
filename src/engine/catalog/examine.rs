//! Runs the rules, and answers the queries that they stop for.

use std::sync::LazyLock;
use std::time::SystemTime;

use foldhash::HashSet;
use rayon::prelude::*;
use tracing::Instrument;

use super::{Catalog, Precedents};
use crate::engine::query::{Facts, Reader, identity_of};
use crate::engine::report::{Builder, Failure, Finding, ObjectReport, Report, Undecided, pack_of};
use crate::engine::rule::{FirstSeen, Rule, Subject};
use crate::engine::scope::{Budget, Dependencies, Draw, Surroundings, Tally};
use crate::language::object::{Object, is_worth_sharing};

/// The most times that a pass stops to answer queries, which bounds how long a chain of them is.
pub(super) const MAX_ROUNDS: usize = 32;

pub(super) const TOO_MANY_ROUNDS: &str = "the rules chain more than 32 queries";
pub(super) const TOO_FEW_FIELDS: &str =
    "the object was built for a catalog that reads fewer fields";

/// What all the evaluations of one pass share.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'p> {
    pub(crate) now: SystemTime,
    pub(crate) budget: &'p Budget,
    /// A watcher's memory. With it, the dependencies also have their topics.
    pub(crate) first_seen: Option<FirstSeen<'p>>,
}

impl<'p> Pass<'p> {
    pub(crate) fn at(now: SystemTime, budget: &'p Budget) -> Self {
        Self {
            now,
            budget,
            first_seen: None,
        }
    }

    fn surroundings(self, facts: Option<&Facts>) -> Surroundings<'_> {
        match self.first_seen {
            Some(_) => Surroundings::new(facts, self.now).recording_topics(),
            None => Surroundings::new(facts, self.now),
        }
    }
}

/// What the rules say of one object, and what they looked at.
#[derive(Debug, Default)]
pub(crate) struct Examined {
    pub(crate) results: ObjectReport,
    pub(crate) dependencies: Dependencies,
    progress: Progress,
}

impl Examined {
    /// Whether the object will not have to be evaluated again.
    pub(crate) fn is_final(&self) -> bool {
        self.dependencies.needs.is_empty() && !self.results.depends_on_other_packs
    }

    /// What its packs drew from their reserves.
    pub(crate) fn draws(&self) -> &[Draw] {
        &self.progress.draws
    }

    /// `None` if there is nothing to say or to wait for. With needs, there are no results.
    #[inline]
    fn if_worth_keeping(mut self, pass: Pass<'_>) -> Option<Box<Self>> {
        let Dependencies {
            needs,
            topics,
            timed,
        } = &self.dependencies;
        let is_watched = pass.first_seen.is_some() && (*timed || !topics.is_empty());
        if !needs.is_empty() {
            self.results = ObjectReport::default();
        } else if self.results.is_empty() && !is_watched {
            return None;
        }
        Some(Box::new(self))
    }
}

/// What one evaluation of an object hands on to the next.
#[derive(Debug, Default)]
struct Progress {
    silent: Silent,
    draws: Vec<Draw>,
}

/// An evaluation of the object at some position, which may have stopped for queries.
type Attempt<'o> = (usize, &'o Object, Box<Examined>);

/// Which of an object's first 64 rules had nothing to say and needed nothing. More answers cannot
/// change that, so they are not run again.
#[derive(Clone, Copy, Debug, Default)]
struct Silent(u64);

impl Silent {
    fn insert(&mut self, rule: usize) {
        self.0 |= Self::bit(rule);
    }

    fn contains(self, rule: usize) -> bool {
        self.0 & Self::bit(rule) != 0
    }

    fn bit(rule: usize) -> u64 {
        if rule < 64 { 1 << rule } else { 0 }
    }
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
        let mut report = self.report(now);
        report.count(1);
        let budget = Budget::default();
        let pass = Pass::at(now, &budget);
        let mut examined =
            self.run_rules(object, pass.surroundings(None), pass, &Progress::default());
        if budget.cut_off_count() > 0 {
            examined = self.run_rules(object, pass.surroundings(None), pass, &examined.progress);
        }
        let named = examined.results.findings.iter().flat_map(Finding::named);
        let others = named
            .map(|(it, _)| it.identity())
            .filter(|it| *it != identity_of(object));
        report.undecided.extend(others.map(Undecided::wholly));
        report.add(examined.results);
        self.finish(report, &budget)
    }

    /// Runs all rules on `objects`, with their diagnoses and plans. `reader` answers the queries,
    /// each one once.
    ///
    /// Between reads this computes without yielding, on the current rayon pool where there are
    /// many objects.
    ///
    /// ```
    /// # use celpack::{config::Config, query::Snapshot};
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), celpack::Error> {
    /// let catalog = Config::builtin().load().await?;
    /// let service = catalog.projection().object_from_slice(br#"{
    ///     "apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "namespace": "shop",
    ///     "creationTimestamp": "2026-01-01T00:00:00Z"}, "spec": {"selector": {"app": "web"}}
    /// }"#)?;
    ///
    /// // A cluster with nothing else in it.
    /// let cluster = Snapshot::default().complete();
    /// let report = catalog.examine(&[service], &cluster, std::time::SystemTime::now()).await;
    /// assert_eq!(report.findings()[0].diagnoses()[0].cause(), "NoMatchingPods");
    /// # Ok(())
    /// # }
    /// ```
    pub async fn examine(
        &self,
        objects: &[Object],
        reader: &impl Reader,
        now: SystemTime,
    ) -> Report {
        let (mut report, mut facts, budget) =
            (self.report(now), Facts::default(), Budget::default());
        let pass = Pass::at(now, &budget);
        for (_, examined) in self
            .evaluate_until_answered(objects, &mut facts, reader, pass)
            .await
        {
            report.add(examined.results);
        }
        self.follow_links_beyond(objects, &mut report, &mut facts, reader, pass)
            .await;
        report.count(objects.len());
        self.finish(report, &budget)
    }

    /// An empty report that already names the diagnoses which cannot run.
    pub(crate) fn report(&self, now: SystemTime) -> Builder {
        let mut report = Builder::at(now);
        self.linked
            .unlinked
            .iter()
            .for_each(|skipped| report.skip(skipped.clone()));
        report
    }

    /// Evaluates each object until it needs nothing more, adding to `facts` what `reader` answers.
    ///
    /// Gives the positions of the objects that there is anything to say of, in order.
    pub(crate) async fn evaluate_until_answered(
        &self,
        objects: &[Object],
        facts: &mut Facts,
        reader: &impl Reader,
        pass: Pass<'_>,
    ) -> Vec<(usize, Examined)> {
        let span = tracing::debug_span!("examine", objects = objects.len());
        let scouting = self.scout(objects, facts, reader, pass);
        scouting.instrument(span.clone()).await;
        let fresh = |(position, object)| (position, object, Progress::default());
        let objects: Vec<_> = objects.iter().enumerate().map(fresh).collect();
        let attempts = span.in_scope(|| self.evaluate_each(&objects, facts, pass));
        self.answer_and_reevaluate(attempts, facts, reader, pass)
            .instrument(span)
            .await
            .collect()
    }

    /// The same, given the first evaluation of each object.
    pub(crate) async fn answer_and_reevaluate(
        &self,
        mut attempts: Vec<Attempt<'_>>,
        facts: &mut Facts,
        reader: &impl Reader,
        pass: Pass<'_>,
    ) -> impl Iterator<Item = (usize, Examined)> {
        let mut settled = Vec::with_capacity(attempts.len());
        let mut cut_off = 0;
        for round in 1..=MAX_ROUNDS {
            let (mut needs, mut waiting) = (HashSet::default(), Vec::new());
            for (position, object, examined) in std::mem::take(&mut attempts) {
                if examined.dependencies.needs.is_empty() {
                    settled.push((position, object, examined));
                } else {
                    waiting.push((position, object, examined.progress));
                    needs.extend(examined.dependencies.needs);
                }
            }
            // A rule may have given way to a pack that has since been cut off.
            if std::mem::replace(&mut cut_off, pass.budget.cut_off_count()) != cut_off {
                let stale = settled.extract_if(.., |(.., it)| it.results.depends_on_other_packs);
                waiting.extend(stale.map(|(position, object, it)| (position, object, it.progress)));
            }
            if waiting.is_empty() {
                break;
            }
            let projection = &self.linked.reads.of_answers;
            let needs = needs.into_iter().collect();
            facts.fetch(needs, reader, projection, pass.now).await;
            if round < MAX_ROUNDS {
                attempts = self.evaluate_each(&waiting, facts, pass);
            } else {
                let last = |(position, object, _)| {
                    (position, object, self.evaluate_finally(object, facts, pass))
                };
                settled.extend(waiting.into_iter().map(last));
            }
        }
        settled.sort_unstable_by_key(|(position, ..)| *position);
        settled
            .into_iter()
            .map(|(position, _, examined)| (position, *examined))
    }

    fn evaluate_each<'o>(
        &self,
        objects: &[(usize, &'o Object, Progress)],
        facts: &Facts,
        pass: Pass<'_>,
    ) -> Vec<Attempt<'o>> {
        let attempt = |&(position, object, ref progress): &(usize, &'o Object, Progress)| {
            let examined = self.evaluate_again(object, facts, pass, progress)?;
            Some((position, object, examined))
        };
        if is_worth_sharing(objects.len()) {
            objects.par_iter().filter_map(attempt).collect()
        } else {
            objects.iter().filter_map(attempt).collect()
        }
    }

    /// Runs the rules once, and gives `None` if there is nothing to say or to wait for. If it has
    /// needs, there are no results.
    pub(crate) fn evaluate_once(
        &self,
        object: &Object,
        facts: &Facts,
        pass: Pass<'_>,
    ) -> Option<Box<Examined>> {
        self.evaluate_again(object, facts, pass, &Progress::default())
    }

    /// The same before any query has an answer, for an object that will have [scouts](Self::scout)
    /// to learn what it needs. `precedents` are those of its template.
    pub(crate) fn evaluate_first<'c>(
        &'c self,
        object: &Object,
        pass: Pass<'_>,
        precedents: &mut Precedents<'c>,
    ) -> Option<Box<Examined>> {
        static NO_FACTS: LazyLock<Facts> = LazyLock::new(Facts::default);

        let is_ordinary = pass.budget.cut_off_count() == 0
            && self.explained.is_none()
            && !self.excludes(object.namespace())
            && self.linked.source.question.sight(object).is_none();
        if is_ordinary && precedents.clear(object) {
            return None;
        }
        let surroundings = pass.surroundings(Some(&NO_FACTS)).until_answered();
        let (surroundings, fresh) = (surroundings.putting_off_findings(), &Progress::default());
        let run =
            |rule, subject: Subject<'_>, results: &mut _| precedents.run(rule, subject, results);
        let examined = self.run_rules_by(run, object, surroundings, pass, fresh);
        let has_drawn = !examined.draws().is_empty();
        let examined = examined.if_worth_keeping(pass);
        if is_ordinary && examined.is_none() && !has_drawn {
            let rules = self.rules_for(object.api_version(), object.kind());
            precedents.settle(object, rules.count());
        }
        examined
    }

    fn evaluate_again(
        &self,
        object: &Object,
        facts: &Facts,
        pass: Pass<'_>,
        progress: &Progress,
    ) -> Option<Box<Examined>> {
        let surroundings = pass.surroundings(Some(facts)).until_answered();
        let examined = self.run_rules(object, surroundings, pass, progress);
        examined.if_worth_keeping(pass)
    }

    /// Runs the rules for the last time, whatever they still need.
    fn evaluate_finally(&self, object: &Object, facts: &Facts, pass: Pass<'_>) -> Box<Examined> {
        let mut examined = self.evaluate_as_known(object, facts, pass);
        if !examined.dependencies.needs.is_empty() {
            let errors = &mut examined.results.errors;
            errors.push(failure(object, TOO_MANY_ROUNDS));
        }
        Box::new(examined)
    }

    /// Runs the rules, and gives what they can say without the answers that they still need.
    pub(crate) fn evaluate_as_known(
        &self,
        object: &Object,
        facts: &Facts,
        pass: Pass<'_>,
    ) -> Examined {
        self.run_rules(
            object,
            pass.surroundings(Some(facts)),
            pass,
            &Progress::default(),
        )
    }

    /// Runs the rules that have not been silent. If they have needs, the results are incomplete.
    fn run_rules(
        &self,
        object: &Object,
        surroundings: Surroundings<'_>,
        pass: Pass<'_>,
        progress: &Progress,
    ) -> Examined {
        let run = |(_, rule): (_, &Rule), subject: Subject<'_>, results: &mut _| {
            rule.run(subject, results)
        };
        self.run_rules_by(run, object, surroundings, pass, progress)
    }

    /// The same, where `run` stands for [`Rule::run`], and also gets the rule's position.
    fn run_rules_by<'c>(
        &'c self,
        mut run: impl FnMut((usize, &'c Rule), Subject<'_>, &mut ObjectReport),
        object: &Object,
        surroundings: Surroundings<'_>,
        pass: Pass<'_>,
        progress: &Progress,
    ) -> Examined {
        let source = &self.linked.source;
        let mut results = ObjectReport {
            sighting: source.question.sight(object),
            ..ObjectReport::default()
        };
        let (api_version, kind) = (object.api_version(), object.kind());
        let mut rules = self.rules_for(api_version, kind).enumerate().peekable();
        let is_excluded = self.excludes(object.namespace());
        if rules.peek().is_none() || is_excluded {
            results
                .skipped
                .extend(is_excluded.then(|| self.exclusion()));
            return Examined {
                results,
                ..Examined::default()
            };
        }
        if !self.projection().admits(object) {
            results.errors.push(failure(object, TOO_FEW_FIELDS));
            results
                .undecided
                .push(Undecided::wholly(identity_of(object)));
            return Examined {
                results,
                ..Examined::default()
            };
        }

        let (tally, mut silent) = (Tally::new(pass.budget, &progress.draws), progress.silent);
        let subject = Subject {
            tally: &tally,
            is_profiled: self.is_profiled,
            object,
            is_secret: kind == "Secret" && object.group().is_empty(),
            surroundings: &surroundings,
            first_seen: pass.first_seen,
            skips_waiting: self.skips_waiting,
            controllers: &self.linked.reads.controllers,
        };
        let mut run = |(index, rule): (usize, &'c Rule), results: &mut ObjectReport| {
            if !silent.contains(index) {
                let before = subject.said(results);
                run((index, rule), subject, results);
                // A watcher must also learn what the silent rules looked at.
                if subject.said(results) == before && pass.first_seen.is_none() {
                    silent.insert(index);
                }
            }
        };
        let is_fallback = |(_, rule): &(usize, &Rule)| rule.detection.fallback;
        for rule in rules.clone().filter(|it| !is_fallback(it)) {
            run(rule, &mut results);
        }
        // A fallback yields to any other finding, that of an earlier fallback too.
        for (index, fallback) in rules.filter(is_fallback) {
            let finders = results
                .findings
                .iter()
                .map(|it| (pack_of(&it.rule), it.leads.is_builtin));
            let mut others = finders.chain(self.covering(object, pass.budget)).peekable();
            if others.peek().is_none() {
                drop(others);
                run((index, fallback), &mut results);
                continue;
            }
            let own = pack_of(&fallback.detection.id);
            let is_displaced_by_outsiders =
                others.all(|(pack, is_builtin)| pack != own && !is_builtin);
            drop(others);
            fallback.give_way(subject, is_displaced_by_outsiders, &mut results);
        }
        for finding in &mut results.findings {
            source.silences.apply(finding, object, pass.now);
        }
        if let Some(id) = &self.explained {
            // Explaining runs a rule again for each item, which is not the pack's doing.
            let apart = Budget::default();
            let tally = &Tally::new(&apart, &[]);
            let subject = Subject { tally, ..subject };
            let rules = self
                .rules_for(api_version, kind)
                .filter(|it| !pass.budget.is_cut_off(it.permissions.position));
            results.explanations = rules
                .flat_map(|rule| rule.explain(id, subject, &results.findings))
                .collect();
        }
        Examined {
            results,
            dependencies: surroundings.finish(),
            progress: Progress {
                silent,
                draws: tally.finish(),
            },
        }
    }
}

fn failure(object: &Object, why: &str) -> Failure {
    Failure {
        object: Some(object.into()),
        ..Failure::new(why.to_owned())
    }
}
