//! What the objects of one template have in common, so that it is worked out once.

use std::collections::VecDeque;

use crate::engine::catalog::{Catalog, Precedents};
use crate::language::object::{Narrowing, Object, RECENT_TEMPLATES};

/// The last to be used comes first.
#[derive(Default)]
pub(super) struct Families<'c>(VecDeque<Family<'c>>);

pub(super) struct Family<'c> {
    first: Object,
    /// To [what queries can read](Catalog::as_answer), if any could ask for such an object.
    pub(super) narrowing: Option<Narrowing>,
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
            narrowing: (catalog.as_answer(object)).map(|it| Narrowing::new(object.clone(), it)),
            precedents: Precedents::default(),
        }))
    }
}
