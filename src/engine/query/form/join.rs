//! Turns a `where` that compares the candidate with the rule's own values into an index look-up.
//!
//! Without this, "the Pods on this Node" would look at every Pod for every Node.

use super::target::CANDIDATE_COST;
use crate::engine::query::index::hash;
use crate::engine::query::table::Partition;
use crate::engine::scope::CANDIDATE;
use crate::engine::scope::Frame;
use crate::language::cel::ast::{self, Ast, Kind, Operator};
use crate::language::cel::{Arena, Context, Halt, Limits, Program, Value};
use crate::language::object::Object;

/// The most that computing one candidate's keys may cost.
const KEY_COST: u64 = 100_000;

/// The key of a candidate whose own could not be computed. Every look-up includes these.
const UNKNOWN: u64 = 0;

/// One term of a `where`, of the form `theirs == ours` or `ours in theirs`.
#[derive(Debug)]
pub(super) struct Join {
    /// Reads only the candidate, so its index serves every rule with the same text.
    theirs: Program,
    /// Does not read the candidate.
    ours: Program,
    membership: bool,
    name: String,
}

impl Join {
    /// Finds a term that the whole of `filter` cannot be true without.
    pub(super) fn find(filter: &Ast, names: &[&str]) -> Option<Self> {
        let terms = match &filter.root.kind {
            Kind::And(terms) => terms.as_slice(),
            _ => std::slice::from_ref(&filter.root),
        };
        let join = |theirs: &ast::Expr, ours: &ast::Expr, membership| {
            let text = filter.source.get(theirs.span.clone())?;
            let mut name = format!("{membership} {text:?}");
            // Another pack's function of the same name may mean something else.
            theirs.for_each_definition(&mut |it| {
                name += &format!(" {:?}", (&it.inputs, &it.body.source));
            });
            let ours = Program::compile_part(filter, ours, names).ok()?;
            let theirs = Program::compile_part(filter, theirs, &[CANDIDATE]).ok()?;
            theirs.uses(0).then_some(Self {
                theirs,
                ours,
                membership,
                name,
            })
        };
        let joins = terms.iter().filter_map(|term| match &term.kind {
            Kind::Binary {
                operator: Operator::Equal,
                left,
                right,
            } => join(left, right, false).or_else(|| join(right, left, false)),
            Kind::Binary {
                operator: Operator::In,
                left,
                right,
            } => join(right, left, true),
            _ => None,
        });
        // A comparison with a constant gives every object the same candidates, so it narrows least.
        joins.min_by_key(|join| !(0..names.len()).any(|slot| join.ours.uses(slot)))
    }

    /// The positions of the candidates for which the term may be true, if the index can tell.
    pub(super) fn positions<'a>(
        &'a self,
        frame: &Frame<'a>,
        partition: &Partition,
    ) -> Result<Option<Vec<usize>>, Halt<'a>> {
        // Whatever stops this will stop the full `where` too, if it matters there.
        let Some(text) = self.ours.evaluate(frame, &frame.cx).ok().and_then(text) else {
            return Ok(None);
        };
        frame.cx.charge_bytes(text.len())?;
        let positions = partition.join(
            &self.name,
            |object| self.keys(object),
            &[UNKNOWN, hash(text)],
        );
        frame.cx.charge(positions.len() as u64 + CANDIDATE_COST)?;
        Ok(Some(positions))
    }

    fn keys(&self, candidate: &Object) -> Vec<u64> {
        let arena = Arena::default();
        let cx = Context::new(&arena, &Limits::default().with_cost(KEY_COST));
        let key = |value| text(value).map(hash);
        match (
            self.theirs.evaluate(&[Value::from(candidate)], &cx),
            self.membership,
        ) {
            (Ok(value), false) => key(value).into_iter().collect(),
            (Ok(Value::List(list)), true) => list.iter().filter_map(key).collect(),
            (Ok(Value::Map(map)), true) => map.iter().filter_map(|(name, _)| key(name)).collect(),
            _ => vec![UNKNOWN],
        }
    }
}

/// Only strings are indexed: one equals nothing but the same string.
fn text(value: Value<'_>) -> Option<&str> {
    value.present()?.as_str()
}
