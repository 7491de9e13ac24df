//! Spares a rule the objects on which it would do just what it has done on another.
//!
//! The objects of one template differ only in some strings. If a rule had nothing to say of one,
//! and read none of its own strings, it has nothing to say of any that differs in none that it read.

use crate::engine::report::ObjectReport;
use crate::engine::rule::{Rule, Subject};
use crate::language::object::Slots;

/// The rules that have had nothing to say of the objects of one template, by their position among
/// the rules for its kind. It holds for one time, and while no query has an answer.
#[derive(Debug, Default)]
pub(crate) struct Precedents(Vec<Option<Precedent>>);

#[derive(Clone, Copy, Debug)]
struct Precedent {
    read: Slots,
    /// Charged each time, so that a pack's budget does not depend on the order of the objects.
    cost: u64,
}

impl Precedents {
    /// As [`Rule::run`].
    #[inline]
    pub(super) fn run(
        &mut self,
        (position, rule): (usize, &Rule),
        subject: Subject<'_>,
        results: &mut ObjectReport,
    ) {
        let Some(edits) = subject.object.edits() else {
            return rule.run(subject, results);
        };
        if let Some(Some(precedent)) = self.0.get(position)
            && precedent.read.is_disjoint(edits)
        {
            return rule.repeat(subject, precedent.cost, results);
        }

        let (said, spent) = (subject.said(results), subject.tally.cost());
        let read = Slots::read_by(|| rule.run(subject, results));
        if subject.said(results) == said && read.is_disjoint(edits) {
            let cost = subject.tally.cost() - spent;
            self.0.resize(self.0.len().max(position + 1), None);
            if let Some(precedent) = self.0.get_mut(position) {
                *precedent = Some(Precedent { read, cost });
            }
        }
    }
}
