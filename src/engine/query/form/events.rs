//! `events`: what has happened to an object, newest first.

use std::cmp::Reverse;

use super::Arguments;
use super::target::{self, CANDIDATE_COST, Target};
use crate::Error;
use crate::engine::query::metadata::text;
use crate::engine::query::topic::Term;
use crate::engine::query::{Resource, Survey};
use crate::engine::scope::{Expr, Frame};
use crate::language::cel::{Evaluation, Origin, Value};
use crate::language::object::{Key, Object};
use crate::supply::pack::query;

/// Where an Event may say when it last happened, best first.
const TIMES: [&[&str]; 5] = [
    &["series", "lastObservedTime"],
    &["lastTimestamp"],
    &["eventTime"],
    &["firstTimestamp"],
    &["metadata", "creationTimestamp"],
];

const SUBJECT: [&[&str]; 4] = [
    &["involvedObject", "kind"],
    &["involvedObject", "namespace"],
    &["involvedObject", "name"],
    &["involvedObject", "uid"],
];

#[derive(Debug)]
pub(in crate::engine) struct Events {
    resource: Resource,
    pub(super) of: Option<Expr>,
}

impl Events {
    pub(super) fn compile(form: &query::Events, args: &Arguments<'_>) -> Result<Self, Error> {
        Ok(Self {
            resource: Resource::new("v1", "Event"),
            of: args.optional(form.of.as_ref())?,
        })
    }

    pub(super) fn answer<'a>(&'a self, frame: &Frame<'a>) -> Evaluation<'a> {
        let Some(of) = Target::of(frame, self.of.as_ref())? else {
            return frame.cx.list([]);
        };
        let key = Term::Subject(of.kind, of.name);
        let table = target::table(frame, &self.resource, of.permitted(frame)?.namespace, [key])?;

        let mut events = Vec::new();
        for partition in table
            .into_iter()
            .flat_map(|table| table.partitions(of.namespace))
        {
            let positions = partition.find(key);
            frame
                .cx
                .charge(positions.len() as u64 * 4 * CANDIDATE_COST)?;
            let candidates = positions.filter_map(|at| partition.objects().get(at));
            let visible = candidates.filter(|event| target::is_visible(frame, event));
            events.extend(visible.filter(|event| is_about(event, of)));
        }
        events.sort_by_cached_key(|event| Reverse(time(event)));
        frame.cx.list(events.into_iter().map(Value::from))
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) -> Origin {
        survey.identify(&self.of);
        survey
            .list(&self.resource, &[&TIMES[..], &SUBJECT].concat())
            .in_list()
    }
}

fn is_about(event: &Object, of: Target<'_>) -> bool {
    let subject = Value::from(event)
        .at(Key::INVOLVED_OBJECT)
        .unwrap_or(Value::Null);
    // The kubelet gives a Node's name as its uid.
    let uid = text(subject, Key::UID).filter(|uid| *uid != of.name);
    text(subject, Key::KIND) == Some(of.kind)
        && text(subject, Key::NAME) == Some(of.name)
        && text(subject, Key::NAMESPACE).is_none_or(|namespace| Some(namespace) == of.namespace)
        && target::same_uid(uid, of.uid)
}

fn time(event: &Object) -> Option<jiff::Timestamp> {
    TIMES
        .iter()
        .find_map(|path| event.root().at(path)?.as_str()?.parse().ok())
}
