//! All that one pack can read, for whoever reviews it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::reads::{Reading, of_remedy, of_rule};
use super::{Catalog, Pack};
use crate::engine::query::Resource;
use crate::engine::report::pack_of;
use crate::engine::scope::Access;
use crate::language::object::Fields;

/// One kind that rules read.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Read {
    api_version: String,
    kind: String,
    fields: Vec<String>,
}

impl Read {
    /// As the pack writes it, so it may hold `*`.
    pub fn api_version(&self) -> &str {
        &self.api_version
    }

    /// As the pack writes it, so it may be `*`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// What is read beside the identity, as dotted paths in which `*` is any element or entry.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(String::as_str)
    }
}

/// All that one pack can read, for whoever reviews it.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    rules: BTreeSet<String>,
    reads: Vec<Read>,
    promql: BTreeSet<String>,
    /// Each grant that it may ask for, and whether it has it.
    grants: BTreeMap<Access, bool>,
}

impl Summary {
    /// Its detections and diagnoses that are active, as `pack/name`.
    pub fn rules(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().map(String::as_str)
    }

    /// The kinds that its rules and its granted actions look at or query.
    pub fn reads(&self) -> &[Read] {
        &self.reads
    }

    /// The templates of its PromQL queries.
    pub fn promql(&self) -> impl Iterator<Item = &str> {
        self.promql.iter().map(String::as_str)
    }

    /// Each grant that it may ask for, and whether it has it.
    pub fn grants(&self) -> impl Iterator<Item = (Access, bool)> {
        self.grants
            .iter()
            .map(|(&access, &granted)| (access, granted))
    }
}

impl Catalog {
    /// All that `pack` can read in this catalog. [`actions`](Self::actions) has what it can change.
    pub(crate) fn summary(&self, pack: &Pack) -> Summary {
        let is_own = |reading: &Reading<'_>| pack_of(reading.id) == pack.manifest().name();
        let rules: Vec<_> = self
            .linked
            .rules
            .iter()
            .flat_map(of_rule)
            .filter(is_own)
            .collect();
        let remedies: Vec<_> = self
            .linked
            .remedies
            .iter()
            .flat_map(of_remedy)
            .filter(is_own)
            .collect();

        let mut summary = Summary::default();
        summary
            .rules
            .extend(rules.iter().map(|reading| reading.id.to_owned()));
        let mut kinds = BTreeMap::<&Resource, Fields>::new();
        for reading in rules.iter().chain(&remedies) {
            reading
                .kinds()
                .for_each(|(kind, fields)| kinds.entry(kind).or_default().merge(fields));
            summary
                .promql
                .extend(reading.footprint.promql.iter().cloned());
            let access = reading.footprint.access.iter();
            summary
                .grants
                .extend(access.map(|it| (*it, reading.permissions.grants.contains(it))));
        }
        summary
            .reads
            .extend(kinds.into_iter().map(|(resource, fields)| {
                Read {
                    api_version: resource.api_version(),
                    kind: resource.kind().to_owned(),
                    fields: match fields {
                        _ if fields == Fields::all() => vec!["*".to_owned()],
                        _ => fields
                            .paths()
                            .into_iter()
                            .filter(|path| !path.is_empty())
                            .collect(),
                    },
                }
            }));
        summary
    }
}
