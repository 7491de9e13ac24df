//! An action, with the parts of it that are CEL: its precondition and its check.

use std::sync::Arc;

use serde_json::Value as Json;

use super::MAX_MESSAGE_BYTES;
use super::settings::widen_numbers;
use crate::Error;
use crate::engine::action::{Action, Plan, Reason, Refusal};
use crate::engine::check::{Check, Conditions};
use crate::engine::query::{Footprint, ObjectRef, Survey};
use crate::engine::scope::{
    Declarations, Frame, PackContext, Permissions, Scope, Stop, Surroundings,
};
use crate::language::cel::{Arena, Value};
use crate::supply::pack::action::ActionDocument;

const MAX_PARAMS_BYTES: usize = 16 << 10;

#[derive(Debug)]
pub(crate) struct CompiledAction {
    /// Within its pack.
    pub(crate) name: String,
    pub(crate) action: Action,
    pub(crate) granted: bool,
    pub(crate) check: Option<Arc<Check>>,
    /// What planning reads.
    pub(crate) footprint: Footprint,
    scope: Scope,
    when: Conditions,
}

impl CompiledAction {
    pub(crate) fn compile(
        document: &ActionDocument,
        action: Action,
        granted: bool,
        check: Option<Arc<Check>>,
        context: &PackContext<'_>,
    ) -> Result<Self, Error> {
        let scope = Scope::new(context)?.declare(&Declarations::of_action(document), context)?;
        let unworded = "the action's `when` does not hold";
        let when = Conditions::compile(document.when.as_ref(), unworded, &scope, context)?;

        let mut survey = Survey::new(&scope);
        survey.consume(when.expressions());
        let mut footprint = survey.finish();
        footprint.object.merge(&action.fields());
        let name = document.name.to_string();
        Ok(Self {
            name,
            action,
            granted,
            check,
            footprint,
            scope,
            when,
        })
    }

    pub(crate) fn grant(&self) -> Result<(), Refusal> {
        if self.granted {
            Ok(())
        } else {
            Err(self.refuse(Reason::NotGranted, "the admin has not granted this action"))
        }
    }

    /// A refusal from here is not yet [`redacted`](Self::redacted).
    pub(crate) fn plan(
        &self,
        target: Value<'_>,
        params: &Json,
        surroundings: &Surroundings<'_>,
        permissions: &Permissions,
    ) -> Result<Result<Plan, Refusal>, Stop> {
        let typed = self.typed(params);
        let arena = Arena::default();
        let frame = Frame::new(&arena, &self.scope, surroundings, permissions, target);
        let explain = |halt| frame.explain("", halt);

        let object = frame.cx.to_json(target).map_err(explain)?;
        if let Err(refusal) = self.admit(&ObjectRef::from_json(&object), params, permissions) {
            return Ok(Err(refusal));
        }
        frame.give("params", frame.cx.borrow_json(&typed).map_err(explain)?);
        if let Some(message) = self.when.first_that_is(false, &frame)? {
            return Ok(Err(self.refuse(Reason::Precondition, message)));
        }
        let redact = |text: &str| permissions.redactor.redact(text).into_owned();
        Ok(self
            .action
            .plan(&object, params, surroundings.now(), redact))
    }

    /// Checks all that a precondition may take for granted.
    fn admit(
        &self,
        target: &ObjectRef,
        params: &Json,
        permissions: &Permissions,
    ) -> Result<(), Refusal> {
        self.grant()?;
        if permissions.excludes(target.namespace()) {
            return Err(self.refuse(Reason::NotGranted, "the admin has excluded this namespace"));
        }
        // A plan shows its parameters as they are, so they must have nothing to hide or to cut.
        let mut shown = params.clone();
        permissions
            .redactor
            .redact_json(&mut shown, MAX_PARAMS_BYTES);
        if shown != *params {
            return Err(self.refuse(
                Reason::Schema,
                "the parameters hold a secret, or more than 16 KiB",
            ));
        }
        self.action.admit(target, params)
    }

    /// The parameters as CEL sees them.
    pub(crate) fn typed(&self, params: &Json) -> Json {
        let mut typed = params.clone();
        widen_numbers(self.action.params_schema(), &mut typed);
        typed
    }

    pub(crate) fn refuse(&self, reason: Reason, why: impl Into<String>) -> Refusal {
        Refusal::new(self.action.id(), reason, why)
    }

    pub(crate) fn redacted(refusal: Refusal, permissions: &Permissions) -> Refusal {
        refusal.map_text(|text| permissions.redactor.redact_within(text, MAX_MESSAGE_BYTES))
    }
}
