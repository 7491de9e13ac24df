//! `get` with a `reference`: the object that a field such as `scaleTargetRef` names.

use super::{Arguments, target};
use crate::Error;
use crate::engine::query::metadata::text;
use crate::engine::query::{Resource, Survey};
use crate::engine::scope::{Access, Expr, Frame, Stop};
use crate::language::cel::{Evaluation, Halt, Origin, Value};
use crate::language::object::Key;
use crate::language::schema::split;
use crate::supply::pack::query;

const MAX_KINDS: usize = 16;

#[derive(Debug)]
pub(in crate::engine) struct Referenced {
    /// Fixed at load, so that the roles, the watches and the projection cover them.
    pub(super) kinds: Vec<Resource>,
    pub(super) reference: Expr,
}

impl Referenced {
    pub(super) fn compile(
        form: query::Referenced<'_>,
        args: &Arguments<'_>,
    ) -> Result<Self, Error> {
        if !(1..=MAX_KINDS).contains(&form.kinds.len()) {
            let message = format!("a `reference` needs 1 to {MAX_KINDS} `kinds`");
            return Err(form.reference.error(message));
        }
        let kinds = form
            .kinds
            .iter()
            .map(|it| Resource::named(&it.api_version, &it.kind));
        Ok(Self {
            kinds: kinds.collect::<Result<_, _>>()?,
            reference: args.required(form.reference)?,
        })
    }

    pub(super) fn answer<'a>(&'a self, frame: &Frame<'a>) -> Evaluation<'a> {
        let Some(reference) = frame.argument(&self.reference)? else {
            return Ok(Value::NONE);
        };
        let Some(name) = text(reference, Key::NAME) else {
            return Err(frame.cx.expected("a reference with a `name`", reference));
        };
        let resource = self.kind_of(frame, reference)?;
        let namespace = match text(reference, Key::NAMESPACE) {
            None => target::own_namespace(frame),
            namespace => target::permit(frame, namespace)?,
        };
        let found = target::find(frame, resource, namespace, name)?;
        let found = found.filter(|it| target::same_uid(it.uid(), text(reference, Key::UID)));
        frame.cx.optional(found.map(Value::from))
    }

    /// A kind that is not listed skips the rule, since its object must not look absent.
    fn kind_of<'a>(&self, frame: &Frame<'a>, reference: Value<'a>) -> Result<&Resource, Halt<'a>> {
        let kind = match (text(reference, Key::KIND), self.kinds.as_slice()) {
            (Some(kind), _) => kind,
            (None, [only]) => only.kind(),
            (None, _) => return Err(frame.cx.error("the reference has no `kind`")),
        };
        let group = group_of(reference);
        let is_meant = |it: &&Resource| it.is(group.unwrap_or(it.group()), kind);
        self.kinds.iter().find(is_meant).ok_or_else(|| {
            let why = "a reference is to a kind that its query does not list";
            frame.halt(Stop::Skipped(why.to_owned()))
        })
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) -> Origin {
        survey.consume([&self.reference]);
        survey.footprint.access.insert(Access::OtherNamespaces);
        survey.list_any(&self.kinds)
    }
}

/// Kubernetes has three ways to write it. An empty `apiGroup` or `group` is the core group.
fn group_of(reference: Value<'_>) -> Option<&str> {
    match text(reference, Key::API_VERSION) {
        Some(api_version) => Some(split(api_version).0),
        None => reference
            .field("apiGroup")
            .or(reference.field("group"))?
            .as_str(),
    }
}
