//! A `Diagnosis`, compiled in the scope of one detection that it explains.

use super::cases::{Cases, Choice};
use super::evidence::Evidence;
use super::guidance::Guidance;
use super::naming::{self, Naming, SymptomOf};
use super::propose::Propose;
use super::{Detection, Library, Recorder, qualify};
use crate::Error;
use crate::engine::query::{Footprint, is_owner};
use crate::engine::report::{self, DiagnosisLeads, Finding};
use crate::engine::scope::{Declarations, Frame, Scope};
use crate::supply::pack::diagnosis::DiagnosisDocument;

/// The most rules under `explains`, and under `unless`.
const MAX_REFERENCES: usize = 64;

#[derive(Debug)]
pub(crate) struct Diagnosis {
    pub(crate) id: String,
    pub(crate) unless: Vec<String>,
    pub(crate) footprint: Footprint,
    pub(super) scope: Scope,
    pub(super) cases: Cases,
    pub(super) symptom_of: Option<SymptomOf>,
    evidence: Evidence,
    guidance: Guidance,
    culprit: Option<Naming>,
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
        Cases::rows(document)?;
        let is_own = |name: &str| !name.contains('/');
        if document.explains.iter().any(|name| is_own(name)) {
            // Compiling it parses them.
            return Ok(());
        }
        document
            .expressions()
            .try_for_each(|text| library.context.compiler.parse(text).map(drop))
    }

    pub(crate) fn compile(
        document: &DiagnosisDocument,
        detection: &Detection,
        library: &Library<'_>,
    ) -> Result<Self, Error> {
        let context = &library.context;
        let native = library.natives.get(document.name.as_str());
        let scope = detection.scope.clone().with_native(native);
        let scope = scope.declare(&Declarations::of_diagnosis(document), context)?;
        let culprit = document
            .culprit
            .as_ref()
            .map(|it| Naming::compile(it, &scope, library))
            .transpose()?;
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
            cases: Cases::compile(document, &scope, context)?,
            symptom_of: SymptomOf::compile(document.symptom_of.as_ref(), &scope, library)?,
            guidance: Guidance::compile(
                document.runbook.as_ref(),
                &document.labels,
                &document.commands,
                &scope,
                context,
            )?,
            evidence: Evidence::compile(&document.evidence, native.is_some(), &scope, context)?,
            culprit,
            propose,
            scope,
        }
        .surveyed(detection))
    }

    fn surveyed(mut self, detection: &Detection) -> Self {
        let mut survey = detection.survey(&self.scope);
        self.cases.survey(&mut survey);
        self.guidance.survey(&mut survey);
        if let Some(symptom_of) = &self.symptom_of {
            symptom_of.survey(&mut survey);
        }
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

    /// Describes the cause of `finding`, which holds for the frame's item. `doubt` is an `unless`
    /// that could not be ruled out.
    pub(super) fn describe<'a>(
        &'a self,
        frame: &Frame<'a>,
        finding: &Finding,
        (choice, mut leads): (Choice, DiagnosisLeads),
        doubt: Option<&str>,
        recorder: &mut Recorder<'_>,
    ) -> Option<report::Diagnosis> {
        let wording = self.cases.wording(choice)?;
        let mut params = None;
        let proposal = self.propose.as_ref().map(|propose| {
            let withheld = if finding.due_at.is_some() {
                Some("the finding's `for` has not run out".to_owned())
            } else {
                let doubt = doubt.or((!choice.is_sure).then_some("an earlier case"));
                doubt.map(|other| format!("{other} could not be ruled out"))
            };
            propose.propose(frame, withheld.as_deref(), &mut params, recorder)
        });

        let culprit = self
            .culprit
            .as_ref()
            .and_then(|it| recorder.optional(it.one(frame)));
        leads.row = choice.row;
        leads.follows_culprit = culprit.as_ref().is_some_and(|culprit| {
            let mut own = finding.owner.iter().chain([&finding.object]);
            own.all(|it| it.identity() != culprit.identity())
                && !is_owner(frame, culprit)
                && naming::permit(frame, culprit).is_ok()
        });
        Some(report::Diagnosis {
            rule: self.id.clone(),
            cause: wording.word.clone(),
            summary: wording.summary.clone(),
            advice: wording.advice.clone(),
            culprit,
            evidence: self.evidence.gather(frame, recorder),
            guidance: self.guidance.fill(frame, recorder),
            proposal,
            params,
            leads,
        })
    }
}
