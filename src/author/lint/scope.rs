//! The variables that one rule sees, and the checking of expressions among them.

use std::collections::HashMap;

use super::kinds::Kinds;
use super::tally::Tally;
use crate::Error;
use crate::author::Review;
use crate::base::yaml::Ordered;
use crate::engine::query::promql::{Template, Wanted};
use crate::engine::scope::{Compiler, locate};
use crate::language::cel::ast::{Ast, Kind};
use crate::language::cel::check::{Checked, Checker, Guards, Type};
use crate::language::cel::{self, Limits, Program};
use crate::language::schema::{Schema, builtin};
use crate::supply::pack::query::Form;
use crate::supply::pack::{Cel, Name};

/// What every scope of a pack shares.
pub(super) struct Pack<'a> {
    pub(super) kinds: &'a Kinds<'a>,
    pub(super) queries: HashMap<&'a str, Form<'a>>,
    pub(super) settings: Type,
    pub(super) compiler: Compiler,
}

pub(super) struct Scope<'a> {
    pack: &'a Pack<'a>,
    /// The rule or action that the scope serves.
    label: &'a str,
    checker: Checker,
    /// The expressions that `checker` has seen, in order.
    texts: Vec<&'a Cel>,
    /// What is known to be present from here on.
    guards: Guards,
    /// The variables, or `None` if some are declared where lint cannot see them.
    names: Option<Vec<&'a str>>,
    /// Errors that no other scope can excuse. A load finds only the first in each document.
    refusals: Vec<Error>,
}

