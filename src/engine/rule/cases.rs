//! The causes that a diagnosis can give: its one `cause`, or the rows of its `cases`.

use super::Recorder;
use super::wording::Wording;
use crate::Error;
use crate::engine::query::Survey;
use crate::engine::scope::{Expr, Frame, PackContext, Scope, Stop};
use crate::supply::pack::Cel;
use crate::supply::pack::diagnosis::DiagnosisDocument;

const MAX_CASES: usize = 64;

#[derive(Debug)]
pub(super) struct Cases {
    guard: Option<Expr>,
    rows: Vec<(Option<Expr>, Wording)>,
}

/// The row that counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Choice {
    pub(super) row: usize,
    /// Whether every row before it could be evaluated.
    pub(super) is_sure: bool,
}

impl Cases {
    /// The condition and the text of each row. A `cause` beside `cases` is the last.
    pub(super) fn rows(
        document: &DiagnosisDocument,
    ) -> Result<Vec<(Option<&Cel>, Wording)>, Error> {
        if let Some(extra) = document.cases.get(MAX_CASES) {
            return Err(extra
                .cause
                .error(format!("a diagnosis has at most {MAX_CASES} cases")));
        }
        let missing = |key| document.name.error(format!("missing field `{key}`"));
        let advice = document.advice.as_ref();
        let cases = document.cases.iter();
        let mut rows: Vec<_> = cases
            .map(|it| {
                (
                    it.when.as_ref(),
                    &it.cause,
                    &it.summary,
                    it.advice.as_ref().or(advice),
                )
            })
            .collect();
        if rows.is_empty() && document.when.is_none() {
            return Err(missing("when"));
        }
        match (&document.cause, &document.summary) {
            (Some(cause), Some(summary)) => rows.push((None, cause, summary, advice)),
            (None, None) if !rows.is_empty() => {}
            (None, _) => return Err(missing("cause")),
            (Some(_), None) => return Err(missing("summary")),
        }
        if let Some((_, cause, ..)) = rows.iter().skip_while(|(when, ..)| when.is_some()).nth(1) {
            return Err(
                cause.error("this cause can never count, since a case before it has no `when`")
            );
        }
        rows.into_iter()
            .map(|(when, cause, summary, advice)| Ok((when, Wording::new(cause, summary, advice)?)))
            .collect()
    }

    pub(super) fn compile(
        document: &DiagnosisDocument,
        scope: &Scope,
        context: &PackContext<'_>,
    ) -> Result<Self, Error> {
        let guard = scope.compile_optional(document.when.as_ref(), context)?;
        let mut rows = Vec::new();
        for (when, wording) in Self::rows(document)? {
            rows.push((scope.compile_optional(when, context)?, wording));
        }
        Ok(Self { guard, rows })
    }

    /// The guard, and then the condition of each row that has one.
    pub(super) fn conditions(&self) -> impl Iterator<Item = &Expr> {
        self.guard
            .iter()
            .chain(self.rows.iter().flat_map(|(when, _)| when))
    }

    pub(super) fn is_guard(&self, condition: &Expr) -> bool {
        self.guard
            .as_ref()
            .is_some_and(|guard| std::ptr::eq(guard, condition))
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) {
        for condition in self.conditions() {
            survey.follow(condition);
        }
    }

    /// The first row that holds. One that cannot be evaluated is recorded and passed over, so that
    /// a missing log does not cost the wider cause below it.
    pub(super) fn choose<'a>(
        &'a self,
        frame: &Frame<'a>,
        recorder: &mut Recorder<'_>,
    ) -> Result<Option<Choice>, Stop> {
        let holds = |when: &'a Option<Expr>| when.as_ref().map_or(Ok(true), |it| frame.test(it));
        if !holds(&self.guard)? {
            return Ok(None);
        }
        let mut undecided = None;
        for (row, (when, _)) in self.rows.iter().enumerate() {
            match holds(when) {
                Ok(true) => {
                    let is_sure = undecided.is_none();
                    return Ok(Some(Choice { row, is_sure }));
                }
                Ok(false) => {}
                Err(stop @ (Stop::Waiting | Stop::Exhausted(_))) => return Err(stop),
                Err(stop) => {
                    recorder.stopped(&stop);
                    undecided = Some(stop);
                }
            }
        }
        undecided.map_or(Ok(None), Err)
    }

    pub(super) fn wording(&self, choice: Choice) -> Option<&Wording> {
        self.rows.get(choice.row).map(|(_, wording)| wording)
    }
}
