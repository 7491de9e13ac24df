//! Finds reads of fields that may be absent.
//!
//! Each subexpression records its unguarded reads, and the constant that it gives when some field
//! is absent: `has(a.b)` gives false without `a.b`, and so does `a.?b.orValue(0) > 3`. Such a term
//! guards its siblings under `&&`, whichever side they are on, since CEL absorbs their errors.
//! Reads travel upward until something guards them, so a lazy variable's are judged where it is
//! used.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::Checked;
use super::types::Type;
use crate::language::cel::Issue;
use crate::language::cel::ast::{Literal, Operator};

/// The most reads and the most facts that one subexpression keeps. The rest are forgotten.
const MAX_TRACKED: usize = 256;

/// A value that an expression can name twice: a variable, a field of one, the result of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place(usize);

#[derive(Clone, Default)]
pub(super) struct Places {
    ids: HashMap<(Option<Place>, String), Place>,
    steps: Vec<(Option<Place>, String)>,
}

impl Places {
    pub(super) fn intern(&mut self, parent: Option<Place>, step: impl Into<String>) -> Place {
        let entry = self.ids.entry((parent, step.into()));
        *entry.or_insert_with_key(|key| {
            self.steps.push(key.clone());
            Place(self.steps.len() - 1)
        })
    }

    /// The fields that lead from `ancestor` down to `place`, if it lies there.
    pub(super) fn path(&self, ancestor: Place, mut place: Place) -> Option<Vec<&str>> {
        let mut path = Vec::new();
        while place != ancestor {
            let (parent, step) = self.steps.get(place.0)?;
            path.push(step.as_str());
            place = (*parent)?;
        }
        path.reverse();
        Some(path)
    }
}

/// The values that matter to a guard.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Constant {
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    /// An empty list or map.
    Empty,
    /// An empty optional.
    None,
}

impl Constant {
    pub(super) fn of(literal: &Literal) -> Option<Self> {
        Some(match literal {
            Literal::Null => Self::Null,
            Literal::Bool(value) => Self::Bool(*value),
            Literal::Int(value) => Self::Number(*value as f64),
            Literal::Uint(value) => Self::Number(*value as f64),
            Literal::Double(value) => Self::Number(*value),
            Literal::String(text) => Self::Text(text.as_str().into()),
            Literal::Bytes(_) => return None,
        })
    }

    /// Whether nothing can be selected from it.
    pub(super) fn is_hollow(&self) -> bool {
        matches!(self, Self::None | Self::Empty)
    }

    /// How a stand-in such as `0` or `''` compares with `other`. It is taken to be less than any
    /// value that is not a constant, as its author meant it to be.
    pub(super) fn compare(&self, other: Option<&Self>) -> Ordering {
        match (self, other) {
            (Self::Number(left), Some(Self::Number(right))) => left.total_cmp(right),
            (Self::Text(left), Some(Self::Text(right))) => left.cmp(right),
            (left, Some(right)) if left == right => Ordering::Equal,
            _ => Ordering::Less,
        }
    }

    /// The result of a comparison, given how its left side compares with its right.
    pub(super) fn of_comparison(operator: Operator, order: Ordering) -> Option<Self> {
        Some(Self::Bool(match operator {
            Operator::Equal => order.is_eq(),
            Operator::NotEqual => order.is_ne(),
            Operator::Less => order.is_lt(),
            Operator::LessOrEqual => order.is_le(),
            Operator::Greater => order.is_gt(),
            Operator::GreaterOrEqual => order.is_ge(),
            _ => return None,
        }))
    }
}

/// The places that must be there for an expression to have come out as it did.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guards(pub(super) Vec<Place>);

impl Guards {
    /// Adds what must be there for `condition` to be true, or for a list or an optional to
    /// hold something.
    pub(crate) fn assume(&mut self, condition: &Checked) {
        for failure in [Constant::Bool(false), Constant::Empty, Constant::None] {
            self.0.extend(condition.guards(&failure).0);
        }
    }
}

/// A step that fails if `place` is absent.
#[derive(Clone, Debug)]
pub(super) struct Read {
    pub(super) place: Place,
    pub(super) source: usize,
    /// From the start of the chain of selections to this step.
    pub(super) span: Range<usize>,
    pub(super) text: Rc<str>,
    /// A test that would guard it.
    pub(super) guard: Rc<str>,
    /// Where the chain ends so far.
    pub(super) chain_end: usize,
    /// The chain with optional selections from this step on, and what completes it. `None` for a
    /// call of `value()`.
    pub(super) safe_form: Option<(Rc<str>, &'static str)>,
}

impl Checked {
    /// The places without which the value would be `value`.
    pub(super) fn guards(&self, value: &Constant) -> Guards {
        let matching = self.without.iter().filter(|(_, other)| other == value);
        Guards(matching.map(|(place, _)| *place).collect())
    }

    /// The value when `place` is absent, if it is a constant then.
    pub(super) fn value_without(&self, place: Place) -> Option<&Constant> {
        let found = self.without.iter().find(|(other, _)| *other == place);
        found.map(|(_, value)| value).or(self.constant.as_ref())
    }

    /// Takes on the reads of `part`, which is evaluated only where `guards` hold.
    pub(super) fn include(&mut self, part: &Self, guards: &Guards) {
        for read in &part.reads {
            let is_new = self.reads.iter().all(|known| known.place != read.place);
            if is_new && !guards.0.contains(&read.place) && self.reads.len() < MAX_TRACKED {
                self.reads.push(read.clone());
            }
        }
    }

    /// Takes on the facts about `part`, put through `fold`.
    pub(super) fn derive(&mut self, part: &Self, fold: impl Fn(&Constant) -> Option<Constant>) {
        for (place, value) in &part.without {
            if let Some(value) = fold(value) {
                self.note(*place, value);
            }
        }
    }

    /// Records that the value is `value` when `place` is absent.
    pub(super) fn note(&mut self, place: Place, value: Constant) {
        let is_new = self.without.iter().all(|(known, _)| *known != place);
        if is_new && self.without.len() < MAX_TRACKED {
            self.without.push((place, value));
        }
    }
}

/// One warning for the reads of one chain, outermost first.
pub(super) fn warning(chain: &[&Read]) -> Option<Issue> {
    let (first, last) = (chain.first()?, chain.last()?);
    let mut names: Vec<_> = chain.iter().map(|r| format!("`{}`", r.text)).collect();
    let mut guards: Vec<_> = chain.iter().map(|read| &*read.guard).collect();
    names.dedup();
    guards.dedup();

    let (names, guards) = (names.join(" and "), guards.join(" && "));
    let (state, alternative) = match &first.safe_form {
        Some((form, ending)) => ("absent", format!("write `{form}{ending}`")),
        None => ("empty", "use `orValue`".to_owned()),
    };
    let issue = Issue::new(last.span.clone(), format!("{names} may be {state}"));
    Some(issue.with_hint(format!("{alternative}, or guard it with `{guards}`")))
}

/// What turns an optional of this type back into a value.
pub(super) fn or_value(ty: &Type) -> &'static str {
    match ty.members().first() {
        Some(Type::Bool) => ".orValue(false)",
        Some(Type::Int) => ".orValue(0)",
        Some(Type::Double) => ".orValue(0.0)",
        Some(Type::String) => ".orValue('')",
        Some(Type::List(_)) => ".orValue([])",
        Some(Type::Map(_)) => ".orValue({})",
        _ => ".orValue(...)",
    }
}
