//! Links compiled packs into a catalog.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::reads::Reads;
use super::{Catalog, Linked, Pack};
use crate::Error;
use crate::base::redact::Redactor;
use crate::engine::query::Resource;
use crate::engine::report::Skipped;
use crate::engine::rule::{Cause, Diagnosis, MAX_MESSAGE_BYTES, Rule, qualify};
use crate::engine::scope::{Allowance, Permissions};
use crate::engine::select::{Question, Silences};
use crate::language::object::Fields;

/// Gathers packs for a [`Catalog`].
#[derive(Clone, Debug, Default)]
pub struct CatalogBuilder {
    pub(super) packs: Vec<Pack>,
    pub(super) excluded: Arc<BTreeSet<String>>,
    pub(super) generic_groups: Option<BTreeSet<String>>,
    pub(super) silences: Silences,
    pub(super) question: Question,
}

impl CatalogBuilder {
    /// Adds a pack.
    #[must_use]
    pub fn pack(mut self, pack: Pack) -> Self {
        self.packs.push(pack);
        self
    }

    /// Keeps rules from looking at, and actions from changing, the objects in these namespaces.
    #[must_use]
    pub(crate) fn exclude_namespaces(
        mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Arc::make_mut(&mut self.excluded).extend(names.into_iter().map(Into::into));
        self
    }

    /// Keeps rules whose `apiVersion` is `*` to these API groups. By default they see every
    /// custom group.
    #[must_use]
    pub(crate) fn generic_groups(
        mut self,
        groups: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.generic_groups
            .get_or_insert_default()
            .extend(groups.into_iter().map(Into::into));
        self
    }

    #[must_use]
    pub(crate) fn silences(self, silences: Silences) -> Self {
        Self { silences, ..self }
    }

    /// Links the packs. A diagnosis of a detection that is not there is reported as skipped.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid) if two packs have the same name.
    pub fn build(self) -> Result<Catalog, Error> {
        let mut names = BTreeSet::new();
        if let Some(second) = self
            .packs
            .iter()
            .map(Pack::manifest)
            .find(|it| !names.insert(it.name()))
        {
            return Err(second
                .name
                .error(format!("two packs are named `{}`", second.name())));
        }
        Ok(Catalog {
            linked: Arc::new(self.link()),
            explained: None,
            skips_waiting: false,
            is_profiled: false,
        })
    }

    pub(super) fn link(self) -> Linked {
        let widened = self
            .packs
            .iter()
            .filter(|pack| pack.0.parts.options.redact_all);
        let redactor = Redactor::base().with(widened.flat_map(|pack| pack.0.patterns.clone()));
        let permissions: Vec<_> = self
            .packs
            .iter()
            .enumerate()
            .map(|(position, pack)| self.permissions(position, pack, &redactor))
            .collect();
        let packs = || self.packs.iter().zip(&permissions);

        let mut rules = Vec::new();
        let mut remedies = Vec::new();
        for (pack, permissions) in packs() {
            let rule =
                |detection| Rule::new(detection, pack.content_digest(), Arc::clone(permissions));
            rules.extend(pack.0.detections.iter().cloned().map(rule));
            remedies.extend(
                pack.0
                    .parts
                    .remedies
                    .iter()
                    .map(|it| (Arc::clone(it), Arc::clone(permissions))),
            );
        }

        let positions = rules
            .iter()
            .enumerate()
            .map(|(at, rule)| (rule.detection.id.clone(), at))
            .collect();
        let unlinked = packs()
            .flat_map(|(pack, permissions)| attach(pack, permissions, &mut rules, &positions))
            .collect();
        note_missing_rivals(&mut rules);

        let mut patterns = BTreeMap::<&Resource, Vec<usize>>::new();
        for (position, rule) in rules.iter().enumerate() {
            rule.detection
                .resources
                .iter()
                .for_each(|it| patterns.entry(it).or_default().push(position));
        }
        let mut by_kind = foldhash::HashMap::<_, Vec<_>>::default();
        for (pattern, mut positions) in patterns {
            positions.dedup();
            by_kind
                .entry(pattern.kind().to_owned())
                .or_default()
                .push((pattern.clone(), positions));
        }

        Linked {
            reads: Reads::new(&rules, &remedies, &self.subject_fields()),
            any_kind: by_kind.remove("*").unwrap_or_default(),
            by_kind,
            rules,
            remedies,
            unlinked,
            redactor,
            source: self,
        }
    }

    /// What is read of each object that rules look at, beside what they read themselves.
    fn subject_fields(&self) -> Fields {
        let mut fields = Fields::default();
        // Problems are ordered by their age.
        fields.add(&["metadata", "creationTimestamp"]);
        self.silences.add_fields(&mut fields);
        if let Some(selector) = &self.question.selector {
            selector.add_fields(&mut fields);
        }
        fields
    }

    fn permissions(&self, position: usize, pack: &Pack, shared: &Redactor) -> Arc<Permissions> {
        let options = &pack.0.parts.options;
        let own = pack.0.patterns.iter().filter(|_| !options.redact_all);
        Arc::new(Permissions {
            pack: pack.manifest().name().into(),
            position,
            allowance: Allowance::new(options.budget.map_or(1, u64::from), &options.limits),
            is_builtin: options.is_builtin,
            grants: options.grants.clone(),
            limits: options.limits,
            redactor: shared.with(own.cloned()),
            excluded: Arc::clone(&self.excluded),
        })
    }
}

/// Adds a pack's diagnoses to the rules that they explain, and returns those that found none.
///
/// One pack's mistake about another must not fail the catalog.
fn attach(
    pack: &Pack,
    permissions: &Arc<Permissions>,
    rules: &mut [Rule],
    positions: &BTreeMap<String, usize>,
) -> Vec<Skipped> {
    let library = pack.0.parts.library();
    let mut unlinked = Vec::new();
    for explainer in &pack.0.diagnoses {
        for (id, compiled) in &explainer.explains {
            let rule = positions
                .get(id)
                .and_then(|&position| rules.get_mut(position));
            let linked = match (rule, compiled) {
                (Some(rule), Some(compiled)) => Ok((Arc::clone(compiled), rule)),
                (Some(rule), None) => {
                    Diagnosis::compile(&explainer.document, &rule.detection, &library)
                        .map(|compiled| (Arc::new(compiled), rule))
                        .map_err(|error| format!("it does not fit {id}: {error}"))
                }
                // The admin has disabled the pack's own detection.
                (None, Some(_)) => continue,
                (None, None) => Err(format!("it explains {id}, which is not in the catalog")),
            };
            match linked {
                Ok((diagnosis, rule)) => rule
                    .causes
                    .push(Cause::new(diagnosis, Arc::clone(permissions))),
                Err(why) => unlinked.push(Skipped {
                    rule: qualify(library.pack, &explainer.document.name),
                    why: permissions.redactor.redact_within(&why, MAX_MESSAGE_BYTES),
                }),
            }
        }
    }
    unlinked
}

fn note_missing_rivals(rules: &mut [Rule]) {
    let present: BTreeSet<_> = rules
        .iter()
        .flat_map(Rule::ids)
        .map(str::to_owned)
        .collect();
    for cause in rules.iter_mut().flat_map(|rule| &mut rule.causes) {
        cause.missing = cause
            .diagnosis
            .unless
            .iter()
            .find(|id| !present.contains(*id))
            .cloned();
    }
}
