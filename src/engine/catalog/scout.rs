//! Learns from a few objects which lists all of them will need.
//!
//! An evaluation that stops for a list starts again once the list is there. Without scouts, a rule
//! that passes through two kinds would run three times on every object.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use rayon::prelude::*;

use super::Catalog;
use super::examine::{MAX_ROUNDS, Pass};
use crate::engine::query::{Facts, Need, Reader};
use crate::engine::scope::Budget;
use crate::language::object::{Object, is_worth_sharing};

/// Fewer objects than this are quickly evaluated again.
const SCOUTED_OBJECTS: usize = 1024;

/// About one object in this many is a scout.
const SCOUT_EVERY: u64 = 64;

impl Catalog {
    /// Adds to `facts` the lists that a sample of `objects` needs.
    pub(crate) async fn scout(
        &self,
        objects: &[Object],
        facts: &mut Facts,
        reader: &impl Reader,
        pass: Pass<'_>,
    ) {
        if objects.len() < SCOUTED_OBJECTS {
            return;
        }
        // Chosen by name, so that what is listed does not depend on the objects' order.
        let is_scout = |it: &&Object| FixedState::default().hash_one(it.name()) % SCOUT_EVERY == 0;
        let mut scouts: Vec<_> = objects.iter().filter(is_scout).collect();
        // Their results are thrown away, so the packs do not pay for them.
        let budget = &Budget::default();
        let pass = Pass { budget, ..pass };
        for _ in 1..MAX_ROUNDS {
            let needs_of = |scout: &&Object| {
                let examined = self.evaluate_once(scout, facts, pass);
                let mut needs = examined.map_or(Vec::new(), |it| it.dependencies.needs);
                // Logs and metrics are rationed, which takes everyone's needs at once.
                needs.retain(|need| matches!(need, Need::Objects(..)));
                needs
            };
            // There are few scouts, but they build the indexes of all the objects.
            let needs: Vec<_> = if is_worth_sharing(objects.len()) {
                scouts.par_iter().map(needs_of).collect()
            } else {
                scouts.iter().map(needs_of).collect()
            };
            let mut of_each = needs.iter();
            scouts.retain(|_| of_each.next().is_some_and(|needs| !needs.is_empty()));
            let lists = BTreeSet::from_iter(needs.into_iter().flatten());
            if lists.is_empty() {
                break;
            }
            let projection = &self.linked.reads.of_answers;
            facts.fetch(lists, reader, projection, pass.now).await;
        }
    }
}
