//! Examines the objects that links name, where they lie outside what a pass looks at.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::{Catalog, Pass};
use crate::engine::query::{
    Answer, Facts, Need, ObjectKey, ObjectRef, Reader, Resource, identity_of,
};
use crate::engine::report::{Builder, Failure, Finding, ObjectReport, Skipped, Undecided};
use crate::engine::rule::MAX_MESSAGE_BYTES;
use crate::language::object::{Object, is_custom_group};

/// The most links that are followed in a row, outside the scope.
const MAX_STEPS: usize = 32;

impl Catalog {
    /// Adds to `report` the findings on the objects that its links name, unless `is_examined`.
    /// `objects` gives those objects in full, and `reader` answers their rules' queries.
    pub(crate) async fn follow_links(
        &self,
        report: &mut Builder,
        is_examined: impl Fn(&ObjectRef) -> bool,
        (objects, reader): (&impl Reader, &impl Reader),
        facts: &mut Facts,
        pass: Pass<'_>,
    ) {
        let (mut lists, mut seen, mut followed) = (Facts::default(), BTreeSet::new(), 0);
        for step in 0..=MAX_STEPS {
            let mut named = Vec::new();
            for (name, rule) in report
                .findings
                .iter()
                .skip(followed)
                .flat_map(Finding::named)
            {
                let is_wanted = !is_examined(name) || self.excludes(name.namespace());
                if is_wanted
                    && self.subject_kind(name).is_some()
                    && seen.insert(ObjectKey::from(name))
                {
                    named.push((name.clone(), rule.map(str::to_owned)));
                }
            }
            followed = report.findings.len();
            if named.is_empty() || step == MAX_STEPS {
                let unexamined = named
                    .iter()
                    .map(|(name, _)| Undecided::wholly(name.identity()));
                return report.undecided.extend(unexamined);
            }

            let needs = named
                .iter()
                .filter_map(|(name, _)| self.need_for(name, &lists))
                .collect();
            lists
                .fetch(needs, objects, self.projection(), pass.now)
                .await;
            let mut found = Vec::new();
            for (name, rule) in &named {
                match self.find_named(name, &lists) {
                    Answer::Found(object) => found.extend(object),
                    gap => report.add(self.unexamined(name, rule.as_deref(), &gap)),
                }
            }
            for (_, examined) in self
                .evaluate_until_answered(&found, facts, reader, pass)
                .await
            {
                report.add(examined.results.outside());
            }
        }
    }

    /// The same, after a pass over `objects`, where one reader gives everything.
    pub(crate) async fn follow_links_beyond(
        &self,
        objects: &[Object],
        report: &mut Builder,
        facts: &mut Facts,
        reader: &impl Reader,
        pass: Pass<'_>,
    ) {
        let unscoped = objects.iter().filter(|it| is_cluster_scoped(it));
        let unscoped: HashSet<_> = unscoped.map(|it| (it.group(), it.kind())).collect();
        report.rescope(|it| unscoped.contains(&(it.identity().0, it.kind())));

        if report
            .findings
            .iter()
            .flat_map(Finding::named)
            .next()
            .is_some()
        {
            let examined: HashSet<_> = objects.iter().map(identity_of).collect();
            let is_examined = |name: &ObjectRef| examined.contains(&name.identity());
            self.follow_links(report, is_examined, (reader, reader), facts, pass)
                .await;
        }
    }

    /// The kind to list for an object that a link names, if any rule looks at that kind.
    pub(crate) fn subject_kind(&self, name: &ObjectRef) -> Option<Resource> {
        let (group, kind, ..) = name.identity();
        let mut patterns = self
            .subjects()
            .iter()
            .filter(|it| it.is(group, kind))
            .peekable();
        patterns.peek()?;
        // A reference may be in another version than the rules are.
        let exact = patterns.find(|it| !it.is_generic() && it.version().is_some());
        Some(
            exact
                .cloned()
                .unwrap_or_else(|| Resource::new(name.api_version(), kind)),
        )
    }

    /// What `lists` still lacks for [`find_named`](Self::find_named) to find this object.
    pub(crate) fn need_for(&self, name: &ObjectRef, lists: &Facts) -> Option<Need> {
        let kind = self.subject_kind(name).filter(|_| self.may_ask_for(name))?;
        let is_listed = lists.table(&kind, name.namespace()).is_some();
        (!is_listed).then(|| Need::Objects(kind, name.namespace().map(str::to_owned)))
    }

    pub(crate) fn find_named(&self, name: &ObjectRef, lists: &Facts) -> Answer<Option<Object>> {
        if self.excludes(name.namespace()) {
            return Answer::Unavailable(
                "the admin has excluded the namespace of a root".to_owned(),
            );
        }
        let kind = self.subject_kind(name).filter(|_| self.may_ask_for(name));
        match kind.and_then(|kind| lists.table(&kind, name.namespace())) {
            Some(Answer::Found(table)) => {
                Answer::Found(table.get(name.namespace(), name.name()).cloned())
            }
            Some(Answer::Unavailable(why)) => Answer::Unavailable(why.clone()),
            Some(Answer::Failed(error)) => Answer::Failed(error.clone()),
            None => Answer::Found(None),
        }
    }

    /// A reference is cluster data, and what a reader is asked for becomes part of a URL.
    fn may_ask_for(&self, name: &ObjectRef) -> bool {
        name.is_well_formed() && !self.excludes(name.namespace())
    }

    /// Says why an object could not be examined, if the `symptomOf` of some `rule` named it.
    pub(crate) fn unexamined<T>(
        &self,
        name: &ObjectRef,
        rule: Option<&str>,
        gap: &Answer<T>,
    ) -> ObjectReport {
        let mut results = ObjectReport::default();
        results.undecided.push(Undecided::wholly(name.identity()));
        let redact = |text: &str| self.redactor().redact_within(text, MAX_MESSAGE_BYTES);
        match (rule.map(str::to_owned), gap) {
            (Some(rule), Answer::Unavailable(why)) => results.skipped.push(Skipped {
                rule,
                why: redact(why),
            }),
            (rule @ Some(_), Answer::Failed(error)) => results.errors.push(Failure {
                rule,
                of_source: true,
                ..Failure::new(redact(&error.to_string()))
            }),
            _ => {}
        }
        results
    }
}

/// Whether `object` shows that its custom kind has no namespaces. A manifest that has never been in
/// a cluster may only have left its namespace out.
pub(crate) fn is_cluster_scoped(object: &Object) -> bool {
    object.namespace().is_none() && is_custom_group(object.group()) && object.uid().is_some()
}
