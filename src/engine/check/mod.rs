//! Tells whether an applied action worked.
//!
//! A check is a pure state machine. The catalog [starts](crate::engine::catalog::Catalog::start_check) it
//! and [advances](crate::engine::catalog::Catalog::check) it; all that it remembers is in its [`State`].

mod captured;
mod conditions;
mod state;

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::Value as Json;

use captured::Captured;
pub(crate) use conditions::Conditions;
pub use state::{State, Status};

use crate::Error;
use crate::engine::query::{Footprint, Survey};
use crate::engine::scope::{
    Declarations, Expr, Frame, PackContext, Permissions, Scope, Stop, Surroundings,
};
use crate::language::cel::{self, Arena, Limits, Origin, Program, Value};
use crate::language::object::{Fields, Object, Projection};
use crate::supply::pack::check::CheckDocument;

/// Whether the status describes the current spec. Controllers leave some conditions at old
/// generations for good, so conditions are stale only if all that have a generation are behind.
const IS_CURRENT: &str = "object.fresh() && cel.bind(
    dated, object.?status.?conditions.orValue([]).filter(c, has(c.observedGeneration)),
    dated.size() == 0 || dated.exists(c, object.condition(c.type).hasValue()))";

#[derive(Debug)]
pub(crate) struct Check {
    pub(crate) id: String,
    pack_digest: String,
    capture: Vec<(String, Expr)>,
    scope: Scope,
    succeeds: Conditions,
    fails: Conditions,
    pub(crate) stable_for: Duration,
    timeout: Duration,
    reads_before: bool,
    pub(crate) footprint: Footprint,
}

/// What one look at the target shows.
pub(crate) enum Sighting {
    Succeeds,
    Fails(String),
    /// Neither, for this reason.
    Undecided(String),
}

impl Check {
    pub(crate) fn compile(
        id: String,
        pack_digest: &str,
        document: &CheckDocument,
        context: &PackContext<'_>,
    ) -> Result<Self, Error> {
        let stable_for = document.stable_for.as_deref().copied().unwrap_or_default();
        if stable_for >= *document.timeout {
            return Err(document
                .name
                .error("`timeout` must be longer than `stableFor`"));
        }
        let scope = Scope::new(context)?.declare(&Declarations::of_check(document), context)?;
        let capture = scope.compile_each(&document.capture, context)?;
        let conditions =
            |written, unworded| Conditions::compile(written, unworded, &scope, context);
        let succeeds = conditions(Some(&document.succeeds), "`succeeds` does not hold")?;
        let fails = conditions(document.fails.as_ref(), "`fails` holds")?;

        let mut survey = Survey::new(&scope);
        survey.bind("before", Origin::root(0));
        for (_, expr) in &capture {
            survey.consume([expr]);
            if capture.iter().any(|(name, _)| survey.has_read(name)) {
                return Err(expr.error("a capture cannot depend on a captured variable"));
            }
        }
        for expr in fails.expressions().chain(succeeds.expressions()) {
            survey.follow(expr);
        }
        let reads_before = survey.has_read("before");
        let mut footprint = survey.finish();
        footprint.object.add(&["status", "observedGeneration"]);
        for field in ["type", "status", "observedGeneration"] {
            footprint.object.add(&["status", "conditions", "*", field]);
        }

        Ok(Self {
            id,
            pack_digest: pack_digest.to_owned(),
            capture,
            scope,
            succeeds,
            fails,
            stable_for,
            timeout: *document.timeout,
            reads_before,
            footprint,
        })
    }

