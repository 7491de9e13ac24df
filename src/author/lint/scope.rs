//! Gives types to the variables that the compiler declares, and checks expressions among them.

use std::collections::HashMap;

use super::kinds::Kinds;
use super::queries::{answer_type, arguments};
use super::tally::Tally;
use crate::Error;
use crate::author::Review;
use crate::engine::scope::{CANDIDATE, Compiler, Declarations, Source, visible};
use crate::language::cel::ast::{Ast, Kind};
use crate::language::cel::check::{Checked, Checker, Guards, Type};
use crate::supply::pack::Cel;
use crate::supply::pack::query::Form;

/// What every scope of a pack shares.
pub(super) struct Pack<'a> {
    pub(super) kinds: &'a Kinds<'a>,
    pub(super) queries: HashMap<&'a str, Form<'a>>,
    pub(super) settings: Type,
    pub(super) compiler: Compiler,
}

#[derive(Clone)]
pub(super) struct Scope<'a> {
    pack: &'a Pack<'a>,
    /// The rule or action that the scope serves.
    label: &'a str,
    object: Type,
    params: Type,
    /// By slot, as the compiler has them.
    variables: Vec<Variable<'a>>,
    /// Whether more variables are declared where lint cannot see them.
    is_open: bool,
    checker: Checker,
    /// What `checker` has seen, in order: each text, and where in it the expression starts.
    texts: Vec<(&'a Cel, usize)>,
    /// What is known to be present from here on.
    guards: Guards,
    /// Errors that no other scope can excuse. A load finds only the first in each document.
    refusals: Vec<Error>,
}

