//! What the objects of one template have in common, so that it is worked out once.

use std::collections::VecDeque;

use crate::engine::catalog::{Catalog, Precedents};
use crate::language::object::{Narrowing, Object, RECENT_TEMPLATES};

/// The last to be used comes first.
#[derive(Default)]
pub(super) struct Families(VecDeque<Family>);

struct Family {
    first: Object,
    /// To what queries can read, if any could ask for such an object.
    narrowing: Option<Narrowing>,
    precedents: Precedents,
}

impl Families {
    /// Adds `object` to its family, and gives it [as an answer](Catalog::as_answer).
    pub(super) fn add(&mut self, object: &Object, catalog: &Catalog) -> Option<Object> {
        let position = self.position(object);
        if let Some(family) = position.and_then(|at| self.0.remove(at)) {
            let answer = family.narrowing.as_ref().map(|it| it.apply(object));
            self.0.push_front(family);
            return answer;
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
    pub(super) fn precedents(&mut self, object: &Object) -> Option<&mut Precedents> {
        let position = self.position(object)?;
        Some(&mut self.0.get_mut(position)?.precedents)
    }

    fn position(&self, object: &Object) -> Option<usize> {
        (self.0.iter()).position(|family| family.first.shares_template_with(object))
    }
}
