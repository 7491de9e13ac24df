//! The immutable catalog of compiled packs, and the questions that it answers.

mod asking;
mod builder;
mod compile;
mod cutoff;
mod examine;
mod follow;
mod options;
mod pack;
mod precedents;
mod reads;
mod remedies;
mod remember;
mod scout;
pub(crate) mod summary;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

pub use builder::CatalogBuilder;
pub(crate) use examine::{Examined, Pass};
pub(crate) use follow::is_cluster_scoped;
pub use options::PackOptions;
pub use pack::Pack;
pub(crate) use precedents::Precedents;
#[cfg(feature = "kube")]
pub(crate) use remember::Absence;

pub use crate::engine::scope::Access;

use crate::base::redact::Redactor;
use crate::engine::query::Resource;
#[cfg(feature = "kube")]
use crate::engine::report::Inactive;
use crate::engine::report::Skipped;
use crate::engine::rule::{CompiledAction, Rule};
use crate::engine::scope::Permissions;
use crate::language::object::{Projection, is_custom_group};
use crate::language::schema::split;

/// The rules and actions of some packs, indexed by kind.
///
/// It is immutable, `Send` and `Sync`, and cloning is cheap.
#[derive(Clone, Debug)]
pub struct Catalog {
    linked: Arc<Linked>,
    /// The rule of which reports show the workings.
    explained: Option<Arc<str>>,
    /// Whether findings open before their `for` has run out.
    skips_waiting: bool,
    /// Whether each evaluation is timed, and its output counted.
    is_profiled: bool,
}

#[derive(Debug)]
struct Linked {
    source: CatalogBuilder,
    rules: Vec<Rule>,
    /// For each kind's name, the patterns that name it, with the positions of their rules.
    by_kind: foldhash::HashMap<String, Vec<(Resource, Vec<usize>)>>,
    /// The same, for the patterns whose kind is `*`.
    any_kind: Vec<(Resource, Vec<usize>)>,
    remedies: Vec<(Arc<CompiledAction>, Arc<Permissions>)>,
    /// Diagnoses whose detection is in a pack that is missing, or does not fit them.
    unlinked: Vec<Skipped>,
    reads: reads::Reads,
    redactor: Redactor,
}

impl Catalog {
    /// Starts a catalog from compiled packs. [`Config`](crate::load::config::Config) is the usual way.
    pub fn builder() -> CatalogBuilder {
        CatalogBuilder::default()
    }

    /// The packs, in the order in which they were added.
    pub fn packs(&self) -> &[Pack] {
        &self.linked.source.packs
    }

    /// Builds objects that hold just the fields which this catalog can read.
    pub fn projection(&self) -> &Projection {
        &self.linked.reads.projection
    }

    /// The base patterns, and those of the packs whose redactions the admin has widened to all.
    pub fn redactor(&self) -> &Redactor {
        &self.linked.redactor
    }

    /// This catalog, but also counting each rule's time, findings and bytes.
    pub(crate) fn profiled(self) -> Self {
        Self {
            is_profiled: true,
            ..self
        }
    }

    /// This catalog, but counting every `for` as run out, for use during an incident. What it opens
    /// early gets no plan.
    #[must_use]
    pub fn without_waiting(self) -> Self {
        Self {
            skips_waiting: true,
            ..self
        }
    }

    /// This catalog without the packs that require an API version for which `is_served` is false.
    #[cfg(feature = "kube")]
    pub(crate) fn serving(&self, is_served: impl Fn(&str) -> bool) -> (Self, Vec<Inactive>) {
        let mut inactive = Vec::new();
        let mut source = self.linked.source.clone();
        source.packs.retain(|pack| {
            let missing: Vec<_> = pack
                .manifest()
                .requires()
                .filter(|it| !is_served(it))
                .collect();
            inactive.extend((!missing.is_empty()).then(|| Inactive {
                pack: pack.manifest().name().to_owned(),
                why: format!("the cluster does not serve {}", missing.join(", ")),
            }));
            missing.is_empty()
        });
        let mut catalog = self.clone();
        if !inactive.is_empty() {
            catalog.linked = Arc::new(source.link());
        }
        (catalog, inactive)
    }

    pub(crate) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.linked.rules.iter()
    }

    pub(crate) fn excluded_namespaces(&self) -> &BTreeSet<String> {
        &self.linked.source.excluded
    }

    pub(crate) fn excludes(&self, namespace: Option<&str>) -> bool {
        namespace.is_some_and(|name| self.excluded_namespaces().contains(name))
    }

    /// Says that objects were passed over, so that their namespace does not look healthy.
    pub(crate) fn exclusion(&self) -> Skipped {
        let names = Vec::from_iter(self.excluded_namespaces().iter().map(String::as_str));
        Skipped {
            rule: "*".to_owned(),
            why: format!(
                "no rule looks into the excluded namespaces: {}",
                names.join(", ")
            ),
        }
    }

    /// The groups that generic rules may read, if the admin has named them.
    pub(crate) fn generic_groups(&self) -> Option<&BTreeSet<String>> {
        self.linked.source.generic_groups.as_ref()
    }

    /// The rules that look at objects of this kind, in the order of their packs and files.
    pub(crate) fn rules_for(
        &self,
        api_version: &str,
        kind: &str,
    ) -> impl Iterator<Item = &Rule> + Clone {
        let linked = &*self.linked;
        let group = split(api_version).0;
        let open =
            is_custom_group(group) && self.generic_groups().is_none_or(|all| all.contains(group));

        let named = linked.by_kind.get(kind).into_iter().flatten();
        let patterns = named.chain(linked.any_kind.iter().filter(|_| is_custom_group(group)));
        let mut positions = Cow::<[usize]>::default();
        for (pattern, rules) in patterns {
            if !pattern.matches(api_version, kind) || (!open && pattern.group() == "*") {
                continue;
            }
            if positions.is_empty() {
                positions = Cow::Borrowed(rules);
            } else {
                let merged = positions.to_mut();
                merged.extend(rules);
                merged.sort_unstable();
                // One rule may list patterns that overlap.
                merged.dedup();
            }
        }
        (0..positions.len()).filter_map(move |at| linked.rules.get(*positions.get(at)?))
    }
}
