//! Tells a report which kinds were not looked at, and why.

use std::collections::{BTreeMap, BTreeSet};

use super::subjects::{Subject, Subjects};
use crate::Error;
use crate::base::text::first_few;
use crate::engine::catalog::Catalog;
use crate::engine::query::Resource;
use crate::engine::report::{Builder, Failure, Skipped};
use crate::engine::rule::MAX_MESSAGE_BYTES;

/// The most kinds that one reason names.
const MAX_NAMED_KINDS: usize = 8;

/// The subjects that a scan has had to leave out.
pub(crate) struct Gaps<'c> {
    catalog: &'c Catalog,
    errors: Vec<Failure>,
    /// By rule, since a report has one entry for each.
    reasons: BTreeMap<&'c str, Vec<String>>,
    /// Custom kinds that are forbidden, and that no role could have named.
    forbidden: BTreeSet<Resource>,
}

impl<'c> Gaps<'c> {
    pub(crate) fn new(catalog: &'c Catalog) -> Self {
        Self {
            catalog,
            errors: Vec::new(),
            reasons: BTreeMap::new(),
            forbidden: BTreeSet::new(),
        }
    }

    /// The subjects to list. Notes the others.
    pub(crate) fn select(&mut self, subjects: Subjects, one_namespace: bool) -> Vec<Subject> {
        let is_in_scope = |subject: &Subject| subject.kind.is_namespaced || !one_namespace;
        let (within, beyond): (Vec<_>, Vec<_>) = subjects.kinds.into_iter().partition(is_in_scope);
        let mut left_out = BTreeMap::<_, BTreeSet<_>>::new();
        for resource in beyond.into_iter().map(|subject| subject.kind.resource) {
            for rule in rules(self.catalog, &resource) {
                left_out.entry(rule).or_default().insert(resource.clone());
            }
        }
        for (rule, kinds) in left_out {
            let kinds = first_few(&kinds, MAX_NAMED_KINDS);
            self.skip(rule, format!("a scan of one namespace leaves out {kinds}"));
        }

        for (resource, why) in subjects.unserved {
            // A rule may list several versions, for clusters of several ages.
            let same_kind = within.iter().map(|subject| &subject.kind.resource);
            let same_kind = same_kind.filter(|it| it.is(resource.group(), resource.kind()));
            let served: Vec<_> = same_kind.flat_map(|it| rules(self.catalog, it)).collect();
            let rules = rules(self.catalog, &resource).into_iter();
            for rule in rules.filter(|rule| !served.contains(rule)) {
                self.skip(rule, why.clone());
            }
        }
        for error in &subjects.errors {
            self.errors.push(self.failure(error));
        }
        within
    }

    /// Notes that a subject could not be listed, or not all of it.
    pub(crate) fn fail(&mut self, subject: &Subject, error: &Error) {
        let resource = &subject.kind.resource;
        if subject.is_optional && error.http_status() == Some(403) {
            self.forbidden.insert(resource.clone());
            return;
        }
        let rules = rules(self.catalog, resource);
        let mut rules = rules.into_iter().map(str::to_owned);
        self.errors.push(Failure {
            rule: rules.next(),
            other_rules: rules.collect(),
            ..self.failure(error)
        });
    }

    /// Notes a failure that no one subject is to blame for.
    pub(crate) fn fail_source(&mut self, error: &Error) {
        self.errors.push(self.failure(error));
    }

    pub(crate) fn report(mut self, report: &mut Builder) {
        let generic = self.forbidden.first().map(|it| rules(self.catalog, it));
        if let Some(&[rule, ..]) = generic.as_deref() {
            let why = format!(
                "generic rules may not list {}: name their groups under `genericGroups` in the \
                 config, and `celpack rbac --crds DIR` prints roles for them",
                first_few(&self.forbidden, MAX_NAMED_KINDS)
            );
            self.skip(rule, why);
        }
        for (rule, reasons) in self.reasons {
            let (rule, why) = (rule.to_owned(), reasons.join("; "));
            report.skip(Skipped { rule, why });
        }
        self.errors.into_iter().for_each(|error| report.fail(error));
    }

    fn skip(&mut self, rule: &'c str, why: String) {
        self.reasons.entry(rule).or_default().push(why);
    }

    /// Worded as it is for a rule whose query fails, so that the report merges the two.
    pub(crate) fn failure(&self, error: &Error) -> Failure {
        let redactor = self.catalog.redactor();
        Failure {
            of_source: true,
            ..Failure::new(redactor.redact_within(&error.to_string(), MAX_MESSAGE_BYTES))
        }
    }
}

/// The detections that look at a kind.
pub(super) fn rules<'c>(catalog: &'c Catalog, resource: &Resource) -> Vec<&'c str> {
    let api_version = resource.api_version();
    let rules = catalog.rules_for(&api_version, resource.kind());
    rules.map(|rule| &*rule.detection.id).collect()
}
