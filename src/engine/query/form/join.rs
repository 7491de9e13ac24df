//! Turns a `where` that compares the candidate with the rule's own values into an index look-up.
//!
//! Without this, "the Pods on this Node" would look at every Pod for every Node.

use super::target::CANDIDATE_COST;
use crate::engine::query::index::hash;
use crate::engine::query::table::Partition;
use crate::engine::scope::{CANDIDATE, Expr, Frame};
use crate::language::cel::ast::{self, Comprehension, Kind, LoopForm, Operator};
use crate::language::cel::{Arena, Context, Halt, Limits, Program, Value};
use crate::language::object::Object;

/// The most that computing one candidate's keys may cost.
const KEY_COST: u64 = 100_000;

/// The key of a candidate whose own could not be computed. Every look-up includes these.
const UNKNOWN: u64 = 0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    /// `theirs == ours`.
    Equal,
    /// `ours in theirs`.
    Member,
    /// `ours.all(k, v, theirs[?k] == optional.of(v))`, as when a selector meets labels.
    Entries,
}

/// One term of a `where`.
#[derive(Debug)]
pub(super) struct Join {
    /// Reads only the candidate, so its index serves every rule with the same text.
    theirs: Program,
    /// Does not read the candidate.
    ours: Program,
    /// Whether `ours` reads no variable at all.
    is_constant: bool,
    form: Form,
    name: String,
}

impl Join {
    /// Finds a term that the whole of `filter` cannot be true without.
    pub(super) fn find(filter: &Expr) -> Option<Self> {
        let mut names = filter.variables();
        names.pop_if(|last| *last == CANDIDATE);
        let filter = &filter.ast;
        let terms = match &filter.root.kind {
            Kind::And(terms) => terms.as_slice(),
            _ => std::slice::from_ref(&filter.root),
        };
        let join = |theirs: &ast::Expr, ours: &ast::Expr, form| {
            let text = filter.source.get(theirs.span.clone())?;
            let mut name = format!("{form:?} {text:?}");
            // Another pack's function of the same name may mean something else.
            theirs.for_each_definition(&mut |it| {
                name += &format!(" {:?}", (&it.inputs, &it.body.source));
            });
            if !theirs.free_names().contains(&CANDIDATE) {
                return None;
            }
            Some(Self {
                is_constant: !ours.free_names().iter().any(|it| names.contains(it)),
                theirs: Program::compile_part(filter, theirs, &[CANDIDATE]).ok()?,
                ours: Program::compile_part(filter, ours, &names).ok()?,
                form,
                name,
            })
        };
        let joins = terms.iter().filter_map(|term| match &term.kind {
            Kind::Binary {
                operator: Operator::Equal,
                left,
                right,
            } => join(left, right, Form::Equal).or_else(|| join(right, left, Form::Equal)),
            Kind::Binary {
                operator: Operator::In,
                left,
                right,
            } => join(right, left, Form::Member),
            Kind::Comprehension(all) => join(map_searched_by(all)?, &all.range, Form::Entries),
            _ => None,
        });
        // A comparison with a constant gives every object the same candidates, so it narrows least.
        // Of several entries, the rarest can be chosen, so those narrow most.
        joins.min_by_key(|join| (join.is_constant, join.form != Form::Entries))
    }

    /// The positions of the candidates for which the term may be true, if the index can tell.
    pub(super) fn positions<'a>(
        &'a self,
        frame: &Frame<'a>,
        partition: &Partition,
    ) -> Result<Option<Vec<usize>>, Halt<'a>> {
        // Whatever stops this will stop the full `where` too, if it matters there.
        let Ok(ours) = self.ours.evaluate(frame, &frame.cx) else {
            return Ok(None);
        };
        let mut wanted = Vec::new();
        if self.form == Form::Entries {
            for (key, value) in entries(ours) {
                frame.cx.charge(CANDIDATE_COST)?;
                frame.cx.charge_bytes(key.len() + value.len())?;
                wanted.push(hash((key, value)));
            }
        } else if let Some(text) = text(ours) {
            frame.cx.charge_bytes(text.len())?;
            wanted.push(hash(text));
        }
        let keys = |object: &Object| self.keys(object);
        let Some(positions) = partition.join(&self.name, keys, &wanted, UNKNOWN) else {
            return Ok(None);
        };
        frame.cx.charge(positions.len() as u64 + CANDIDATE_COST)?;
        Ok(Some(positions))
    }

    fn keys(&self, candidate: &Object) -> Vec<u64> {
        let arena = Arena::default();
        let cx = Context::new(&arena, &Limits::default().with_cost(KEY_COST));
        let key = |value| text(value).map(hash);
        match (
            self.theirs.evaluate(&[Value::from(candidate)], &cx),
            self.form,
        ) {
            (Ok(value), Form::Equal) => key(value).into_iter().collect(),
            (Ok(Value::List(list)), Form::Member) => list.iter().filter_map(key).collect(),
            (Ok(Value::Map(map)), Form::Member) => {
                map.iter().filter_map(|(name, _)| key(name)).collect()
            }
            (Ok(value), Form::Entries) => match value.present() {
                Some(map @ Value::Map(_)) => entries(map).map(hash).collect(),
                Some(_) => vec![UNKNOWN],
                None => Vec::new(),
            },
            _ => vec![UNKNOWN],
        }
    }
}

/// Only strings are indexed: one equals nothing but the same string.
fn text(value: Value<'_>) -> Option<&str> {
    value.present()?.as_str()
}

/// The entries of a map whose key and value are strings.
fn entries(value: Value<'_>) -> impl Iterator<Item = (&str, &str)> {
    let map = match value {
        Value::Map(map) => Some(map),
        _ => None,
    };
    let entries = map.into_iter().flat_map(|map| map.iter());
    entries.filter_map(|(key, value)| key.as_str().zip(value.as_str()))
}

/// The `theirs` of `all(k, v, theirs[?k] == optional.of(v))`.
fn map_searched_by(all: &Comprehension) -> Option<&ast::Expr> {
    let (key, value) = (&all.first.text, &all.second.as_ref()?.text);
    let is = |expr: &ast::Expr, name: &str| {
        name != CANDIDATE && matches!(&expr.kind, Kind::Ident(it) if it == name)
    };
    if all.form == LoopForm::All
        && let Kind::Binary {
            operator: Operator::Equal,
            left,
            right,
        } = &all.body.kind
        && let Kind::Index {
            operand,
            index,
            optional: true,
        } = &left.kind
        && let Kind::Call { function, args, .. } = &right.kind
        && let ("optional.of", [argument]) = (function.text.as_str(), args.as_slice())
    {
        return (is(index, key) && is(argument, value)).then_some(operand);
    }
    None
}
