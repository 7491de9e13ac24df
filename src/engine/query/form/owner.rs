//! `owner`: the nearest object of a kind, up the chain of owner references.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::Arguments;
use super::target::{self, CANDIDATE_COST, Target};
use crate::Error;
use crate::engine::query::metadata::{metadata, references, text};
use crate::engine::query::resource::is_kind;
use crate::engine::query::topic::Term;
use crate::engine::query::{ObjectRef, Resource, Survey};
use crate::engine::scope::{Expr, Frame, Surroundings};
use crate::language::cel::{Evaluation, Origin, Value};
use crate::language::object::{Key, Object, is_custom_group};
use crate::language::schema::split;
use crate::supply::pack::query;

/// The most owners that one search passes through. It also ends a cycle.
const MAX_HOPS: usize = 16;

/// The built-in kinds that both own and are owned.
const CONTROLLERS: [(&str, &str); 6] = [
    ("apps/v1", "ReplicaSet"),
    ("batch/v1", "Job"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("batch/v1", "CronJob"),
];

#[derive(Debug)]
pub(in crate::engine) struct Owner {
    pub(super) resource: Resource,
    pub(super) of: Option<Expr>,
    /// Fixed at load, so that the roles which a pack needs can be printed.
    through: Vec<Resource>,
}

impl Owner {
    pub(super) fn compile(form: &query::Owner, args: &Arguments<'_>) -> Result<Self, Error> {
        let resource = Resource::named(&form.api_version, &form.kind)?;
        let through = match &form.through {
            Some(names) => {
                let named = names
                    .iter()
                    .map(|name| Resource::named(&name.api_version, &name.kind));
                named.collect::<Result<_, _>>()?
            }
            None => {
                let leads_there =
                    |&(_, kind): &(&str, &str)| match (resource.group(), resource.kind()) {
                        ("apps", "Deployment") => kind == "ReplicaSet",
                        ("batch", "CronJob") => kind == "Job",
                        (group, _) => is_custom_group(group),
                    };
                let controllers = CONTROLLERS.into_iter().filter(leads_there);
                controllers
                    .map(|(version, kind)| Resource::new(version, kind))
                    .collect()
            }
        };
        let of = args.optional(form.of.as_ref())?;
        Ok(Self {
            resource,
            of,
            through,
        })
    }

    pub(super) fn answer<'a>(&'a self, frame: &Frame<'a>) -> Evaluation<'a> {
        let Some(start) = Target::of(frame, self.of.as_ref())? else {
            return Ok(Value::NONE);
        };
        // Nearly every object has one owner, so only further ones take memory.
        let mut next = Some((start.permitted(frame)?.value, start.namespace));
        let mut later = VecDeque::new();
        for _ in 0..MAX_HOPS {
            let Some((owned, namespace)) = next.take().or_else(|| later.pop_front()) else {
                return Ok(Value::NONE);
            };
            for reference in references(owned) {
                frame.cx.charge(CANDIDATE_COST)?;
                let (Some(resource), Some(name)) =
                    (self.followed(reference), text(reference, Key::NAME))
                else {
                    continue;
                };
                let owner = target::find(frame, &resource, namespace, name)?;
                match owner.filter(|owner| target::same_uid(owner.uid(), text(reference, Key::UID)))
                {
                    Some(owner) if *resource == self.resource => {
                        return frame.cx.optional(Some(owner.into()));
                    }
                    Some(owner) if next.is_none() && later.is_empty() => {
                        next = Some((owner.into(), owner.namespace()));
                    }
                    Some(owner) => later.push_back((owner.into(), owner.namespace())),
                    None => {}
                }
            }
        }
        Err(frame
            .cx
            .error("the chain of owners is longer than 16, or is a cycle"))
    }

    /// The kind to read for an owner reference, if the search goes that way.
    fn followed(&self, reference: Value<'_>) -> Option<Cow<'_, Resource>> {
        let (group, _) = split(text(reference, Key::API_VERSION)?);
        let kind = text(reference, Key::KIND)?;
        let mut known = [&self.resource].into_iter().chain(&self.through);
        known
            .find(|resource| resource.is(group, kind))
            .map(Cow::Borrowed)
            .or_else(|| {
                let is_sibling = self.custom_group() == Some(group) && is_kind(kind);
                is_sibling.then(|| Cow::Owned(Resource::new(&format!("{group}/*"), kind)))
            })
    }

    /// An add-on's kinds own each other, so any of the wanted kind's group may lie in between.
    fn custom_group(&self) -> Option<&str> {
        Some(self.resource.group()).filter(|group| is_custom_group(group))
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) -> Origin {
        survey.identify(&self.of);
        self.through
            .iter()
            .for_each(|resource| drop(survey.list(resource, &[])));
        survey
            .footprint
            .groups
            .extend(self.custom_group().map(str::to_owned));
        survey.list(&self.resource, &[])
    }
}

/// The controller of `object` or, where that is of one of the `listed` kinds, its controller.
pub(crate) fn top_controller(
    surroundings: &Surroundings<'_>,
    object: &Object,
    listed: &[Resource],
) -> Option<ObjectRef> {
    let direct = controller(object)?;
    let above = || {
        let resource = listed
            .iter()
            .find(|it| it.matches(direct.api_version(), direct.kind()))?;
        let namespace = object
            .namespace()
            .filter(|name| target::is_dns_name(name))?;
        let table = surroundings
            .table(resource, Some(namespace), [Term::Name(direct.name())])
            .ok()?;
        let owner = table.get(Some(namespace), direct.name())?;
        controller(owner).filter(|_| target::same_uid(owner.uid(), direct.uid()))
    };
    above().or(Some(direct))
}

/// Whether the frame's object names `candidate` as an owner, or an `owner` query has led there.
pub(crate) fn is_owner(frame: &Frame<'_>, candidate: &ObjectRef) -> bool {
    let is_named = |kind, name| kind == Some(candidate.kind()) && name == Some(candidate.name());
    references(frame.object).any(|it| is_named(text(it, Key::KIND), text(it, Key::NAME)))
        || frame
            .owners_found()
            .any(|it| is_named(text(it, Key::KIND), metadata(it, Key::NAME)))
}

/// The owner that controls `object`, or its only one.
pub(crate) fn controller(object: &Object) -> Option<ObjectRef> {
    let controls =
        |reference: &Value<'_>| matches!(reference.at(Key::CONTROLLER), Some(Value::Bool(true)));
    let only = references(object.into()).nth(1).is_none();
    let reference = references(object.into()).find(|reference| only || controls(reference))?;
    let [api_version, kind, name] =
        [Key::API_VERSION, Key::KIND, Key::NAME].map(|field| text(reference, field));
    // A static Pod's Node is where it runs, not what made it.
    let kind = kind.filter(|kind| *kind != "Node")?;
    Some(ObjectRef::new(
        api_version?,
        kind,
        object.namespace(),
        name?,
        text(reference, Key::UID),
    ))
}
