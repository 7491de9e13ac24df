//! All that a catalog can read: for its projection, for its roles, and for a reviewer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;

use super::{Catalog, Pack};
use crate::object::{Fields, Object, Projection};
use crate::query::{Access, Clearance, Footprint, Resource};
use crate::rule::{Remedy, Rule};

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

/// What the catalog reads, given the grants.
#[derive(Debug)]
pub(super) struct Reads {
    pub(super) projection: Projection,
    /// What is read of the objects that queries give. It names just the kinds that they list.
    pub(super) of_answers: Projection,
    subjects: BTreeSet<Resource>,
    queried: BTreeSet<Resource>,
    /// Custom groups of which an `owner` query may pass through any kind.
    groups: BTreeSet<String>,
    logs: bool,
    /// Those of ReplicaSet and Job that are listed anyway.
    pub(super) controllers: Vec<Resource>,
}

/// One part of a catalog that evaluates expressions.
struct Reading<'c> {
    id: &'c str,
    subjects: &'c [Resource],
    footprint: &'c Footprint,
    clearance: &'c Clearance,
}

impl Reading<'_> {
    fn kinds(&self) -> impl Iterator<Item = (&Resource, &Fields)> {
        let subjects = self
            .subjects
            .iter()
            .map(|resource| (resource, &self.footprint.object));
        subjects.chain(self.answers())
    }

    fn answers(&self) -> impl Iterator<Item = (&Resource, &Fields)> {
        let kinds = self.footprint.kinds.iter();
        kinds.map(|(resource, fields)| (resource, fields))
    }

    fn may_read(&self, resource: &Resource) -> bool {
        !resource.is_secret() || self.clearance.grants.contains(&Access::SecretMetadata)
    }

    fn queried(&self) -> impl Iterator<Item = &Resource> {
        let kinds = self.footprint.kinds.iter().map(|(resource, _)| resource);
        kinds.filter(|resource| self.may_read(resource))
    }

    fn reads_logs(&self) -> bool {
        self.footprint.access.contains(&Access::Logs)
            && self.clearance.grants.contains(&Access::Logs)
    }
}

fn of_rule(rule: &Rule) -> impl Iterator<Item = Reading<'_>> {
    let detection = &*rule.detection;
    let own = (&detection.id, &detection.footprint, &rule.clearance);
    let causes = rule
        .causes
        .iter()
        .map(|it| (&it.diagnosis.id, &it.diagnosis.footprint, &it.clearance));
    let subjects = detection.resources.as_slice();
    [own]
        .into_iter()
        .chain(causes)
        .map(move |(id, footprint, clearance)| Reading {
            id,
            subjects,
            footprint,
            clearance,
        })
}

/// The reading of a granted action, and then that of its check.
fn of_remedy(
    (remedy, clearance): &(Arc<Remedy>, Arc<Clearance>),
) -> impl Iterator<Item = Reading<'_>> {
    let footprints = [&remedy.footprint]
        .into_iter()
        .chain(remedy.check.iter().map(|it| &it.footprint));
    let (id, subjects) = (
        remedy.action.id(),
        std::slice::from_ref(remedy.action.resource()),
    );
    footprints
        .filter(|_| remedy.granted)
        .map(move |footprint| Reading {
            id,
            subjects,
            footprint,
            clearance,
        })
}

