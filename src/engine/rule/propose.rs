//! The step from a diagnosis to a plan.

use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::{CompiledAction, Detection, Library, Recorder};
use crate::Error;
use crate::engine::action::{Plan, Reason, Refusal};
use crate::engine::query::{Resource, Survey};
use crate::engine::report::Proposal;
use crate::engine::scope::{Expr, Frame, Scope, Stop, unknown};
use crate::language::cel::Variables;
use crate::supply::pack::diagnosis as document;

#[derive(Debug)]
pub(super) struct Propose {
    remedy: Arc<CompiledAction>,
    /// The slot of the variable that holds the target.
    target: usize,
    when: Option<Expr>,
    params: Vec<(String, Expr)>,
}

impl Propose {
    pub(super) fn compile(
        document: &document::Propose,
        detection: &Detection,
        scope: &Scope,
        library: &Library<'_>,
    ) -> Result<Self, Error> {
        let remedies = || library.remedies.iter();
        let remedy = remedies().find(|remedy| remedy.name == *document.action);
        let remedy = remedy
            .ok_or_else(|| unknown(&document.action, "action", remedies().map(|it| &it.name)))?;

        let blame = document.target.as_ref().unwrap_or(&document.action);
        let name = document.target.as_ref().map_or("object", |name| name);
        let kinds = match name {
            "object" => Some(detection.resources.as_slice()),
            name => scope.single_object(name),
        };
        let (Some(target), Some(kinds)) = (scope.slot(name), kinds) else {
            return Err(blame.error(
                "a target is `object`, or a `with` variable whose query is a `get` or an `owner`",
            ));
        };
        let changed = remedy.action.resource();
        if !kinds
            .iter()
            .any(|kind: &Resource| kind.matches(&changed.api_version(), changed.kind()))
        {
            return Err(blame.error(format!(
                "the action changes a {changed}, which `{name}` never is"
            )));
        }

        Ok(Self {
            remedy: Arc::clone(remedy),
            target,
            when: scope.compile_optional(document.when.as_ref(), &library.context)?,
            params: scope.compile_each(&document.params, &library.context)?,
        })
    }

    /// A proposal that is not granted is refused before it reads anything.
    pub(super) fn survey(&self, survey: &mut Survey<'_>) {
        if self.remedy.granted {
            survey.visit(self.target);
            survey.consume(
                self.when
                    .iter()
                    .chain(self.params.iter().map(|(_, expr)| expr)),
            );
        }
    }

    /// Leaves the parameters in `params`, if it comes as far as them.
    pub(super) fn propose<'a>(
        &'a self,
        frame: &Frame<'a>,
        withheld: Option<&str>,
        params: &mut Option<Json>,
        recorder: &mut Recorder<'_>,
    ) -> Proposal {
        let results = self.plan(frame, withheld, params).unwrap_or_else(|stop| {
            recorder.optional::<()>(Err(stop.clone()));
            Err(self.remedy.refuse(Reason::Unevaluated, stop.to_string()))
        });
        match results {
            Ok(plan) => Proposal::Plan(Box::new(plan)),
            Err(refusal) => Proposal::Refused(CompiledAction::redacted(refusal, frame.permissions)),
        }
    }

    fn plan<'a>(
        &'a self,
        frame: &Frame<'a>,
        withheld: Option<&str>,
        params: &mut Option<Json>,
    ) -> Result<Result<Plan, Refusal>, Stop> {
        let refuse = |reason, why: &str| Ok(Err(self.remedy.refuse(reason, why)));
        if let Err(refusal) = self.remedy.grant() {
            return Ok(Err(refusal));
        }
        if let Some(why) = withheld {
            return refuse(Reason::Withheld, why);
        }
        let target = frame
            .get(self.target, &frame.cx)
            .map_err(|halt| frame.explain("", halt))?;
        let Some(target) = target.present() else {
            return refuse(Reason::NoTarget, "the object to change was not found");
        };
        if !self
            .when
            .as_ref()
            .map_or(Ok(true), |when| frame.test(when))?
        {
            return refuse(Reason::Withheld, "the proposal's `when` does not hold");
        }

        let mut values = Map::new();
        for (name, expr) in &self.params {
            values.extend(frame.json(expr)?.map(|value| (name.clone(), value)));
        }
        let params = params.insert(values.into());
        self.remedy
            .plan(target, params, frame.surroundings, frame.permissions)
    }
}
