//! What the tests together have shown of each rule.

use std::collections::{BTreeMap, BTreeSet};

use super::Case;
use crate::engine::catalog::Catalog;
use crate::engine::report::{ObjectRef, Report};
use crate::engine::rule::{Rule, qualify};
use crate::language::object::Object;
use crate::supply::pack::test::Expect;
use crate::supply::pack::{Documents, Name};

#[derive(Debug, Default)]
pub(super) struct Coverage {
    fired: BTreeSet<String>,
    quiet: BTreeSet<String>,
    /// Each rule's first error on an object with no status.
    bare_errors: BTreeMap<String, String>,
}

impl Coverage {
    /// Only what `expect` pins down counts.
    pub(super) fn observe(
        &mut self,
        expect: &Expect,
        objects: &[Object],
        report: &Report,
        catalog: &Catalog,
    ) {
        let findings = report
            .findings()
            .iter()
            .filter(|_| expect.findings.is_some());
        let pending = report.pending().iter().filter(|_| expect.pending.is_some());
        self.fired
            .extend(findings.chain(pending).map(|finding| finding.rule.clone()));
        for finding in report.findings() {
            for diagnosis in &finding.diagnoses {
                if expect.diagnoses.is_some()
                    || (expect.refused.is_some() && diagnosis.refused().is_some())
                {
                    self.fired
                        .extend([diagnosis.rule.clone(), finding.rule.clone()]);
                }
            }
        }
        if expect.findings.is_none() && expect.diagnoses.is_none() {
            return;
        }

        let mut reported = BTreeSet::new();
        for finding in report.findings().iter().chain(report.pending()) {
            let diagnoses = finding.diagnoses.iter().map(|diagnosis| diagnosis.rule());
            reported.extend(
                diagnoses
                    .chain([finding.rule()])
                    .map(|rule| (rule, finding.object())),
            );
        }
        let was_skipped = |id: &str| report.skipped().iter().any(|skipped| skipped.rule == id);
        for object in objects {
            let name = ObjectRef::from(object);
            for rule in catalog.rules_for(object.api_version(), object.kind()) {
                let pinned = rule.ids().skip(usize::from(expect.findings.is_none()));
                let quiet =
                    pinned.filter(|&id| !reported.contains(&(id, &name)) && !was_skipped(id));
                self.quiet.extend(quiet.map(str::to_owned));
            }
        }
    }

    /// Takes the report for a test's objects with their `status` removed.
    pub(super) fn observe_bare(&mut self, report: &Report) {
        for failure in report.errors() {
            for rule in failure.rules() {
                self.bare_errors
                    .entry(rule.to_owned())
                    .or_insert_with(|| failure.to_string());
            }
        }
    }

    pub(super) fn cases(&self, pack: &str, documents: &Documents, catalog: &Catalog) -> Vec<Case> {
        let linked: BTreeSet<_> = catalog.rules().flat_map(Rule::ids).collect();
        let unlinked = catalog
            .report(std::time::UNIX_EPOCH)
            .finish()
            .skipped()
            .to_vec();
        let case = |name: &Name| {
            let id = qualify(pack, name);
            let mut failures = Vec::new();
            for skipped in unlinked
                .iter()
                .filter(|it| it.rule == id && !linked.contains(&*id))
            {
                let error = name.error(format!("the rule cannot be tested: {}", skipped.why));
                failures.push(error.with_hint("name that pack's directory as well"));
            }
            if !self.fired.contains(&id) {
                failures.push(name.error("no test expects this rule to fire"));
            }
            if !self.quiet.contains(&id) {
                let hint = "give a test a healthy object of its kind, and list `findings`, if only as `[]`";
                failures.push(
                    name.error("no test shows this rule staying quiet")
                        .with_hint(hint),
                );
            }
            if let Some(error) = self.bare_errors.get(&id) {
                let error = name
                    .error("the rule errs on an object with no `status`")
                    .with_note(error);
                failures
                    .push(error.with_hint("a new object has none yet, so write `object.?status`"));
            }
            Case {
                name: format!("rule {name}"),
                failures,
            }
        };
        let detections = documents.detections.iter().map(|it| &it.name);
        detections
            .chain(documents.diagnoses.iter().map(|it| &it.name))
            .map(case)
            .collect()
    }
}