#[derive(Clone)]
struct Variable<'a> {
    name: &'a str,
    /// Taken when its checking begins, which also ends a cycle. That is the compiler's to refuse.
    unchecked: Option<Source<'a>>,
    value: Option<Checked>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(pack: &'a Pack<'a>, label: &'a str, object: Type, params: Type) -> Self {
        let mut scope = Self {
            pack,
            label,
            object,
            params,
            variables: Vec::new(),
            is_open: false,
            checker: Checker::default(),
            texts: Vec::new(),
            guards: Guards::default(),
            refusals: Vec::new(),
        };
        scope.declare(&Declarations::root());
        scope
    }

    /// The scope of a rule in another pack, or of none: any variable may exist.
    pub(super) fn open(pack: &'a Pack<'a>, label: &'a str) -> Self {
        let mut scope = Self::new(pack, label, Type::Dyn, Type::Dyn);
        scope.declare(&Declarations::of_pack());
        scope.is_open = true;
        scope
    }

    /// Adds a document's variables, and checks the expressions behind them.
    pub(super) fn declare(&mut self, declarations: &Declarations<'a>) {
        // Too many are the compiler's to refuse, and a long chain of them would take the stack.
        if declarations.is_too_long() {
            self.is_open = true;
            return;
        }
        let first = self.variables.len();
        for (name, source) in declarations.iter() {
            self.variables.push(Variable {
                name,
                unchecked: Some(source),
                value: None,
            });
        }
        for slot in first..self.variables.len() {
            self.value(slot);
        }
    }

    /// Checks an expression that is evaluated wherever the conditions so far have held.
    pub(super) fn evaluate(&mut self, text: &'a Cel, what: &str, wanted: &Type) -> Option<Checked> {
        let checked = self.input(text, what, wanted)?;
        self.checker.evaluate(&checked, &self.guards);
        Some(checked)
    }

    /// Checks a use of the variable `name`, which is written at `offset` in `text`.
    pub(super) fn mention(
        &mut self,
        text: &'a Cel,
        offset: usize,
        name: &str,
        what: &str,
        wanted: &Type,
    ) {
        if self.slot(name).is_none() {
            return;
        }
        let first = self.texts.len();
        if let Some(checked) = self.check_as(text, &name.to_owned().into(), None) {
            self.checker.require(what, &checked.ty.unwrapped(), wanted);
            self.checker.evaluate(&checked, &self.guards);
        }
        if let Some((_, start)) = self.texts.get_mut(first) {
            *start = offset;
        }
    }

    /// Checks a condition, and takes it to hold from here on.
    pub(super) fn assume(&mut self, text: &'a Cel, what: &str) {
        if let Some(checked) = self.check(text) {
            self.checker.require(what, &checked.ty, &Type::Bool);
            self.checker.evaluate(&checked, &self.guards);
            self.guards.assume(&checked);
        }
    }

    /// Takes an optional variable to have a value from here on.
    pub(super) fn assume_filled(&mut self, name: &str) {
        if let Some(variable) = self.slot(name).and_then(|slot| self.value(slot)) {
            self.guards.assume(&variable);
        }
    }

    pub(super) fn condition(&mut self, text: &'a Cel, what: &str) {
        let before = self.guards.clone();
        self.assume(text, what);
        self.guards = before;
    }

    pub(super) fn refuse(&mut self, error: Error) {
        self.refusals.push(error);
    }

    pub(super) fn finish(self, tally: &mut Tally<'a>, review: &mut Review) {
        for error in self.refusals {
            review.error(error);
        }
        for (text, _) in &self.texts {
            tally.count(text);
        }
        for mut problem in self.checker.into_problems() {
            if let Some((text, start)) = self.texts.get(problem.source) {
                let span = &mut problem.issue.span;
                *span = start + span.start..start + span.end;
                tally.object(text, self.label, problem.issue, problem.gravity);
            }
        }
    }

    /// The answer to a query.
    pub(super) fn query(&mut self, name: &str, form: Form<'a>) -> Checked {
        let mut inputs = Vec::new();
        for (text, what, wanted) in arguments(form) {
            inputs.extend(self.input(text, what, &wanted));
        }
        let kinds = form.kinds().into_iter();
        let mut object = Type::one_of(kinds.map(|kind| self.pack.kinds.type_of(kind)));
        if let Form::List(list) = form
            && let Some(text) = &list.filter
        {
            let candidate = self.checker.declare(CANDIDATE, object.clone(), &[]);
            if let Some(filter) = self.check_as(text, text, Some(&candidate)) {
                self.checker.require("`where`", &filter.ty, &Type::Bool);
                object = self.checker.kept(&candidate, &filter);
                inputs.push(filter);
            }
        }
        self.checker
            .declare(name, answer_type(form, object), &inputs)
    }

    fn slot(&self, name: &str) -> Option<usize> {
        self.variables.iter().rposition(|it| it.name == name)
    }

    /// All that is known of the variable in `slot`. `None` if a mistake hides it.
    fn value(&mut self, slot: usize) -> Option<Checked> {
        let variable = self.variables.get_mut(slot)?;
        let (name, Some(source)) = (variable.name, variable.unchecked.take()) else {
            return variable.value.clone();
        };
        let value = self.value_from(name, source);
        self.variables.get_mut(slot)?.value.clone_from(&value);
        value
    }

    fn value_from(&mut self, name: &str, source: Source<'a>) -> Option<Checked> {
        let ty = match source {
            Source::Let(text) => return self.check(text),
            Source::With(query) => {
                let form = *self.pack.queries.get(query.as_str())?;
                return Some(self.query(name, form));
            }
            Source::Object | Source::Before => self.object.clone(),
            Source::Now | Source::AppliedAt => Type::Timestamp,
            Source::Params => self.params.clone(),
            // Within one pack, a diagnosis sees the settings that its detection has tested.
            Source::Settings => match self.checker.global(name) {
                Some(settings) => return Some(settings.clone()),
                None => self.pack.settings.clone(),
            },
            Source::Capture(text) => self.evaluate(text, "a capture", &Type::Dyn)?.ty,
            Source::Item(text) => {
                let list = self.evaluate(text, "`forEach`", &Type::list(Type::Dyn))?;
                self.guards.assume(&list);
                list.ty.unwrapped().element()?
            }
        };
        Some(self.checker.declare(name, ty, &[]))
    }

    /// Checks an expression that gives `wanted`, or an optional of it.
    fn input(&mut self, text: &'a Cel, what: &str, wanted: &Type) -> Option<Checked> {
        let checked = self.check(text)?;
        self.checker.require(what, &checked.ty.unwrapped(), wanted);
        Some(checked)
    }

    fn check(&mut self, text: &'a Cel) -> Option<Checked> {
        self.check_as(text, text, None)
    }

    /// Compiles `source` as a load would, and checks it with the variables that it turned out to
    /// read. Its problems count against `blamed`. `None` if it does not compile.
    fn check_as(
        &mut self,
        blamed: &'a Cel,
        source: &Cel,
        candidate: Option<&Checked>,
    ) -> Option<Checked> {
        let compiler = &self.pack.compiler;
        let mut unseen = Vec::new();
        if self.is_open {
            unseen = compiler
                .parse(source)
                .map(|ast| identifiers(&ast))
                .unwrap_or_default();
        }
        let declared = self.variables.iter().map(|variable| variable.name);
        let mut names = visible(declared.chain(candidate.map(|_| CANDIDATE)));
        names.extend(unseen.iter().map(String::as_str));
        let compiled = compiler.compile(source, &names);
        let expr = compiled.map_err(|error| self.refuse(error)).ok()?;

        let values: Vec<_> = expr.slots.iter().map(|&slot| self.value(slot)).collect();
        for (&slot, value) in expr.slots.iter().zip(values) {
            let name = names.get(slot)?;
            match value.or(candidate.filter(|_| *name == CANDIDATE).cloned()) {
                Some(value) => self.checker.define(name, value),
                None => drop(self.checker.declare(name, Type::Dyn, &[])),
            }
        }
        let checked = self.checker.check(&expr.ast);
        self.texts.push((blamed, 0));
        for entered in self.checker.take_entered() {
            self.texts
                .push((&compiler.functions.get(&entered.name)?.text, 0));
        }
        Some(checked)
    }
}

fn identifiers(ast: &Ast) -> Vec<String> {
    let (mut names, mut pending) = (Vec::new(), vec![&ast.root]);
    while let Some(expr) = pending.pop() {
        match &expr.kind {
            Kind::Ident(name) => names.push(name.trim_start_matches('.').to_owned()),
            other => other.for_each_child(|child| pending.push(child)),
        }
    }
    names
}
