//! Looks up the findings that a link names.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::leads::{Link, Origin, Undecided, pack_of};
use super::{Finding, ObjectRef, Severity};
use crate::engine::query::Identity;

/// The most findings of one pack on one object that a link leads to. Without it, many symptoms of
/// an object with many findings would be quadratic.
const MAX_ROOTS: usize = 16;

/// An object, and a rule's `reasons`.
type Question<'f> = (Identity<'f>, &'f [Arc<str>]);

/// Finds roots among some findings.
pub(super) struct Roots<'f> {
    findings: &'f [Finding],
    /// The positions of those that are a warning or worse.
    by_object: HashMap<Identity<'f>, Vec<usize>>,
    undecided: HashMap<Option<u64>, Vec<Option<&'f Origin>>>,
    answers: HashMap<Question<'f>, Rc<[usize]>>,
}

impl<'f> Roots<'f> {
    pub(super) fn new(findings: &'f [Finding], undecided: &'f [Undecided]) -> Self {
        let mut roots = Self {
            findings,
            by_object: HashMap::default(),
            undecided: HashMap::default(),
            answers: HashMap::default(),
        };
        for (position, finding) in findings.iter().enumerate() {
            if finding.severity >= Severity::Warning {
                roots
                    .by_object
                    .entry(finding.object.identity())
                    .or_default()
                    .push(position);
            }
        }
        for gap in undecided {
            roots
                .undecided
                .entry(gap.object)
                .or_default()
                .push(gap.origin.as_deref());
        }
        roots
    }

    /// The findings that `link` names, other than the `symptom` itself.
    pub(super) fn of_link(&mut self, link: &'f Link, symptom: usize) -> Vec<usize> {
        let mut found = Vec::new();
        for object in &link.objects {
            found.extend(
                self.on(object, &link.reasons)
                    .iter()
                    .filter(|&&it| it != symptom),
            );
        }
        found
    }

    /// The findings on `object` with one of `reasons`, or with any if there are none.
    pub(super) fn on(&mut self, object: &'f ObjectRef, reasons: &'f [Arc<str>]) -> Rc<[usize]> {
        let Some(positions) = self.by_object.get(&object.identity()) else {
            return Rc::default();
        };
        let answer = self
            .answers
            .entry((object.identity(), reasons))
            .or_insert_with(|| {
                let mut counts = HashMap::<&str, usize>::default();
                let mut is_root = |finding: &'f Finding| {
                    (reasons.is_empty() || reasons.contains(&finding.reason)) && {
                        let count = counts.entry(pack_of(&finding.rule)).or_default();
                        *count += 1;
                        *count <= MAX_ROOTS
                    }
                };
                let positions = positions.iter().copied();
                positions
                    .filter(|&at| self.findings.get(at).is_some_and(&mut is_root))
                    .collect()
            });
        Rc::clone(answer)
    }

    /// Whether `pack` may rely on this finding: it is its own, or a built-in pack's.
    pub(super) fn is_trusted(&self, root: usize, pack: &str) -> bool {
        self.findings
            .get(root)
            .is_some_and(|it| it.is_trusted_by(pack))
    }

    /// Whether `link` could name a finding that `pack` may rely on, and that could not be seen.
    pub(super) fn is_undecided(&self, link: &Link, pack: &str) -> bool {
        let could_count = |origin: &Origin| {
            (origin.is_builtin || pack_of(&origin.rule) == pack) && link.accepts(&origin.reason)
        };
        let hashes = link
            .objects
            .iter()
            .map(|it| Undecided::wholly(it.identity()).object);
        let hashes = hashes.chain((!link.objects.is_empty()).then_some(None));
        let mut gaps = hashes
            .filter_map(|hash| self.undecided.get(&hash))
            .flatten();
        gaps.any(|origin| origin.is_none_or(could_count))
    }
}