    /// Captures what the check needs of the moment before `action` patches `before`.
    pub(crate) fn start(
        &self,
        action: &str,
        params: Json,
        before: &Object,
        surroundings: &Surroundings<'_>,
        permissions: &Permissions,
    ) -> Result<State, Stop> {
        let mut state = State::new(self, action, params, before, surroundings.now());
        if self.reads_before {
            state.stored.before = self.stored(before, permissions)?;
        }
        let arena = Arena::default();
        let frame = self.frame(&arena, &state, before, surroundings, permissions)?;
        let mut captured = BTreeMap::new();
        for (name, expr) in &self.capture {
            let value = Captured::new(frame.value(expr)?, &frame.cx, &permissions.redactor);
            captured.insert(name.clone(), frame.at(expr, value)?);
        }
        drop(frame);
        state.stored.captured = captured;
        Ok(state)
    }

    /// What is stored of `before`: the fields that this check reads, redacted as a capture is.
    fn stored(&self, before: &Object, permissions: &Permissions) -> Result<Json, Stop> {
        let mut fields = Fields::identity();
        fields.merge(&self.footprint.object);
        let kept = Projection::uniform(fields).object_from_value(&before.to_json());
        let mut json = kept
            .map_err(|error| Stop::Fault(error.to_string()))?
            .to_json();
        permissions.redactor.redact_json(&mut json, usize::MAX);
        Ok(json)
    }

    pub(crate) fn look(
        &self,
        state: &State,
        object: &Object,
        surroundings: &Surroundings<'_>,
        permissions: &Permissions,
    ) -> Result<Sighting, Stop> {
        let undecided = |why: &str| Ok(Sighting::Undecided(why.to_owned()));
        if state
            .stored
            .uid
            .as_deref()
            .zip(object.uid())
            .is_some_and(|(was, is)| was != is)
        {
            return Ok(Sighting::Fails("the target was replaced".to_owned()));
        }
        if state.stored.pack_digest != self.pack_digest
            && (self.reads_before || !self.capture.is_empty())
        {
            return undecided("the pack has changed, and what was captured may not fit it");
        }

        let arena = Arena::default();
        let frame = self.frame(&arena, state, object, surroundings, permissions)?;
        if state
            .stored
            .generation
            .zip(object.generation())
            .is_some_and(|(patched, seen)| seen < patched)
        {
            return undecided("the object is older than the patch");
        }
        if !is_current(&frame) {
            return undecided("the status is for an earlier generation");
        }
        let redacted = |message| permissions.redactor.redact(message).into_owned();
        if let Some(message) = self.fails.first_that_is(true, &frame)? {
            return Ok(Sighting::Fails(redacted(message)));
        }
        Ok(match self.succeeds.first_that_is(false, &frame)? {
            Some(message) => Sighting::Undecided(redacted(message)),
            None => Sighting::Succeeds,
        })
    }

    fn frame<'a>(
        &'a self,
        arena: &'a Arena,
        state: &'a State,
        object: &'a Object,
        surroundings: &'a Surroundings<'a>,
        permissions: &'a Permissions,
    ) -> Result<Frame<'a>, Stop> {
        let frame = Frame::new(arena, &self.scope, surroundings, permissions, object.into());
        let cx = &frame.cx;
        let given = [
            ("params", cx.borrow_json(&state.stored.params)),
            ("before", cx.borrow_json(&state.stored.before)),
            ("appliedAt", Ok(Value::from(state.stored.applied_at.0))),
        ];
        let captured = state
            .stored
            .captured
            .iter()
            .map(|(name, value)| (name.as_str(), value.restore(cx)));
        for (name, value) in given.into_iter().chain(captured) {
            frame.give(name, value.map_err(|halt| frame.explain("", halt))?);
        }
        Ok(frame)
    }
}

/// A status whose conditions are malformed is not taken for current.
fn is_current(frame: &Frame<'_>) -> bool {
    static PROGRAM: LazyLock<Option<Program>> = LazyLock::new(|| {
        Program::compile(
            &cel::parse(IS_CURRENT, &Limits::default()).ok()?,
            &["object"],
        )
        .ok()
    });
    let test = |program: &'static Program| program.test(&[frame.object], &frame.cx).ok();
    PROGRAM.as_ref().and_then(test).unwrap_or(false)
}
