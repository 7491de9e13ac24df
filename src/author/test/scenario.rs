//! Plays one `Test`, moment by moment.

use std::time::{Duration, SystemTime};

use futures_util::FutureExt;

use super::cluster::Cluster;
use super::compare::{compare, statuses};
use super::coverage::Coverage;
use crate::Error;
use crate::base::time::Moment;
use crate::base::yaml::Spanned;
use crate::engine::action::{Plan, Refusal};
use crate::engine::catalog::Catalog;
use crate::engine::check::State;
use crate::engine::query::{ObjectRef, Snapshot};
use crate::engine::report::{Diagnosis, Memory, Report};
use crate::engine::rule::{Rule, qualify};
use crate::engine::scope::unknown;
use crate::language::object::Object;
use crate::supply::pack::Documents;
use crate::supply::pack::test::{Apply, Expect, Step, TestDocument};
use crate::supply::trust::Verified;

/// 2026-01-01T00:00:00Z.
const DEFAULT_NOW: Duration = Duration::from_secs(1_767_225_600);

pub(super) struct Scenario<'s> {
    test: &'s TestDocument,
    pack: &'s str,
    catalog: &'s Catalog,
    cluster: Cluster,
    now: Moment,
    /// What a watcher would remember, for `for` and `keepFiringFor`.
    memory: Memory,
    last: Report,
    check: Option<(ObjectRef, State)>,
    is_looked_at: bool,
    failures: Vec<Error>,
}

impl<'s> Scenario<'s> {
    /// Gives what was not as expected. An error is a test that could not be started.
    pub(super) fn run(
        test: &'s TestDocument,
        pack: &'s Verified,
        documents: &Documents,
        catalog: &'s Catalog,
        coverage: &mut Coverage,
    ) -> Result<Vec<Error>, Error> {
        let now = test.now.as_ref().map(|now| {
            now.parse()
                .map_err(|_| now.error("expected a time such as 2026-01-01T00:00:00Z"))
        });
        let mut scenario = Self {
            test,
            pack: pack.manifest().name(),
            catalog,
            cluster: Cluster::default(),
            now: now
                .transpose()?
                .unwrap_or(Moment(SystemTime::UNIX_EPOCH + DEFAULT_NOW)),
            memory: Memory::default(),
            last: Report::default(),
            check: None,
            is_looked_at: false,
            failures: Vec::new(),
        };
        scenario.check_expectations()?;

        scenario
            .cluster
            .add(&test.files, &test.objects, pack.files())?;
        scenario.cluster.answer(&test.answers, documents)?;
        scenario.look(None, &test.expect, None, coverage)?;
        for (number, step) in (1..).zip(&test.steps) {
            let played = scenario
                .take(step, pack, documents)
                .and_then(|refusal| scenario.look(Some(number), &step.expect, refusal, coverage));
            if let Err(error) = played {
                // What went wrong at an earlier moment is often the reason.
                scenario
                    .failures
                    .push(error.context(format!("step {number}")));
                return Ok(scenario.failures);
            }
        }

        if !scenario.is_looked_at {
            let error = test
                .name
                .error("no rule looks at any of the test's objects");
            scenario.failures.push(
                error.with_hint("compare their `apiVersion` and `kind` with the rule's `resource`"),
            );
        }
        Ok(scenario.failures)
    }

    /// Refuses a test that could never fail, or that names a rule which could never fire.
    fn check_expectations(&self) -> Result<(), Error> {
        let moments = || {
            self.test
                .steps
                .iter()
                .map(|step| &step.expect)
                .chain([&self.test.expect])
        };
        let lists = || {
            moments()
                .flat_map(|it| {
                    [
                        &it.findings,
                        &it.pending,
                        &it.diagnoses,
                        &it.problems,
                        &it.refused,
                    ]
                })
                .flatten()
        };
        if lists().next().is_none() && moments().all(|expect| expect.check.is_none()) {
            return Err(self.test.name.error("the test expects nothing"));
        }

        let actions = self.catalog.actions().map(|action| action.id());
        let known: Vec<_> = self
            .catalog
            .rules()
            .flat_map(Rule::ids)
            .chain(actions)
            .collect();
        let prefix = format!("{}/", self.pack);
        match lists()
            .flatten()
            .find(|it| !known.contains(&&*qualify(self.pack, &it.rule)))
        {
            Some(it) => Err(unknown(
                &it.rule,
                "rule",
                known.iter().map(|id| id.trim_start_matches(&prefix)),
            )),
            None => Ok(()),
        }
    }

    /// Gives the refusal, if the step's action met one.
    fn take(
        &mut self,
        step: &Step,
        pack: &Verified,
        documents: &Documents,
    ) -> Result<Option<Refusal>, Error> {
        let refusal = step
            .apply
            .as_ref()
            .map(|apply| self.apply(apply))
            .transpose()?;
        self.now = self
            .now
            .after(step.after.as_deref().copied().unwrap_or_default());
        self.cluster.add(&step.files, &step.objects, pack.files())?;
        for patch in &step.merge {
            self.cluster.merge(patch)?;
        }
        for name in &step.delete {
            self.cluster.delete(name)?;
        }
        self.cluster.answer(&step.answers, documents)?;
        Ok(refusal.and_then(Result::err))
    }

