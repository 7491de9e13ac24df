//! `get`: one object, by name.

use super::{Arguments, target};
use crate::Error;
use crate::engine::query::{Resource, Survey};
use crate::engine::scope::{Access, Expr, Frame};
use crate::language::cel::{Evaluation, Origin, Value};
use crate::supply::pack::query;

#[derive(Debug)]
pub(in crate::engine) struct Get {
    pub(super) resource: Resource,
    pub(super) name: Expr,
    pub(super) namespace: Option<Expr>,
}

impl Get {
    pub(super) fn compile(form: query::Named<'_>, args: &Arguments<'_>) -> Result<Self, Error> {
        Ok(Self {
            resource: Resource::named(form.api_version, form.kind)?,
            name: args.required(form.name)?,
            namespace: args.optional(form.namespace)?,
        })
    }

    pub(super) fn answer<'a>(&'a self, frame: &Frame<'a>) -> Evaluation<'a> {
        let Some(name) = frame
            .text(Some(&self.name))?
            .filter(|name| !name.is_empty())
        else {
            return Ok(Value::NONE);
        };
        let namespace = match frame.text(self.namespace.as_ref())? {
            None => target::own_namespace(frame),
            Some("") => None,
            namespace => target::permit(frame, namespace)?,
        };
        let found = target::find(frame, &self.resource, namespace, name)?;
        frame.cx.optional(found.map(Value::from))
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) -> Origin {
        survey.consume(self.namespace.iter().chain([&self.name]));
        if self.namespace.is_some() {
            survey.footprint.access.insert(Access::OtherNamespaces);
        }
        survey.list(&self.resource, &[])
    }
}
