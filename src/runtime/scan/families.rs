//! What the objects of one template have in common, so that it is worked out once.

use std::collections::VecDeque;

use crate::engine::catalog::{Catalog, Precedents};
use crate::language::object::{Object, RECENT_TEMPLATES};

/// The last to be used comes first.
#[derive(Default)]
pub(super) struct Families<'c>(VecDeque<Family<'c>>);

pub(super) struct Family<'c> {
    first: Object,
    /// The first [as an answer](Catalog::as_answer), if a query could ask for such an object.
    answer: Option<Object>,
    pub(super) precedents: Precedents<'c>,
}

impl<'c> Families<'c> {
    /// The family of `object`, which is a new one unless it is among the recent.
    pub(super) fn of(&mut self, object: &Object, catalog: &Catalog) -> &mut Family<'c> {
        let is_own = |family: &Family<'_>| family.first.shares_template_with(object);
        let known = self.0.iter().position(is_own);
        let family = known.and_then(|at| self.0.remove(at));
        self.0.truncate(RECENT_TEMPLATES - 1);
        self.0.push_front_mut(family.unwrap_or_else(|| Family {
            first: object.clone(),
            answer: catalog.as_answer(object),
            precedents: Precedents::default(),
        }))
    }
}

impl Family<'_> {
    /// One of its objects, for queries to give.
    pub(super) fn as_answer(&self, object: Object) -> Option<Object> {
        let answer = self.answer.as_ref()?;
        if object.is(&self.first) {
            return Some(answer.clone());
        }
        Some(object.narrowed_like(answer))
    }
}