    fn apply(&mut self, apply: &Spanned<Apply>) -> Result<Result<(), Refusal>, Error> {
        let (catalog, now) = (self.catalog, self.now.0);
        let (objects, reader) = self.read(&self.cluster)?;
        let facts = &mut self.cluster.facts();
        let find = |kind: &str, namespace, name| {
            let position = self
                .cluster
                .only(kind, namespace, name)
                .map_err(|why| apply.error(why))?;
            objects
                .get(position)
                .ok_or_else(|| apply.error("the target is gone"))
        };

        let plan = match &**apply {
            Apply::Proposed(false) => return Ok(Ok(())),
            Apply::Proposed(true) => Ok(self.proposed(None).map_err(|why| apply.error(why))?),
            Apply::ProposedBy(name) => {
                Ok(self.proposed(Some(name)).map_err(|why| apply.error(why))?)
            }
            Apply::Direct {
                action,
                name,
                params,
            } => {
                let id = qualify(self.pack, action);
                let found = catalog.actions().find(|it| it.id() == id);
                let found = found.ok_or_else(|| {
                    apply.error(format!("the pack has no action named `{action}`"))
                })?;
                let target = find(found.resource().kind(), None, name.as_deref())?;
                at_once(catalog.plan_with(
                    &id,
                    target,
                    &params.clone().into(),
                    facts,
                    &reader,
                    now,
                ))?
            }
        };
        self.is_looked_at = true;
        let Ok(plan) = plan else {
            return Ok(plan.map(drop));
        };

        let name = plan.target();
        let target = find(name.kind(), name.namespace(), Some(name.name()))?;
        let started = at_once(catalog.start_check_with(&plan, target, facts, &reader, now))?;
        let Ok(state) = started else {
            return Ok(started.map(drop));
        };
        self.cluster.apply(&plan)?;
        self.check = state.map(|state| (name.clone(), state));
        Ok(Ok(()))
    }

    /// The one plan of the last moment, among those of the diagnosis or action `through`.
    fn proposed(&self, through: Option<&str>) -> Result<Plan, &'static str> {
        let id = through.map(|name| qualify(self.pack, name));
        let wanted = |diagnosis: &&Diagnosis| {
            let names = [Some(diagnosis.rule()), diagnosis.plan().map(Plan::action)];
            id.is_none() || names.contains(&id.as_deref())
        };
        let diagnoses = self
            .last
            .findings()
            .iter()
            .flat_map(|finding| finding.diagnoses());
        let mut plans = diagnoses.filter(wanted).filter_map(Diagnosis::plan);
        match (plans.next(), plans.next()) {
            (Some(plan), None) => Ok(plan.clone()),
            (None, _) => Err("the moment before this proposed no such plan"),
            _ => Err("the moment before this proposed several plans"),
        }
    }

    fn look(
        &mut self,
        step: Option<usize>,
        expect: &Expect,
        refusal: Option<Refusal>,
        coverage: &mut Coverage,
    ) -> Result<(), Error> {
        let mut memory = self.memory.clone();
        let (_, bare) = self.examine(&self.cluster.without_status(), &mut memory.clone())?;
        coverage.observe_bare(&bare);
        let (objects, report) = self.examine(&self.cluster, &mut memory)?;
        self.memory = memory;
        coverage.observe(expect, &objects, &report, self.catalog);
        let has_rules = |it: &Object| {
            self.catalog
                .rules_for(it.api_version(), it.kind())
                .next()
                .is_some()
        };
        self.is_looked_at |= objects.iter().any(has_rules);

        let mut failures = compare(self.pack, &self.test.name, expect, &report, refusal);
        failures.extend(
            report
                .errors()
                .iter()
                .map(|it| self.test.name.error(format!("a rule erred: {it}"))),
        );
        failures.extend(self.advance_check(expect)?);
        let place = |error: Error| match step {
            Some(number) => error.context(format!("step {number}")),
            None => error,
        };
        self.failures.extend(failures.into_iter().map(place));
        self.last = report;
        Ok(())
    }

    fn advance_check(&mut self, expect: &Expect) -> Result<Option<Error>, Error> {
        let (objects, reader) = self.read(&self.cluster)?;
        let Some((name, state)) = &mut self.check else {
            return Ok(expect
                .check
                .as_ref()
                .map(|it| it.error("no step has applied an action that has a check")));
        };
        let position = self
            .cluster
            .only(name.kind(), name.namespace(), Some(name.name()));
        let target = position.ok().and_then(|position| objects.get(position));
        let target =
            target.ok_or_else(|| self.test.name.error("the target of the check is gone"))?;
        let facts = &mut self.cluster.facts();
        let status = at_once(
            self.catalog
                .check_with(state, target, facts, &reader, self.now.0),
        )?;

        let unmet = match &expect.check {
            Some(wanted) if !statuses(wanted)?.contains(&status) => Some(wanted),
            _ => None,
        };
        Ok(unmet.map(|wanted| {
            let error = wanted
                .error("`check` is not as expected")
                .with_note(format!("expected: {wanted}"));
            error.with_note(format!("actual:   {status} ({})", state.detail()))
        }))
    }

    fn examine(
        &self,
        cluster: &Cluster,
        memory: &mut Memory,
    ) -> Result<(Vec<Object>, Report), Error> {
        let (objects, reader) = self.read(cluster)?;
        let facts = &mut cluster.facts();
        let report = at_once(
            self.catalog
                .examine_remembering(&objects, facts, &reader, self.now.0, memory),
        )?;
        Ok((objects, report))
    }

    fn read(&self, cluster: &Cluster) -> Result<(Vec<Object>, Snapshot), Error> {
        let objects = cluster.objects(self.catalog.projection())?;
        let reader = Snapshot::from_iter(objects.clone()).complete();
        Ok((objects, reader))
    }
}

/// A snapshot answers without waiting, so a test needs no runtime.
fn at_once<T>(future: impl Future<Output = T>) -> Result<T, Error> {
    future
        .now_or_never()
        .ok_or_else(|| Error::invalid("a test cannot wait for a reader"))
}
