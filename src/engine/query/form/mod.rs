//! The six forms of query, compiled in the scope of the rule that uses them.

mod events;
mod get;
mod join;
mod list;
mod logs;
mod metrics;
mod owner;
mod referenced;
mod target;

use std::slice;

pub(crate) use owner::{controller, is_owner, top_controller};

use super::{Resource, Survey};
use crate::Error;
use crate::engine::scope::{Compiler, Expr, Frame};
use crate::language::cel::{Evaluation, Halt, Origin};
use crate::supply::pack::Cel;
use crate::supply::pack::query::{Form, QueryDocument};

#[derive(Debug)]
pub(in crate::engine) enum Query {
    Get(Box<get::Get>),
    Referenced(Box<referenced::Referenced>),
    List(Box<list::List>),
    Owner(Box<owner::Owner>),
    Events(Box<events::Events>),
    Logs(Box<logs::Logs>),
    Metrics(Box<metrics::Metrics>),
    /// A query whose rule can do without its source.
    Optional(Box<Query>),
}

/// Compiles a query's arguments.
struct Arguments<'c> {
    names: &'c [&'c str],
    compiler: &'c Compiler,
}

impl Arguments<'_> {
    fn required(&self, text: &Cel) -> Result<Expr, Error> {
        self.compiler.compile(text, self.names)
    }

    fn optional(&self, text: Option<&Cel>) -> Result<Option<Expr>, Error> {
        text.map(|text| self.required(text)).transpose()
    }
}

impl Query {
    pub(in crate::engine) fn compile(
        document: &QueryDocument,
        names: &[&str],
        compiler: &Compiler,
    ) -> Result<Self, Error> {
        let (name, args) = (&document.name, &Arguments { names, compiler });
        let query = match document.form()? {
            Form::Get(form) => Self::Get(get::Get::compile(form, args)?.into()),
            Form::Referenced(form) => {
                Self::Referenced(referenced::Referenced::compile(form, args)?.into())
            }
            Form::List(form) => Self::List(list::List::compile(form, args)?.into()),
            Form::Owner(form) => Self::Owner(owner::Owner::compile(form, args)?.into()),
            Form::Events(form) => Self::Events(events::Events::compile(form, args)?.into()),
            Form::Logs(form) => Self::Logs(logs::Logs::compile(name, form, args)?.into()),
            Form::Promql(form) => {
                Self::Metrics(metrics::Metrics::compile(name, form, args)?.into())
            }
        };
        if document.optional {
            return Ok(Self::Optional(query.into()));
        }
        Ok(query)
    }

    pub(in crate::engine) fn answer<'a>(&'a self, frame: &Frame<'a>) -> Evaluation<'a> {
        match self {
            Self::Get(query) => query.answer(frame),
            Self::Referenced(query) => query.answer(frame),
            Self::List(query) => query.answer(frame),
            Self::Owner(query) => query.answer(frame),
            Self::Events(query) => query.answer(frame),
            Self::Logs(query) => query.answer(frame),
            Self::Metrics(query) => query.answer(frame),
            Self::Optional(query) => match query.answer(frame) {
                Err(Halt::Stopped) if frame.is_skipped() => match query.single_object() {
                    Some(_) => frame.cx.optional(None),
                    None => frame.cx.list([]),
                },
                answer => answer,
            },
        }
    }

    /// Notes what the query reads, and gives the origin of its answer.
    pub(in crate::engine) fn survey(&self, survey: &mut Survey<'_>) -> Origin {
        match self {
            Self::Get(query) => query.survey(survey),
            Self::Referenced(query) => query.survey(survey),
            Self::List(query) => query.survey(survey),
            Self::Owner(query) => query.survey(survey),
            Self::Events(query) => query.survey(survey),
            Self::Logs(query) => query.survey(survey),
            Self::Metrics(query) => query.survey(survey),
            Self::Optional(query) => query.survey(survey),
        }
    }

    /// The variables that its arguments read.
    pub(in crate::engine) fn slots(&self) -> Vec<usize> {
        match self {
            Self::Get(query) => slots(query.namespace.iter().chain([&query.name])),
            Self::Referenced(query) => slots([&query.reference]),
            Self::List(query) => query.slots(),
            Self::Owner(query) => slots(&query.of),
            Self::Events(query) => slots(&query.of),
            Self::Logs(query) => slots(query.of.iter().chain(&query.container)),
            Self::Metrics(query) => slots(query.arguments()),
            Self::Optional(query) => query.slots(),
        }
    }

    /// Whether it gives an owner of the rule's own object.
    pub(in crate::engine) fn is_owner(&self) -> bool {
        matches!(self, Self::Owner(query) if query.of.is_none())
    }

    pub(in crate::engine) fn single_object(&self) -> Option<&[Resource]> {
        match self {
            Self::Get(query) => Some(slice::from_ref(&query.resource)),
            Self::Referenced(query) => Some(&query.kinds),
            Self::Owner(query) => Some(slice::from_ref(&query.resource)),
            Self::Optional(query) => query.single_object(),
            _ => None,
        }
    }
}

fn slots<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<usize> {
    exprs
        .into_iter()
        .flat_map(|expr| &expr.slots)
        .copied()
        .collect()
}
