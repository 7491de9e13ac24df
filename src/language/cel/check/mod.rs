//! Checks expressions against the types of their variables, without running them.
//!
//! An error is an operation that can work for no value of its operands' types. A warning is one
//! that fails for some objects, or that cannot mean what its author thought. Unknown variables and
//! functions are left to the compiler, which refuses them.

mod access;
mod calls;
mod loops;
mod operators;
mod presence;
#[cfg(test)]
mod tests;
mod types;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::ast::{Ast, Element, Expr, Kind, Literal};
use super::{Definition, Issue};
use crate::language::schema::Schema;
pub(crate) use presence::Guards;
use presence::{Constant, Place, Places, Read};
use types::Rest;
pub(crate) use types::Type;

/// Checks the expressions that share one set of variables.
#[derive(Clone, Default)]
pub(crate) struct Checker {
    globals: HashMap<String, Checked>,
    /// The variables of the macros around the current subexpression, innermost last.
    locals: Vec<(String, Checked)>,
    places: Places,
    warned: HashSet<Place>,
    /// The text of each expression so far, and of a body for each call of a [`Definition`].
    sources: Vec<Arc<str>>,
    /// Which of them is being checked.
    source: usize,
    /// Within a function's body, the place of its call.
    call: Option<Place>,
    /// The definitions that were entered since [`Self::take_entered`], in the order of `sources`.
    entered: Vec<Arc<Definition>>,
    problems: Vec<Problem>,
}

/// What the checker has against an expression.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    /// Which expression, counting from 0 each that was checked and each body that it entered.
    pub(crate) source: usize,
    pub(crate) issue: Issue,
    pub(crate) gravity: Gravity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gravity {
    /// It fails for some objects, or does not mean what it seems to.
    Doubtful,
    /// It looks for a field that cannot be there, in a way that does not fail.
    Futile,
    /// It fails whenever it is evaluated.
    Wrong,
}

/// All that is known of a subexpression.
#[derive(Clone, Debug)]
pub(crate) struct Checked {
    pub(crate) ty: Type,
    place: Place,
    /// The schema of the field that the value came from.
    schema: Option<Schema>,
    constant: Option<Constant>,
    /// The value when one of these places is absent.
    without: Vec<(Place, Constant)>,
    /// The reads that nothing within the subexpression guards.
    reads: Vec<Read>,
}

impl Checker {
    /// Adds a variable that has the type `ty`, and whose use evaluates `inputs`.
    pub(crate) fn declare(&mut self, name: &str, ty: Type, inputs: &[Checked]) -> Checked {
        // A name may be declared again, for another value.
        let place = self
            .places
            .intern(None, format!("{name} {}", self.sources.len()));
        let mut variable = Checked::new(ty, place);
        if variable.ty.may_be_empty() {
            variable.note(place, Constant::None);
        }
        for input in inputs {
            variable.include(input, &Guards::default());
        }
        self.define(name, variable.clone());
        variable
    }

    /// Adds a variable that stands for an expression.
    pub(crate) fn define(&mut self, name: &str, value: Checked) {
        self.globals.insert(name.to_owned(), value);
    }

    /// Checks types. Reads of absent fields wait for [`Self::evaluate`].
    pub(crate) fn check(&mut self, ast: &Ast) -> Checked {
        self.source = self.sources.len();
        self.sources.push(Arc::clone(&ast.source));
        self.expr(&ast.root)
    }

    /// The function of each body that the last check entered, in order.
    pub(crate) fn take_entered(&mut self) -> Vec<Arc<Definition>> {
        std::mem::take(&mut self.entered)
    }

    /// Warns of each read in `checked` that could fail although `guards` hold.
    pub(crate) fn evaluate(&mut self, checked: &Checked, guards: &Guards) {
        let unguarded = checked
            .reads
            .iter()
            .filter(|r| !guards.0.contains(&r.place));
        let reads: Vec<_> = unguarded.filter(|r| self.warned.insert(r.place)).collect();
        let chain_of = |read: &Read| (read.source, read.chain_end);
        for chain in reads.chunk_by(|left, right| chain_of(left) == chain_of(right)) {
            if let (Some(read), Some(issue)) = (chain.first(), presence::warning(chain)) {
                self.problems.push(Problem {
                    source: read.source,
                    issue,
                    gravity: Gravity::Doubtful,
                });
            }
        }
    }

    pub(crate) fn global(&self, name: &str) -> Option<&Checked> {
        self.globals.get(name)
    }

    /// Refuses the expression that was checked last, unless it may give `wanted`.
    pub(crate) fn require(&mut self, what: &str, found: &Type, wanted: &Type) {
        let length = self
            .sources
            .get(self.source)
            .map_or(0, |text| text.trim_end().len());
        self.require_at(0..length, what, found, wanted);
    }

    pub(crate) fn into_problems(self) -> Vec<Problem> {
        self.problems
    }

    fn expr(&mut self, expr: &Expr) -> Checked {
        let mut checked = match &expr.kind {
            Kind::Literal(literal) => self.literal(expr, literal),
            Kind::Ident(name) => self.variable(expr, name),
            Kind::Select {
                operand,
                field,
                optional,
            } => self.select(expr, operand, field, *optional),
            Kind::Has { operand, field } => self.has(expr, operand, field),
            Kind::Index {
                operand,
                index,
                optional,
            } => self.index(expr, operand, index, *optional),
            Kind::Call {
                target,
                function,
                args,
            } => self.call(expr, target.as_deref(), function, args),
            Kind::Apply { definition, args } => self.enter(expr, definition, args),
            Kind::List(elements) => self.list(expr, elements),
            Kind::Map(entries) => self.map(expr, entries),
            Kind::Not(operand) => self.not(expr, operand),
            Kind::Negate(operand) => self.negate(expr, operand),
            Kind::Binary {
                operator,
                left,
                right,
            } => self.binary(expr, *operator, left, right),
            Kind::And(terms) => self.logical(expr, terms, false),
            Kind::Or(terms) => self.logical(expr, terms, true),
            Kind::Conditional {
                condition,
                then,
                otherwise,
            } => self.conditional(expr, condition, [then, otherwise]),
            Kind::Comprehension(each) => self.comprehension(expr, each),
            Kind::Bind {
                form,
                variable,
                value,
                body,
            } => self.bind(expr, *form, variable, [value, body]),
        };
        if checked.ty.may_be_empty() && checked.guards(&Constant::None).0.is_empty() {
            checked.note(checked.place, Constant::None);
        }
        checked
    }

