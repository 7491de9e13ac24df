//! Works out which of the served kinds a catalog's detections look at.

use std::collections::BTreeMap;

use super::{Discovery, Kind};
use crate::Error;
use crate::engine::catalog::Catalog;
use crate::engine::query::{Answer, Resource};
use crate::language::schema::split;

/// What to list for a catalog.
#[derive(Debug, Default)]
pub(crate) struct Subjects {
    pub(crate) kinds: Vec<Subject>,
    /// Kinds that are served, but not in the version that a rule names, with the reason.
    pub(crate) unserved: Vec<(Resource, String)>,
    /// One for each broken API version that a rule would look into.
    pub(crate) errors: Vec<Error>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Subject {
    pub(crate) kind: Kind,
    /// Whether only rules for every custom resource want it, so that no role could have named it.
    pub(crate) is_optional: bool,
    /// Earlier subjects that are the same objects. There are any only where rules name one kind
    /// in several versions, and a rule that looks at one of them must not report on this one.
    pub(crate) repeats: Vec<Resource>,
}

impl Discovery {
    /// A wildcard takes the version that another rule names, or else the preferred one.
    pub(crate) fn subjects(&self, catalog: &Catalog) -> Subjects {
        let mut subjects = Subjects::default();
        let patterns = catalog.subjects();
        for pattern in patterns.iter().filter(|it| !it.is_generic()) {
            if let Answer::Unavailable(why) = self.find(pattern) {
                subjects.unserved.push((pattern.clone(), why));
            }
        }

        let mut candidates = BTreeMap::<_, Vec<_>>::new();
        for version in self.versions() {
            let (api_version, group) = (&version.api_version, split(&version.api_version).0);
            let is_open = catalog.generic_groups().is_none_or(|it| it.contains(group));
            let patterns = patterns.iter().filter(|pattern| {
                pattern.matches(api_version, pattern.kind()) && (is_open || pattern.group() != "*")
            });
            let patterns: Vec<_> = patterns.collect();
            if let (Err(error), [_, ..]) = (&version.kinds, &patterns[..]) {
                subjects.errors.push(error.clone());
            }
            for kind in version.kinds.iter().flatten() {
                // What cannot be watched is a view, such as a Pod's metrics, and has no status.
                let wants = |pattern: &&Resource| {
                    pattern.is(group, kind.resource.kind())
                        && (kind.is_watchable || !pattern.is_generic())
                };
                let patterns: Vec<_> = patterns.iter().copied().filter(wants).collect();
                if !patterns.is_empty() {
                    let versions = candidates.entry((group, kind.resource.kind()));
                    versions.or_default().push((kind, patterns));
                }
            }
        }

        for mut versions in candidates.into_values() {
            let is_named = |by: &[&Resource]| by.iter().any(|it| it.version().is_some());
            if versions.iter().any(|(_, by)| is_named(by)) {
                versions.retain(|(_, by)| is_named(by))
            } else {
                versions.truncate(1)
            }
            let mut earlier = Vec::new();
            for (kind, by) in versions {
                subjects.kinds.push(Subject {
                    kind: kind.clone(),
                    is_optional: catalog.generic_groups().is_none()
                        && by.iter().all(|pattern| pattern.group() == "*"),
                    repeats: earlier.clone(),
                });
                earlier.push(kind.resource.clone());
            }
        }
        subjects
    }
}
