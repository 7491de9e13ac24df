//! All that a catalog can read: for its projection and for its roles.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Catalog;
use crate::engine::query::{Footprint, Resource};
use crate::engine::rule::{CompiledAction, Rule};
use crate::engine::scope::{Access, Permissions};
use crate::language::object::{Fields, Object, Projection};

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
pub(super) struct Reading<'c> {
    pub(super) id: &'c str,
    subjects: &'c [Resource],
    pub(super) footprint: &'c Footprint,
    pub(super) permissions: &'c Permissions,
}

impl Reading<'_> {
    pub(super) fn kinds(&self) -> impl Iterator<Item = (&Resource, &Fields)> {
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
        !resource.is_secret() || self.permissions.grants.contains(&Access::SecretMetadata)
    }

    fn queried(&self) -> impl Iterator<Item = &Resource> {
        let kinds = self.footprint.kinds.iter().map(|(resource, _)| resource);
        kinds.filter(|resource| self.may_read(resource))
    }

    fn reads_logs(&self) -> bool {
        self.uses(Access::Logs)
    }

    fn uses(&self, access: Access) -> bool {
        self.footprint.access.contains(&access) && self.permissions.grants.contains(&access)
    }
}

pub(super) fn of_rule(rule: &Rule) -> impl Iterator<Item = Reading<'_>> {
    let detection = &*rule.detection;
    let own = (&detection.id, &detection.footprint, &rule.permissions);
    let causes = rule
        .causes
        .iter()
        .map(|it| (&it.diagnosis.id, &it.diagnosis.footprint, &it.permissions));
    let subjects = detection.resources.as_slice();
    [own]
        .into_iter()
        .chain(causes)
        .map(move |(id, footprint, permissions)| Reading {
            id,
            subjects,
            footprint,
            permissions,
        })
}

/// The reading of a granted action, and then that of its check.
pub(super) fn of_remedy(
    (remedy, permissions): &(Arc<CompiledAction>, Arc<Permissions>),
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
            permissions,
        })
}

impl Reads {
    pub(super) fn new(
        rules: &[Rule],
        remedies: &[(Arc<CompiledAction>, Arc<Permissions>)],
        subject_fields: &Fields,
    ) -> Self {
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
        let stand_ins = stand_ins_for_slices(&queried);
        let answers = of_queries
            .chain(of_targets)
            .filter(|(it, _)| it.is_generic() || listed.contains(&(it.group(), it.kind())))
            .chain(controllers.iter().map(|it| (it, &identity)))
            .chain(&stand_ins);

        let of_subjects = subjects.iter().map(|it| (it, subject_fields));
        let projection = project(
            all()
                .flat_map(Reading::kinds)
                .chain(of_subjects)
                .chain(&stand_ins),
        );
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

/// What a scan of files needs to derive EndpointSlices, where a rule asks for them and there are none.
fn stand_ins_for_slices(queried: &BTreeSet<Resource>) -> BTreeMap<Resource, Fields> {
    const PATHS: [(&str, &str); 3] = [
        ("Endpoints", "subsets"),
        (
            "Service",
            "spec.ports spec.publishNotReadyAddresses spec.selector spec.type",
        ),
        (
            "Pod",
            "metadata.deletionTimestamp metadata.labels spec.nodeName status.phase status.podIP \
             status.conditions.*.type status.conditions.*.status \
             spec.containers.*.ports spec.initContainers.*.ports",
        ),
    ];

    if !queried.iter().any(|it| it.kind() == "EndpointSlice") {
        return BTreeMap::new();
    }
    let stand_in = |(kind, paths): (&str, &str)| {
        let mut fields = Fields::default();
        for path in paths.split(' ') {
            fields.add(&Vec::from_iter(path.split('.')));
        }
        (Resource::new("v1", kind), fields)
    };
    PATHS.map(stand_in).into()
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
    /// What detections look at. A pattern's group, version or kind may be `*`.
    pub(crate) fn subjects(&self) -> &BTreeSet<Resource> {
        &self.linked.reads.subjects
    }

    /// What queries list, those of granted actions and their checks included.
    pub(crate) fn queried(&self) -> &BTreeSet<Resource> {
        &self.linked.reads.queried
    }

    /// Builds objects that hold just the fields which queries can read.
    pub(crate) fn projection_of_answers(&self) -> &Projection {
        &self.linked.reads.of_answers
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

    /// Whether they may read in another namespace than the target's.
    pub(crate) fn action_leaves_namespace(&self, id: &str) -> bool {
        let mut readings = self.linked.remedies.iter().flat_map(of_remedy);
        readings.any(|reading| reading.id == id && reading.uses(Access::OtherNamespaces))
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
