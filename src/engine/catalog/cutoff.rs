//! What becomes of a pack that has spent its budget.

use super::{Catalog, Pack};
use crate::engine::report::{Builder, Failure, Report, Undecided};
use crate::engine::scope::Budget;
use crate::language::object::Object;

impl Catalog {
    /// Finishes the report of a pass. Of a pack that was cut off, it says only that.
    pub(crate) fn finish(&self, mut report: Builder, budget: &Budget) -> Report {
        for pack in self.cut_off(budget) {
            report.forget_pack(pack.manifest().name());
            report.fail(pack.cut_off_failure());
        }
        report.undecided.extend(self.unseen_roots(budget));
        report.finish()
    }

    pub(crate) fn cut_off<'c>(&'c self, budget: &'c Budget) -> impl Iterator<Item = &'c Pack> {
        let packs = self.packs().iter().enumerate();
        packs
            .filter(|(position, _)| budget.is_cut_off(*position))
            .map(|(_, pack)| pack)
    }

    /// The packs whose `covers` has this object's kind and that are not cut off, each with whether
    /// it is built in.
    pub(super) fn covering<'c>(
        &'c self,
        object: &'c Object,
        budget: &'c Budget,
    ) -> impl Iterator<Item = (&'c str, bool)> {
        let covers = |pack: &Pack| {
            pack.0
                .covers
                .iter()
                .any(|it| it.matches(object.api_version(), object.kind()))
        };
        let packs = self.packs().iter().enumerate();
        packs
            .filter(move |(position, pack)| covers(pack) && !budget.is_cut_off(*position))
            .map(|(_, pack)| (pack.manifest().name(), pack.0.parts.options.is_builtin))
    }

    /// Any pack's plans may rest on there being no root from a built-in pack.
    pub(crate) fn unseen_roots(&self, budget: &Budget) -> Option<Undecided> {
        let mut packs = self.cut_off(budget);
        packs
            .any(|it| it.0.parts.options.is_builtin)
            .then_some(Undecided::EVERYTHING)
    }
}

impl Pack {
    pub(crate) fn cut_off_failure(&self) -> Failure {
        // Which of the three ran out first can depend on the order of the objects.
        Failure::new(format!(
            "the pack `{}` was cut off, since it used more than its budget of work, findings or \
             bytes; `scan --stats` shows where that went, and `limits.budget` raises it",
            self.manifest().name()
        ))
    }
}