/// What gives a variable its value.
#[derive(Clone, Copy)]
pub(super) enum Binding<'a> {
    Let(&'a Cel),
    With(&'a Name),
    /// Each element of a list.
    Item(&'a Cel),
    /// Evaluated whether or not it is used.
    Capture(&'a Cel),
}

/// The variables under `let` and `with`.
pub(super) fn bindings<'a>(
    lets: &'a Ordered<Cel>,
    with: &'a Ordered<Name>,
) -> impl Iterator<Item = (&'a str, Binding<'a>)> {
    let lets = lets
        .iter()
        .map(|(name, text)| (name.as_str(), Binding::Let(text)));
    lets.chain(
        with.iter()
            .map(|(name, query)| (name.as_str(), Binding::With(query))),
    )
}

impl<'a> Scope<'a> {
    pub(super) fn new(pack: &'a Pack<'a>, label: &'a str, object: Type) -> Self {
        let mut scope = Self {
            pack,
            label,
            checker: Checker::default(),
            texts: Vec::new(),
            guards: Guards::default(),
            names: Some(Vec::new()),
            refusals: Vec::new(),
        };
        scope.declare("object", object);
        scope.declare("now", Type::Timestamp);
        scope.declare("settings", pack.settings.clone());
        scope
    }

    /// The scope of a rule in another pack, or of none: any variable may exist.
    pub(super) fn unknown(pack: &'a Pack<'a>, label: &'a str) -> Self {
        let names = None;
        Self {
            names,
            ..Self::new(pack, label, Type::Dyn)
        }
    }

    pub(super) fn declare(&mut self, name: &'a str, ty: Type) {
        self.names.iter_mut().for_each(|names| names.push(name));
        self.checker.declare(name, ty, &[]);
    }

    /// Adds variables, each after those that it mentions. A cycle is the compiler's to refuse.
    pub(super) fn bind(&mut self, bindings: impl Iterator<Item = (&'a str, Binding<'a>)>) {
        let mut stack: Vec<_> = bindings
            .map(|(name, binding)| (name, binding, false))
            .collect();
        let mut unseen: HashMap<_, _> = stack.iter().map(|&(name, how, _)| (name, how)).collect();
        self.names
            .iter_mut()
            .for_each(|names| names.extend(unseen.keys()));
        stack.reverse();
        while let Some((name, binding, is_ready)) = stack.pop() {
            if is_ready {
                self.bind_one(name, binding);
            } else if unseen.remove(name).is_some() {
                stack.push((name, binding, true));
                for mention in self.mentions(binding) {
                    let needed = unseen.get_key_value(mention.trim_start_matches('.'));
                    stack.extend(needed.map(|(&name, &binding)| (name, binding, false)));
                }
            }
        }
    }

    /// Checks an expression that is evaluated wherever the conditions so far have held.
    pub(super) fn evaluate(&mut self, text: &'a Cel, what: &str, wanted: &Type) -> Option<Checked> {
        let checked = self.input(text, what, wanted)?;
        self.checker.evaluate(&checked, &self.guards);
        Some(checked)
    }

    /// Checks a condition, and takes it to hold from here on.
    pub(super) fn assume(&mut self, text: &'a Cel, what: &str) {
        let checked = self.check(text);
        if let Some(checked) = checked {
            self.checker.require(what, &checked.ty, &Type::Bool);
            self.checker.evaluate(&checked, &self.guards);
            self.guards.assume(&checked);
        }
    }

    /// Takes an optional variable to have a value from here on.
    pub(super) fn assume_filled(&mut self, name: &str) {
        if let Some(variable) = self.checker.global(name) {
            self.guards.assume(variable);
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
        self.refusals
            .into_iter()
            .for_each(|error| review.error(error));
        self.texts.iter().for_each(|text| tally.count(text));
        for problem in self.checker.into_problems() {
            if let Some(text) = self.texts.get(problem.source) {
                tally.object(text, self.label, problem.issue, problem.gravity);
            }
        }
    }

    fn bind_one(&mut self, name: &'a str, binding: Binding<'a>) {
        match binding {
            Binding::Let(text) => match self.check(text) {
                Some(value) => self.checker.define(name, value),
                None => self.declare(name, Type::Dyn),
            },
            Binding::With(query) => {
                self.query(name, self.pack.queries.get(query.as_str()).copied())
            }
            Binding::Capture(text) => {
                let value = self.evaluate(text, "a capture", &Type::Dyn);
                self.declare(name, value.map_or(Type::Dyn, |value| value.ty));
            }
            Binding::Item(text) => {
                let list = self.evaluate(text, "`forEach`", &Type::list(Type::Dyn));
                list.iter().for_each(|list| self.guards.assume(list));
                let element = list.and_then(|list| list.ty.unwrapped().element());
                self.declare(name, element.unwrap_or(Type::Dyn));
            }
        }
    }

    /// Declares `name` as the answer to a query.
    pub(super) fn query(&mut self, name: &'a str, form: Option<Form<'a>>) {
        let Some(form) = form else {
            return self.declare(name, Type::Dyn);
        };
        let inputs = inputs(form).into_iter();
        let mut inputs: Vec<_> = inputs
            .filter_map(|(text, what, wanted)| self.input(text, what, &wanted))
            .collect();

        let kinds = form.kinds().into_iter();
        let object = Type::one_of(kinds.map(|kind| self.pack.kinds.type_of(kind)));
        let ty = match form {
            Form::Get(_) | Form::Referenced(_) | Form::Owner(_) => Type::optional(object),
            Form::List(list) => {
                let mut element = object;
                self.declare("candidate", element.clone());
                if let Some(filter) = list.filter.as_ref().and_then(|text| self.check(text)) {
                    self.checker.require("`where`", &filter.ty, &Type::Bool);
                    let candidate = self.checker.global("candidate");
                    element = candidate.map_or(element, |each| self.checker.kept(each, &filter));
                    inputs.push(filter);
                }
                Type::list(element)
            }
            Form::Events(_) => Type::list(
                builtin::named("core.v1.Event")
                    .as_ref()
                    .map_or(Type::Dyn, Type::from),
            ),
            Form::Logs(_) => Type::list(Type::String),
            Form::Promql(_) => {
                let labels = ("labels".to_owned(), Type::map(Type::String, Type::String));
                let fields = vec![labels, ("value".to_owned(), Type::Double)];
                Type::list(Type::record(fields, Schema::object(Vec::new(), None)))
            }
        };
        self.checker.declare(name, ty, &inputs);
    }

    /// Checks an expression that gives `wanted`, or an optional of it.
    fn input(&mut self, text: &'a Cel, what: &str, wanted: &Type) -> Option<Checked> {
        let checked = self.check(text)?;
        self.checker.require(what, &checked.ty.unwrapped(), wanted);
        Some(checked)
    }

    /// `None` for a syntax error.
    fn check(&mut self, text: &'a Cel) -> Option<Checked> {
        let parsed = self.pack.compiler.parse(text);
        let ast = parsed.map_err(|error| self.refuse(error)).ok()?;

        let mentioned = identifiers(&ast);
        let any = || {
            mentioned
                .iter()
                .map(|name| name.trim_start_matches('.'))
                .collect()
        };
        let names = self.names.clone().unwrap_or_else(any);
        if let Err(issue) = Program::compile(&ast, &names) {
            self.refuse(locate(text, issue));
        }
        self.texts.push(text);
        let checked = self.checker.check(&ast);
        let entered = self.checker.take_entered();
        let bodies = entered
            .iter()
            .filter_map(|it| self.pack.compiler.functions.get(&it.name));
        self.texts.extend(bodies.map(|it| &it.text));
        Some(checked)
    }

    /// The identifiers in the expressions behind a variable.
    fn mentions(&self, binding: Binding<'a>) -> Vec<String> {
        let texts = match binding {
            Binding::Let(text) | Binding::Item(text) | Binding::Capture(text) => vec![text],
            Binding::With(query) => match self.pack.queries.get(query.as_str()) {
                Some(form) => form.expressions(),
                None => Vec::new(),
            },
        };
        let parsed = texts
            .iter()
            .flat_map(|text| cel::parse(text, &Limits::default()));
        parsed.flat_map(|ast| identifiers(&ast)).collect()
    }
}

fn identifiers(ast: &Ast) -> Vec<String> {
    let (mut names, mut pending) = (Vec::new(), vec![&ast.root]);
    while let Some(expr) = pending.pop() {
        match &expr.kind {
            Kind::Ident(name) => names.push(name.clone()),
            other => other.for_each_child(|child| pending.push(child)),
        }
    }
    names
}

/// A query's expressions other than `where`, each with its key and the type that it must give.
fn inputs(form: Form<'_>) -> Vec<(&Cel, &'static str, Type)> {
    let map = || Type::map(Type::Dyn, Type::Dyn);
    let all = match form {
        Form::Get(get) => vec![
            (Some(get.name), "`name`", Type::String),
            (get.namespace, "`namespace`", Type::String),
        ],
        Form::Referenced(get) => vec![(Some(get.reference), "`reference`", map())],
        Form::List(list) => vec![
            (list.namespace.as_ref(), "`namespace`", Type::String),
            (list.labels.as_ref(), "`labels`", map()),
            (list.selector.as_ref(), "`selector`", map()),
            (list.owned_by.as_ref(), "`ownedBy`", map()),
        ],
        Form::Owner(owner) => vec![(owner.of.as_ref(), "`of`", map())],
        Form::Events(events) => vec![(events.of.as_ref(), "`of`", map())],
        Form::Logs(logs) => vec![
            (logs.of.as_ref(), "`of`", map()),
            (logs.container.as_ref(), "`container`", Type::String),
        ],
        Form::Promql(promql) => {
            let names = Vec::from_iter(promql.params.iter().map(|(name, _)| name.as_str()));
            // A malformed template is the compiler's to refuse.
            let template = Template::parse(&promql.template, &names).ok();
            let params = promql.params.iter().enumerate().map(|(at, (_, text))| {
                let wanted = template.as_ref().and_then(|it| it.wants(at));
                (
                    Some(text),
                    "this hole's value",
                    wanted.map_or(Type::Dyn, filling),
                )
            });
            let labels = promql.matching.iter();
            params
                .chain(labels.map(|(_, text)| (Some(text), "a value", Type::Dyn)))
                .collect()
        }
    };
    let given = all
        .into_iter()
        .filter_map(|(text, what, ty)| Some((text?, what, ty)));
    given.collect()
}

/// The types that can fill a hole of a PromQL template.
fn filling(wanted: Wanted) -> Type {
    let others = match wanted {
        Wanted::Label => vec![Type::String],
        Wanted::Duration => vec![Type::Duration, Type::String],
        Wanted::Number => vec![Type::Duration],
    };
    Type::one_of(
        others
            .into_iter()
            .chain([Type::Int, Type::Uint, Type::Double]),
    )
}
