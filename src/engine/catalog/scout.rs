//! Learns from a few objects which lists all of them will need.
//!
//! An evaluation that stops for a list starts again once the list is there. Without scouts, a rule
//! that passes through two kinds would run three times on every object.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::Catalog;
use super::examine::{MAX_ROUNDS, Pass};
use crate::engine::query::{Facts, Need, Reader};
use crate::engine::scope::Budget;
use crate::language::object::Object;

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
            let mut lists = BTreeSet::new();
            scouts.retain(|scout| {
                let examined = self.evaluate_once(scout, facts, pass);
                let mut needs = examined.map_or(Vec::new(), |it| it.dependencies.needs);
                // Logs and metrics are rationed, which takes everyone's needs at once.
                needs.retain(|need| matches!(need, Need::Objects(..)));
                let is_waiting = !needs.is_empty();
                lists.extend(needs);
                is_waiting
            });
            if lists.is_empty() {
                break;
            }
            let projection = &self.linked.reads.of_answers;
            facts.fetch(lists, reader, projection, pass.now).await;
        }
    }
}
