//! Spares a rule the objects on which it would do just what it has done on another.
//!
//! The objects of one template differ only in some strings. If a rule had nothing to say of one,
//! and read none of its own strings, it has nothing to say of any that differs in none that it read.

use crate::engine::report::ObjectReport;
use crate::engine::rule::{Rule, Subject};
use crate::language::object::{Object, Slots};

/// The rules that have had nothing to say of the objects of one template. It holds for one time,
/// and while no query has an answer.
#[derive(Debug, Default)]
pub(crate) struct Precedents<'c> {
    /// By the rule's position among those for the kind.
    each: Vec<Option<Precedent<'c>>>,
    /// What they read, once every rule has one and they are known to fit their packs' allowances.
    all: Option<Slots>,
}

#[derive(Clone, Copy, Debug)]
struct Precedent<'c> {
    rule: &'c Rule,
    read: Slots,
    /// Charged each time, so that a pack's budget does not depend on the order of the objects.
    cost: u64,
}

impl<'c> Precedents<'c> {
    /// As [`Rule::run`].
    #[inline]
    pub(super) fn run(
        &mut self,
        (position, rule): (usize, &'c Rule),
        subject: Subject<'_>,
        results: &mut ObjectReport,
    ) {
        let Some(edits) = subject.object.edits() else {
            return rule.run(subject, results);
        };
        if let Some(Some(precedent)) = self.each.get(position)
            && precedent.read.is_disjoint(edits)
        {
            return rule.repeat(subject, precedent.cost, results);
        }

        let (said, spent) = (subject.said(results), subject.tally.cost());
        let read = Slots::read_by(|| rule.run(subject, results));
        if subject.said(results) == said && read.is_disjoint(edits) {
            let cost = subject.tally.cost() - spent;
            self.each.resize(self.each.len().max(position + 1), None);
            if let Some(precedent) = self.each.get_mut(position) {
                *precedent = Some(Precedent { rule, read, cost });
            }
        }
    }

    /// Notes that all the `rules` for `object` have just run, said nothing, and drawn on no reserve.
    pub(super) fn settle(&mut self, object: &Object, rules: usize) {
        let known = || self.each.iter().flatten();
        let read = known().fold(Slots::default(), |all, it| all.union(&it.read));
        if known().count() == rules && object.edits().is_some_and(|it| read.is_disjoint(it)) {
            self.all = Some(read);
        }
    }

    /// Whether no rule needs to run on `object`. If so, each is counted as if it had.
    #[inline]
    pub(super) fn clear(&self, object: &Object) -> bool {
        let is_clear =
            (self.all.zip(object.edits())).is_some_and(|(read, own)| read.is_disjoint(own));
        if is_clear {
            for precedent in self.each.iter().flatten() {
                precedent.rule.count(precedent.cost);
            }
        }
        is_clear
    }
}
