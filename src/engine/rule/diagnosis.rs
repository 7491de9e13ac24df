//! A `Diagnosis`, compiled in the scope of one detection that it explains.

use super::culprit::Culprit;
use super::evidence::Evidence;
use super::propose::Propose;
use super::wording::Wording;
use super::{Detection, Library, Recorder, qualify};
use crate::Error;
use crate::engine::query::Footprint;
use crate::engine::report;
use crate::engine::scope::{Expr, Frame, Scope};
use crate::supply::pack::diagnosis::DiagnosisDocument;

/// The most rules under `explains`, and under `unless`.
const MAX_REFERENCES: usize = 64;

#[derive(Debug)]
pub(crate) struct Diagnosis {
    pub(crate) id: String,
    pub(crate) unless: Vec<String>,
    pub(crate) footprint: Footprint,
    pub(super) scope: Scope,
    pub(super) when: Expr,
    wording: Wording,
    evidence: Evidence,
    culprit: Option<Culprit>,
    propose: Option<Propose>,
}

impl Diagnosis {
    /// Checks what needs no detection. For another pack's, the rest waits for the catalog.
    pub(crate) fn check_syntax(
        document: &DiagnosisDocument,
        library: &Library<'_>,
    ) -> Result<(), Error> {
        if document.explains.is_empty()
            || document.explains.len().max(document.unless.len()) > MAX_REFERENCES
        {
            return Err(document.name.error(format!(
                "`explains` needs 1 to {MAX_REFERENCES} rules, and `unless` no more than that"
            )));
        }
        Wording::new(&document.cause, &document.summary, document.advice.as_ref())?;
        let propose = document.propose.iter();
        let maps = propose
            .clone()
            .flat_map(|it| &it.params)
            .chain(&document.lets)
            .chain(&document.evidence);
        let singles = propose
            .flat_map(|it| &it.when)
            .chain(&document.culprit)
            .chain([&document.when]);
        maps.map(|(_, text)| text)
            .chain(singles)
            .try_for_each(|text| library.context.compiler.parse(text).map(drop))
    }

    pub(crate) fn compile(
        document: &DiagnosisDocument,
        detection: &Detection,
        library: &Library<'_>,
    ) -> Result<Self, Error> {
        let context = &library.context;
        let native = library.natives.get(document.name.as_str());
        let scope = detection
            .scope
            .clone()
            .with_settings(context)
            .with_native(native);
        let scope = scope.declare(&document.lets, &document.with, context)?;
        let culprit = scope.compile_optional(document.culprit.as_ref(), context)?;
        let propose = document
            .propose
            .as_ref()
            .map(|it| Propose::compile(it, detection, &scope, library));
        let propose = propose.transpose()?;

        Ok(Self {
            id: qualify(library.pack, &document.name),
            unless: document
                .unless
                .iter()
                .map(|name| qualify(library.pack, name))
                .collect(),
            footprint: Footprint::default(),
            when: scope.compile(&document.when, context)?,
            wording: Wording::new(&document.cause, &document.summary, document.advice.as_ref())?,
            evidence: Evidence::compile(&document.evidence, native.is_some(), &scope, context)?,
            culprit: culprit.map(|expr| Culprit::new(expr, library.schemas)),
            propose,
            scope,
        }
        .surveyed(detection))
    }

    fn surveyed(mut self, detection: &Detection) -> Self {
        let mut survey = detection.survey(&self.scope);
        survey.follow(&self.when);
        self.evidence.survey(&mut survey);
        self.culprit
            .iter()
            .for_each(|culprit| culprit.survey(&mut survey));
        self.propose
            .iter()
            .for_each(|propose| propose.survey(&mut survey));
        self.footprint = survey.finish();
        self
    }

    /// Describes the cause, which holds for the frame's item. `doubt` is an `unless` that could
    /// not be ruled out.
    pub(super) fn describe<'a>(
        &'a self,
        frame: &Frame<'a>,
        doubt: Option<&str>,
        recorder: &mut Recorder<'_>,
    ) -> report::Diagnosis {
        let mut params = None;
        let proposal = self
            .propose
            .as_ref()
            .map(|it| it.propose(frame, doubt, &mut params, recorder));
        let culprit = self
            .culprit
            .as_ref()
            .map_or(Ok(None), |culprit| culprit.name(frame));
        report::Diagnosis {
            rule: self.id.clone(),
            cause: self.wording.word.clone(),
            summary: self.wording.summary.clone(),
            advice: self.wording.advice.clone(),
            culprit: recorder.optional(culprit),
            evidence: self.evidence.gather(frame, recorder),
            proposal,
            params,
        }
    }
}
