//! Carries findings over from one look to the next.

use std::time::SystemTime;

use foldhash::{HashMap, HashSet};

use super::{Catalog, Pass};
use crate::base::time::Moment;
use crate::engine::query::{Facts, Reader, identity_of};
use crate::engine::report::{Ending, Finding, Memory, ObjectReport, Report};
use crate::engine::scope::Budget;
use crate::language::object::Object;

/// What becomes of a finding that the rules no longer give.
pub(crate) enum Absence {
    /// Its rule could not be evaluated, and so has not said that it is over.
    Unknown,
    /// `keepFiringFor` holds it open until then.
    KeptUntil(Moment),
    Ended(Ending),
}

impl Catalog {
    /// Like [`examine`](Self::examine), but with a memory of the last call, which it updates.
    ///
    /// That lets a `for` with no `since` run out, and `keepFiringFor` work. The memory forgets what
    /// is not among `objects`, so keep one for each set of objects that you examine.
    ///
    /// ```
    /// # use std::time::{Duration, SystemTime};
    /// # use celpack::{Config, query::Snapshot, report::Memory};
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), celpack::Error> {
    /// # let catalog = Config::builtin().load().await?;
    /// # let (objects, cluster) = (Vec::new(), Snapshot::default());
    /// let mut memory = Memory::default();
    /// let report = catalog.examine_with_memory(&objects, &cluster, SystemTime::now(), &mut memory).await;
    /// assert_eq!(memory.open_count(), report.findings().len());
    /// # Ok(())
    /// # }
    /// ```
    pub async fn examine_with_memory(
        &self,
        objects: &[Object],
        reader: &impl Reader,
        now: SystemTime,
        memory: &mut Memory,
    ) -> Report {
        self.examine_remembering(objects, &mut Facts::default(), reader, now, memory)
            .await
    }

    pub(crate) async fn examine_remembering(
        &self,
        objects: &[Object],
        facts: &mut Facts,
        reader: &impl Reader,
        now: SystemTime,
        memory: &mut Memory,
    ) -> Report {
        let first_seen = |id: &str| memory.first_seen(id);
        let budget = &Budget::default();
        let pass = Pass {
            now,
            budget,
            first_seen: Some(&first_seen),
        };
        let mut results: Vec<_> = objects.iter().map(|_| ObjectReport::default()).collect();
        for (position, examined) in self
            .evaluate_until_answered(objects, facts, reader, pass)
            .await
        {
            if let Some(slot) = results.get_mut(position) {
                *slot = examined.results;
            }
        }

        for pack in self.cut_off(budget) {
            results
                .iter_mut()
                .for_each(|it| it.forget_pack(pack.manifest().name()));
        }

        let mut report = self.report(now);
        report.count(objects.len());
        let mut next = Memory::default();
        let found: HashSet<_> = results
            .iter()
            .flat_map(|it| &it.findings)
            .map(Finding::id)
            .collect();
        let by_name: HashMap<_, _> = objects
            .iter()
            .zip(&results)
            .map(|it| (identity_of(it.0), it))
            .collect();
        for mut finding in memory.recall().filter(|it| !found.contains(it.id())) {
            let Some(&(object, results)) = by_name.get(&finding.object.identity()) else {
                continue;
            };
            match self.absence(&mut finding, Some(object), results, memory, pass) {
                Absence::Unknown => next.remember(memory, &finding, now),
                Absence::KeptUntil(time) => {
                    report.look_again_at(time);
                    report.findings.push(finding);
                }
                Absence::Ended(_) => {}
            }
        }

        results.into_iter().for_each(|it| report.add(it));
        self.follow_links_beyond(objects, &mut report, facts, reader, pass)
            .await;
        report
            .findings
            .iter_mut()
            .for_each(|it| memory.hold_open(it));
        let report = self.finish(report, budget);
        for finding in report.all() {
            next.remember(memory, finding, now);
        }
        *memory = next;
        report
    }

    /// Decides what becomes of `finding`, which is not among the `results` for its `object`. One
    /// that is kept open loses its plans.
    pub(crate) fn absence(
        &self,
        finding: &mut Finding,
        object: Option<&Object>,
        results: &ObjectReport,
        memory: &Memory,
        pass: Pass<'_>,
    ) -> Absence {
        let now = pass.now;
        if let Some(object) = object {
            self.linked.source.silences.apply(finding, object, now);
        }
        let is_blind = results.skipped.iter().any(|it| it.rule == finding.rule)
            || results
                .errors
                .iter()
                .any(|it| it.rule.is_none() || it.rules().any(|rule| rule == finding.rule));
        let (api_version, kind) = (finding.object.api_version(), finding.object.kind());
        let rule = self
            .rules_for(api_version, kind)
            .find(|it| it.detection.id == finding.rule);
        let Some(rule) = rule else {
            return Absence::Ended(Ending::RuleGone);
        };
        if self.excludes(finding.object.namespace()) {
            return Absence::Ended(Ending::OutOfScope);
        }
        if pass.budget.is_cut_off(rule.permissions.position)
            && object.is_some()
            && memory.is_open(&finding.id)
        {
            finding.withhold_plans("the pack has been cut off");
            return Absence::Unknown;
        }
        if is_blind || results.waiting.iter().any(|it| it.rule == finding.rule) {
            return Absence::Unknown;
        }
        if object.is_none_or(|it| it.uid() != finding.object.uid()) {
            return Absence::Ended(Ending::ObjectGone);
        }

        if results.yielded.iter().any(|it| it.rule == finding.rule) {
            return Absence::Ended(Ending::Yielded);
        }

        let clear_since = finding.leads.clear_since.unwrap_or(Moment(now));
        let until = rule
            .detection
            .keep_firing_for
            .map(|it| clear_since.after(it));
        let Some(until) = until.filter(|it| it.0 > now && memory.is_open(&finding.id)) else {
            return Absence::Ended(Ending::Cleared);
        };
        finding.due_at = None;
        finding.leads.clear_since = Some(clear_since);
        finding.leads.is_builtin = rule.permissions.is_builtin;
        finding.withhold_plans("the finding's `when` no longer holds");
        Absence::KeptUntil(until)
    }
}