impl Reads {
    pub(super) fn new(rules: &[Rule], remedies: &[(Arc<Remedy>, Arc<Clearance>)]) -> Self {
        let of_rules: Vec<_> = rules.iter().flat_map(of_rule).collect();
        let of_remedies: Vec<_> = remedies.iter().flat_map(of_remedy).collect();
        let all = || of_rules.iter().chain(&of_remedies);

        let subjects = of_rules
            .iter()
            .flat_map(|it| it.subjects.iter().filter(|kind| it.may_read(kind)));
        let subjects: BTreeSet<_> = subjects.cloned().collect();
        let queried: BTreeSet<_> = all().flat_map(Reading::queried).cloned().collect();
        let controllers = [
            Resource::new("apps/v1", "ReplicaSet"),
            Resource::new("batch/v1", "Job"),
        ];
        let controllers: Vec<_> = controllers
            .into_iter()
            .filter(|it| subjects.contains(it) || queried.contains(it))
            .collect();

        // A query may give the target of an action, of which that action reads more. Checks make
        // requests of their own.
        let of_plans: Vec<_> = remedies
            .iter()
            .filter_map(|it| of_remedy(it).next())
            .collect();
        let of_queries = of_rules.iter().flat_map(Reading::answers);
        let of_targets = of_plans.iter().flat_map(Reading::kinds);
        let listed = queried.iter().chain(&controllers);
        let listed: BTreeSet<_> = listed.map(|it| (it.group(), it.kind())).collect();
        let identity = Fields::default();
        let answers = of_queries
            .chain(of_targets)
            .filter(|(it, _)| it.is_generic() || listed.contains(&(it.group(), it.kind())))
            .chain(controllers.iter().map(|it| (it, &identity)));

        let projection = project(all().flat_map(Reading::kinds));
        Self {
            of_answers: project(answers).sharing_with(&projection),
            projection,
            controllers,
            subjects,
            queried,
            groups: all().flat_map(|it| &it.footprint.groups).cloned().collect(),
            logs: all().any(Reading::reads_logs),
        }
    }
}

fn project<'r>(kinds: impl Iterator<Item = (&'r Resource, &'r Fields)>) -> Projection {
    let (generic, named): (Vec<_>, Vec<_>) = kinds.partition(|(it, _)| it.is_generic());
    let mut any_custom = Fields::default();
    generic
        .into_iter()
        .for_each(|(_, fields)| any_custom.merge(fields));
    let named = named
        .into_iter()
        .map(|(it, fields)| (it.group(), it.kind(), fields));
    Projection::new(named, &any_custom)
}

impl Catalog {
    /// All that `pack` can read in this catalog. [`actions`](Self::actions) has what it can change.
    pub fn summary(&self, pack: &Pack) -> Summary {
        let is_own =
            |reading: &Reading<'_>| reading.id.split('/').next() == Some(pack.manifest().name());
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
                .extend(access.map(|it| (*it, reading.clearance.grants.contains(it))));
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

    /// What detections look at. A pattern's group, version or kind may be `*`.
    pub(crate) fn subjects(&self) -> &BTreeSet<Resource> {
        &self.linked.reads.subjects
    }

    /// What queries list, those of granted actions and their checks included.
    pub(crate) fn queried(&self) -> &BTreeSet<Resource> {
        &self.linked.reads.queried
    }

    pub(crate) fn reads_logs(&self) -> bool {
        self.linked.reads.logs
    }

    /// What the precondition and the check of a granted action list, and whether they read logs.
    pub(crate) fn action_reads(&self, id: &str) -> (BTreeSet<Resource>, bool) {
        let readings = self.linked.remedies.iter().flat_map(of_remedy);
        let readings: Vec<_> = readings.filter(|reading| reading.id == id).collect();
        let kinds = readings.iter().flat_map(Reading::queried).cloned();
        (kinds.collect(), readings.iter().any(Reading::reads_logs))
    }

    /// As much of `object` as queries can read, if any could ask for it. It must have been built
    /// with this catalog's projection.
    pub(crate) fn as_answer(&self, object: &Object) -> Option<Object> {
        let Reads {
            of_answers, groups, ..
        } = &self.linked.reads;
        let (group, kind) = (object.group(), object.kind());
        let on_the_way = || {
            groups
                .contains(group)
                .then(|| of_answers.fields(group, kind))
        };
        let fields = of_answers.named(group, kind).or_else(on_the_way)?;
        Some(object.narrowed(fields))
    }
}
