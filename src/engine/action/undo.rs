//! Holds a plan up against its target as it is later.

use serde_json::Value;

use super::bounds::same_amount;
use super::patch::{Draft, Operation};
use super::{Action, Change, Plan, Reason, Refusal, Violation};

impl Plan {
    /// Whether every field holds its new value.
    pub(crate) fn is_applied_in(&self, object: &Value) -> bool {
        self.changes()
            .iter()
            .all(|change| change.finds(Some(&change.new), object))
    }

    /// Whether every field holds its old value.
    pub(crate) fn is_undone_in(&self, object: &Value) -> bool {
        self.changes()
            .iter()
            .all(|change| change.finds(change.restored(), object))
    }
}

impl Change {
    fn finds(&self, wanted: Option<&Value>, object: &Value) -> bool {
        self.path.locate(object).is_ok_and(|place| {
            match (place.value.or(self.default.as_ref()), wanted) {
                (Some(found), Some(wanted)) => found == wanted || same_amount(found, wanted),
                (found, wanted) => found == wanted,
            }
        })
    }
}

impl Action {
    /// The patch that takes `plan` out of `object`, if the values are still the plan's.
    ///
    /// The plan may have been stored for long, so its undo is held to the bounds of today.
    pub(crate) fn undo(&self, plan: &Plan, object: &Value) -> Result<Vec<Operation>, Refusal> {
        let patch = self.check_undo(plan).and_then(|()| {
            if plan.is_applied_in(object) {
                super::plan::undo(Draft::new(object), plan.changes(), |it| it.created_parents)
            } else {
                Err(Violation::new(
                    Reason::Stale,
                    "somebody else has changed the value since",
                ))
            }
        });
        patch.map_err(|why| self.refusal(why))
    }

    fn check_undo(&self, plan: &Plan) -> Result<(), Violation> {
        self.check_target(plan.target())?;
        let params = self.params.validate(plan.params())?;
        let can_restore = |change: &Change| {
            self.steps.iter().any(|step| {
                step.path
                    .bind(params)
                    .is_ok_and(|path| path.as_ref() == Some(&change.path))
                    && step.bounds.can_restore(change.restored(), &change.new)
            })
        };
        if !self.irreversible && plan.changes().iter().all(can_restore) {
            Ok(())
        } else {
            Err(Violation::new(
                Reason::Irreversible,
                "the grant does not admit the way back",
            ))
        }
    }
}
