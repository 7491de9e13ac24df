//! A compiled `Detection`.

use std::sync::Arc;
use std::time::Duration;

use super::evidence::Evidence;
use super::guidance::Guidance;
use super::naming::SymptomOf;
use super::wording::Wording;
use super::{Library, qualify};
use crate::Error;
use crate::base::time::Moment;
use crate::engine::query::{Footprint, Resource, Survey};
use crate::engine::scope::{Access, Declarations, Expr, Frame, Scope, Stop};
use crate::language::cel::{List, Value};
use crate::language::schema::Schemas;
use crate::supply::pack::detection::{DetectionDocument, Severity};

const MAX_RESOURCES: usize = 64;
const MAX_KEY_BYTES: usize = 256;

#[derive(Debug)]
pub(crate) struct Detection {
    pub(crate) id: String,
    pub(crate) resources: Vec<Resource>,
    pub(crate) fallback: bool,
    pub(crate) footprint: Footprint,
    pub(super) scope: Scope,
    pub(super) for_each: Option<Expr>,
    pub(super) key: Option<Expr>,
    pub(super) when: Expr,
    pub(crate) hold_for: Option<Duration>,
    pub(crate) keep_firing_for: Option<Duration>,
    pub(super) since: Option<Expr>,
    pub(super) severity: Severity,
    pub(super) wording: Wording,
    pub(super) evidence: Evidence,
    pub(super) guidance: Guidance,
    pub(super) symptom_of: Option<SymptomOf>,
    /// Says whether the object's owner has a namespace.
    pub(super) schemas: Arc<Schemas>,
}

impl Detection {
    pub(crate) fn compile(
        document: &DetectionDocument,
        library: &Library<'_>,
    ) -> Result<Self, Error> {
        let context = &library.context;
        if !(1..=MAX_RESOURCES).contains(&document.resource.len()) {
            return Err(document
                .name
                .error(format!("`resource` needs 1 to {MAX_RESOURCES} kinds")));
        }
        if let (Some(since), None) = (&document.since, &document.hold_for) {
            return Err(since.error("`since` means nothing without `for`"));
        }

        let native = library.natives.get(document.name.as_str());
        let scope = Scope::new(context)?.with_native(native);
        let scope = scope.declare(&Declarations::of_detection(document), context)?;
        let for_each = scope.compile_optional(document.for_each.as_ref(), context)?;
        if let Some(list) = for_each.as_ref().filter(|list| scope.depends_on_item(list)) {
            return Err(list.error("`forEach` cannot depend on `item`"));
        }

        Ok(Self {
            id: qualify(library.pack, &document.name),
            resources: document
                .resource
                .iter()
                .map(Resource::pattern)
                .collect::<Result<_, _>>()?,
            fallback: document.fallback,
            footprint: Footprint::default(),
            for_each,
            key: scope.compile_optional(document.key.as_ref(), context)?,
            when: scope.compile(&document.when, context)?,
            hold_for: document.hold_for.as_deref().copied(),
            keep_firing_for: document.keep_firing_for.as_deref().copied(),
            since: scope.compile_optional(document.since.as_ref(), context)?,
            severity: document.severity,
            wording: Wording::new(
                &document.reason,
                &document.summary,
                document.advice.as_ref(),
            )?,
            evidence: Evidence::compile(&document.evidence, native.is_some(), &scope, context)?,
            guidance: Guidance::compile(
                document.runbook.as_ref(),
                &document.labels,
                &document.commands,
                &scope,
                context,
            )?,
            symptom_of: SymptomOf::compile(document.symptom_of.as_ref(), &scope, library)?,
            schemas: Arc::clone(library.schemas),
            scope,
        }
        .surveyed())
    }

    fn surveyed(mut self) -> Self {
        let mut survey = self.survey(&self.scope);
        survey.follow(&self.when);
        survey.consume(self.key.iter().chain(&self.since));
        self.evidence.survey(&mut survey);
        self.guidance.survey(&mut survey);
        if let Some(symptom_of) = &self.symptom_of {
            symptom_of.survey(&mut survey);
        }
        self.footprint = survey.finish();
        if self.resources.iter().any(Resource::is_secret) {
            self.footprint.access.insert(Access::SecretMetadata);
        }
        self
    }

    /// Starts a survey of this scope, or of one that extends it.
    pub(super) fn survey<'s>(&self, scope: &'s Scope) -> Survey<'s> {
        let mut survey = Survey::new(scope);
        self.for_each.iter().for_each(|list| survey.iterate(list));
        survey
    }

    /// What `forEach` gives.
    #[inline]
    pub(super) fn items<'a>(&'a self, frame: &Frame<'a>) -> Result<Items<'a>, Stop> {
        let Some(for_each) = &self.for_each else {
            return Ok(Items::TheObject);
        };
        match frame.value(for_each)?.present() {
            Some(Value::List(list)) => Ok(Items::List(list)),
            Some(other) => Err(frame.expected(for_each, "a list", other)),
            None => Ok(Items::Nothing),
        }
    }

    /// What tells the current item, which is at `index`, from the others. It is redacted.
    pub(super) fn key<'a>(
        &'a self,
        frame: &Frame<'a>,
        index: usize,
    ) -> Result<Option<String>, Stop> {
        let Some(key) = &self.key else {
            return Ok(self.for_each.as_ref().map(|_| index.to_string()));
        };
        let text = match frame.json(key)? {
            Some(serde_json::Value::String(text)) => text,
            Some(mut other) => {
                frame
                    .permissions
                    .redactor
                    .redact_json(&mut other, MAX_KEY_BYTES);
                other.to_string()
            }
            None => return Ok(None),
        };
        Ok(Some(
            frame
                .permissions
                .redactor
                .redact_within(&text, MAX_KEY_BYTES),
        ))
    }

    /// When the current item's problem began, if the object says.
    pub(super) fn since<'a>(&'a self, frame: &Frame<'a>) -> Result<Option<Moment>, Stop> {
        let Some(since) = &self.since else {
            return Ok(None);
        };
        match frame.value(since)?.present() {
            Some(Value::Timestamp(time)) => Ok(time.to_system_time().map(Moment)),
            Some(other) => Err(frame.expected(since, "a timestamp", other)),
            None => Ok(None),
        }
    }
}

/// What a detection runs on, in turn.
#[derive(Clone, Copy)]
pub(super) enum Items<'a> {
    TheObject,
    List(List<'a>),
    Nothing,
}

impl<'a> Items<'a> {
    #[inline]
    pub(super) fn len(self) -> usize {
        match self {
            Self::TheObject => 1,
            Self::List(list) => list.len(),
            Self::Nothing => 0,
        }
    }

    /// Makes the one at `index` the frame's item.
    #[inline]
    pub(super) fn select(self, index: usize, frame: &Frame<'a>) {
        if let Self::List(list) = self {
            list.get(index)
                .into_iter()
                .for_each(|item| frame.set_item(item));
        }
    }
}
