//! Narrows a report to what somebody has asked about. Rules and queries still see everything.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use foldhash::HashMap;

use super::{KindName, LabelSelector, names_rule};
use crate::Error;
use crate::base::error::did_you_mean;
use crate::engine::query::{Identity, Resource, controller};
use crate::engine::report::{Finding, Gone, ObjectRef, Report, Severity, Sighting};
use crate::language::object::Object;

/// The flags of `scan` that choose what is shown. The default asks for everything.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// Only the problems that touch this object, or what it owns.
    pub target: Option<Target>,
    /// The namespace of the scan, and so of the target.
    pub namespace: Option<String>,
    /// Only findings on objects with these labels.
    pub selector: Option<LabelSelector>,
    /// Only findings with one of these detections or diagnoses, if there are any.
    pub rules: Vec<String>,
    /// Only findings that are at least this severe.
    pub min_severity: Option<Severity>,
}

/// An object, as `KIND/NAME`.
#[derive(Clone, Debug)]
pub struct Target {
    kind: KindName,
    name: String,
    written: String,
}

/// A report that has been narrowed.
#[derive(Debug)]
pub struct Narrowed {
    /// What is left.
    pub report: Report,
    /// The ids of the findings that touch the target.
    pub touching: HashSet<String>,
    /// How many open findings were left out.
    pub left_out: usize,
}

impl Question {
    /// What [`narrow`](Self::narrow) will need to know of an object, which by then is gone.
    pub(crate) fn sight(&self, object: &Object) -> Option<Box<Sighting>> {
        let is_labelled = self.selector.iter().any(|it| it.matches(object));
        let owner = self.target.as_ref().and_then(|_| controller(object));
        let is_of_kind = |target: &Target| target.kind.is(object.group(), object.kind());
        if !is_labelled && owner.is_none() && !self.target.iter().any(is_of_kind) {
            return None;
        }
        Some(Box::new(Sighting {
            object: object.into(),
            owner,
            is_labelled,
        }))
    }

    /// Whether a finding passes the filters by rule and by severity.
    pub fn admits(&self, finding: &Finding) -> bool {
        let diagnoses = finding.diagnoses().iter().map(|it| it.rule());
        self.admits_rules(finding.severity(), diagnoses.chain([finding.rule()]))
    }

