//! What the objects of one template have in common, so that it is worked out once.

use std::collections::VecDeque;

use crate::engine::catalog::{Catalog, Precedents};
use crate::language::object::{Narrowing, Object, RECENT_TEMPLATES};

/// The last to be used comes first.
#[derive(Default)]
pub(super) struct Families<'c>(VecDeque<Family<'c>>);

struct Family<'c> {
    first: Object,
    /// To what queries can read, if any could ask for such an object.
    narrowing: Option<Narrowing>,
    precedents: Precedents<'c>,
}

impl<'c> Families<'c> {
    /// Adds `object` to its family, and gives it [as an answer](Catalog::as_answer).
    pub(super) fn add(&mut self, object: &Object, catalog: &Catalog) -> Option<Object> {
        if let Some(position) = self.position(object) {
            if position > 0 {
                let family = self.0.remove(position)?;
                self.0.push_front(family);
            }
            return Some(self.0.front()?.narrowing.as_ref()?.apply(object));
        }
        let answer = catalog.as_answer(object);
        self.0.truncate(RECENT_TEMPLATES - 1);
        self.0.push_front(Family {
            first: object.clone(),
            narrowing: answer.clone().map(Narrowing::like),
            precedents: Precedents::default(),
        });
        answer
    }

    /// Those of the family of `object`, if that is a recent one.
    pub(super) fn precedents(&mut self, object: &Object) -> Option<&mut Precedents<'c>> {
        let position = self.position(object)?;
        Some(&mut self.0.get_mut(position)?.precedents)
    }

    fn position(&self, object: &Object) -> Option<usize> {
        (self.0.iter()).position(|family| family.first.shares_template_with(object))
    }
}