    fn literal(&mut self, expr: &Expr, literal: &Literal) -> Checked {
        let ty = match literal {
            Literal::Null => Type::Null,
            Literal::Bool(_) => Type::Bool,
            Literal::Int(_) => Type::Int,
            Literal::Uint(_) => Type::Uint,
            Literal::Double(_) => Type::Double,
            Literal::String(_) => Type::String,
            Literal::Bytes(_) => Type::Bytes,
        };
        Checked {
            constant: Constant::of(literal),
            ..self.result(expr, ty, [])
        }
    }

    fn variable(&mut self, expr: &Expr, name: &str) -> Checked {
        let local = self.locals.iter().rev().find(|(local, _)| local == name);
        let global = || self.global(name.trim_start_matches('.'));
        match local.map(|(_, value)| value).or_else(global) {
            Some(value) => value.clone(),
            None => self.result(expr, Type::Dyn, []),
        }
    }

    fn list(&mut self, expr: &Expr, elements: &[Element]) -> Checked {
        let parts: Vec<_> = elements.iter().map(|each| self.element(each)).collect();
        let element = Type::one_of(parts.iter().map(|part| part.ty.clone()));
        Checked {
            constant: parts.is_empty().then_some(Constant::Empty),
            ..self.result(expr, Type::list(element), &parts)
        }
    }

    fn map(&mut self, expr: &Expr, entries: &[(Expr, Element)]) -> Checked {
        let (mut keys, mut values, mut known) = (Vec::new(), Vec::new(), Vec::new());
        for (key, element) in entries {
            let (key, value) = (self.expr(key), self.element(element));
            if let (Some(Constant::Text(name)), false) = (&key.constant, element.optional) {
                known.push((name.to_string(), value.ty.clone()));
            }
            keys.push(key);
            values.push(value);
        }
        let [key, value] =
            [&keys, &values].map(|all| Type::one_of(all.iter().map(|c| c.ty.clone())));
        let ty = Type::with_known(known, Rest::Entries(key, value));
        Checked {
            constant: entries.is_empty().then_some(Constant::Empty),
            ..self.result(expr, ty, keys.iter().chain(&values))
        }
    }

    fn element(&mut self, element: &Element) -> Checked {
        let mut checked = self.expr(&element.value);
        if element.optional {
            checked.ty = self.content_of(&element.value, "a value after `?`", &checked.ty);
        }
        checked
    }

    /// What the optional `found` holds.
    fn content_of(&mut self, expr: &Expr, what: &str, found: &Type) -> Type {
        self.require_at(expr.span.clone(), what, found, &Type::optional(Type::Dyn));
        found.content().unwrap_or(Type::Dyn)
    }

    fn condition(&mut self, expr: &Expr, what: &str) -> Checked {
        let checked = self.expr(expr);
        self.require_at(expr.span.clone(), what, &checked.ty, &Type::Bool);
        checked
    }

    fn require_at(&mut self, span: Range<usize>, what: &str, found: &Type, wanted: &Type) {
        if !found.overlaps(wanted) {
            let message = format!("{what} must be {wanted}, not {found}");
            self.error(Issue::new(span, message).with_hint(unwrap_hint(found)));
        }
    }

    /// The result of an operation that evaluates all of `parts`.
    fn result<'a>(
        &mut self,
        expr: &Expr,
        ty: Type,
        parts: impl IntoIterator<Item = &'a Checked>,
    ) -> Checked {
        let mut checked = Checked::new(ty, self.place_of(expr));
        for part in parts {
            checked.include(part, &Guards::default());
        }
        checked
    }

    /// Expressions are pure, so two that are written alike name one value.
    fn place_of(&mut self, expr: &Expr) -> Place {
        let text = self.text(&expr.span).replace('"', "'");
        self.places
            .intern(self.call, text.replace(char::is_whitespace, ""))
    }

    fn text(&self, span: &Range<usize>) -> &str {
        let source = self.sources.get(self.source);
        source
            .and_then(|text| text.get(span.clone()))
            .unwrap_or_default()
    }

    fn error(&mut self, issue: Issue) {
        self.report(issue, Gravity::Wrong);
    }

    fn warn(&mut self, issue: Issue) {
        self.report(issue, Gravity::Doubtful);
    }

    fn report(&mut self, issue: Issue, gravity: Gravity) {
        self.problems.push(Problem {
            source: self.source,
            issue,
            gravity,
        });
    }
}

impl Checked {
    fn new(ty: Type, place: Place) -> Self {
        Self {
            ty,
            place,
            schema: None,
            constant: None,
            without: Vec::new(),
            reads: Vec::new(),
        }
    }
}

/// Advice for an optional that stands where its value should.
fn unwrap_hint(found: &Type) -> Option<String> {
    let ending = presence::or_value(&found.unwrapped());
    let hint = format!("add `{ending}` to say what stands for an absent value");
    found.is_optional().then_some(hint)
}