    fn admits_rules<'r>(&self, severity: Severity, mut ids: impl Iterator<Item = &'r str>) -> bool {
        let is_wanted = |id| self.rules.iter().any(|it| names_rule(it, id));
        Some(severity) >= self.min_severity && (self.rules.is_empty() || ids.any(is_wanted))
    }

    /// Narrows the report of a catalog that was asked this question.
    ///
    /// # Errors
    ///
    /// If there is no such object as the target, or none with the selector's labels.
    pub fn narrow(&self, mut report: Report) -> Result<Narrowed, Error> {
        let sightings = std::mem::take(&mut report.sightings);
        let (mut touching, mut related) = (HashSet::new(), None);
        if let Some(target) = &self.target {
            let owned = self.owned(&sightings);
            let is_meant = |it: &ObjectRef| self.is_target(it) || owned.contains(&it.identity());
            let touches = |finding: &&Finding| finding.concerns().any(is_meant);
            touching.extend(report.all().filter(touches).map(|it| it.id.clone()));
            if touching.is_empty() && owned.is_empty() {
                return Err(unless_blind(
                    self.no_such_object(target, &sightings),
                    &report,
                ));
            }
            related = Some(with_problems(&report, &touching));
        }

        let labelled = sightings.iter().filter(|it| it.is_labelled);
        let labelled: HashSet<_> = labelled.map(|it| it.object.identity()).collect();
        if self.selector.is_some() && labelled.is_empty() {
            let error = self.saw_no("object with those labels");
            let error = error.with_hint("of a cluster it lists only the kinds that rules look at");
            return Err(unless_blind(error, &report));
        }
        let before = report.findings().len();
        report.retain(|finding| {
            self.admits(finding)
                && related.iter().all(|ids| ids.contains(finding.id()))
                && (self.selector.is_none() || labelled.contains(&finding.object().identity()))
        });
        report.gone.retain(|gone| self.admits_gone(gone));
        Ok(Narrowed {
            left_out: before - report.findings().len(),
            touching,
            report,
        })
    }

    /// A baseline has no labels, so a selector admits none of its problems.
    fn admits_gone(&self, gone: &Gone) -> bool {
        self.selector.is_none()
            && self.admits_rules(gone.severity(), gone.rules.iter().map(String::as_str))
            && (self.target.is_none() || gone.reached.iter().any(|it| self.is_target(it)))
            && (self.namespace.is_none()
                || (gone.reached.iter()).any(|it| it.namespace() == self.namespace.as_deref()))
    }

    fn is_target(&self, object: &ObjectRef) -> bool {
        let is_named = |target: &Target| target.name == object.name();
        self.target.iter().any(is_named) && self.could_be_target(object)
    }

    fn could_be_target(&self, object: &ObjectRef) -> bool {
        let (group, kind, namespace, _) = object.identity();
        let mut namespaces = self.namespace.iter().zip(namespace);
        self.target.iter().any(|it| it.kind.is(group, kind)) && namespaces.all(|(a, b)| a == b)
    }

    /// The target, and all that it owns through any chain of owners.
    fn owned<'s>(&self, sightings: &'s [Sighting]) -> HashSet<Identity<'s>> {
        let mut dependents = HashMap::<_, Vec<_>>::default();
        let mut queue = Vec::new();
        for Sighting { object, owner, .. } in sightings {
            if owner.iter().chain([object]).any(|it| self.is_target(it)) {
                queue.push(object.identity());
            }
            for (group, kind, namespace, name) in owner.iter().map(ObjectRef::identity) {
                // A reference does not say whether the owner has a namespace.
                for namespace in [namespace, None] {
                    let known = dependents.entry((group, kind, namespace, name));
                    known.or_default().push(object.identity());
                }
            }
        }
        let mut owned = HashSet::new();
        while let Some(object) = queue.pop() {
            owned.insert(object);
            queue.extend(dependents.remove(&object).into_iter().flatten());
        }
        owned
    }

    fn saw_no(&self, wanted: impl fmt::Display) -> Error {
        let place = self.namespace.as_ref();
        let place = place.map(|name| format!(" in the namespace `{name}`"));
        Error::invalid(format!(
            "the scan saw no {wanted}{}",
            place.unwrap_or_default()
        ))
    }

    fn no_such_object(&self, target: &Target, sightings: &[Sighting]) -> Error {
        let error = self.saw_no(target);
        let objects = sightings.iter().map(|it| &it.object);
        let of_kind = objects.filter(|it| self.could_be_target(it));
        let names: Vec<_> = of_kind.map(ObjectRef::name).collect();
        match did_you_mean(&target.name, names.iter().copied()) {
            Some(hint) => error.with_hint(hint),
            None if names.is_empty() => error.with_hint(
                "it saw nothing of that kind; of a cluster it lists only the kinds that rules look at",
            ),
            None => error,
        }
    }
}

/// A scan that could not read everything has not shown that the question is mistaken.
fn unless_blind(mistake: Error, report: &Report) -> Error {
    let Some(unread) = report.errors().iter().find(|it| it.object().is_none()) else {
        return mistake;
    };
    let message = format!("{}, but could not read everything", mistake.message());
    Error::retry(message).with_note(unread.to_string())
}

/// These findings, those that they follow from, and all that is in one problem with any of them.
fn with_problems(report: &Report, ids: &HashSet<String>) -> HashSet<String> {
    let by_id: HashMap<_, _> = report.all().map(|it| (it.id(), it)).collect();
    let mut related = HashSet::new();
    let mut queue: Vec<_> = ids.iter().map(String::as_str).collect();
    while let Some(id) = queue.pop() {
        if related.insert(id.to_owned()) {
            queue.extend(by_id.get(id).into_iter().flat_map(|it| it.symptom_of()));
        }
    }
    for problem in report.problems() {
        let members = || report.findings_of(problem).map(Finding::id);
        if members().any(|id| related.contains(id)) {
            related.extend(members().map(str::to_owned));
        }
    }
    related
}

impl Target {
    /// Whether its kind is this one, which a cluster also knows by `aliases`.
    pub(crate) fn is_of<'a>(
        &self,
        kind: &Resource,
        mut aliases: impl Iterator<Item = &'a String>,
    ) -> bool {
        self.kind.is(kind.group(), kind.kind()) || aliases.any(|it| self.kind.is(kind.group(), it))
    }

    /// The same object, given that its kind is in fact this one.
    #[must_use]
    pub(crate) fn of_kind(self, kind: &Resource) -> Self {
        let kind = KindName::from(format!("{}.{}", kind.kind(), kind.group()));
        Self { kind, ..self }
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.split('/').collect::<Vec<_>>()[..] {
            [kind, name] if !kind.is_empty() && !name.is_empty() => Ok(Self {
                kind: kind.to_owned().into(),
                name: name.to_owned(),
                written: text.to_owned(),
            }),
            _ => Err(Error::invalid(
                "expected KIND/NAME, such as deploy/web; a namespace goes after -n",
            )),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::printable(&self.written))
    }
}
