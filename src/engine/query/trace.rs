//! Evaluates each part of an expression, to show how it came to its value.

use std::cell::OnceCell;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::base::redact::is_secret_name;
use crate::engine::scope::Binding;
use crate::engine::scope::Extended;
use crate::engine::scope::{Expr, Frame};
use crate::language::cel::ast::{self, Ast, BindForm, Comprehension, Kind};
use crate::language::cel::{Definition, Evaluation, Halt, Program, Value};

/// The most parts in one trace, and the most levels.
const MAX_PARTS: usize = 200;
const MAX_DEPTH: usize = 16;
/// The most rounds of a loop that are shown.
const MAX_ROUNDS: usize = 8;
const MAX_VALUE_BYTES: usize = 256;

/// A piece of an expression, and its value. All of it is redacted and cut to size.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Part {
    expression: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    parts: Vec<Self>,
}

impl Part {
    /// Its text, on one line.
    pub fn expression(&self) -> &str {
        &self.expression
    }

    /// Its value, in which an empty optional is null, or why it has none.
    pub fn value(&self) -> Result<&Json, &str> {
        self.value
            .as_ref()
            .ok_or(self.error.as_deref().unwrap_or_default())
    }

    /// The pieces that it is made of. A loop's body appears once for each round.
    pub fn parts(&self) -> &[Self] {
        &self.parts
    }
}

/// Keeps the programs of a trace alive for as long as values may borrow their constants.
#[derive(Default)]
pub(crate) struct Programs(OnceCell<Box<(Program, Self)>>);

impl Programs {
    fn keep(&self, program: Program) -> &Program {
        let mut last = self;
        while let Some(link) = last.0.get() {
            last = &link.1;
        }
        &last
            .0
            .get_or_init(|| Box::new((program, Self::default())))
            .0
    }
}

impl<'a> Frame<'a> {
    pub(crate) fn trace(&self, expr: &'a Expr, programs: &'a Programs) -> Part {
        Tracer {
            frame: self,
            programs,
            parts: 0,
        }
        .part(expr.into(), &expr.ast.root, &[], 0)
        .0
    }
}

struct Tracer<'f, 'a> {
    frame: &'f Frame<'a>,
    programs: &'a Programs,
    parts: usize,
}

/// An expression of the rule, or the body of a function that it calls.
#[derive(Clone, Copy)]
struct Source<'a> {
    ast: &'a Ast,
    /// The variables of the scope that it reads.
    slots: &'a [usize],
}

impl<'a> From<&'a Expr> for Source<'a> {
    fn from(Expr { ast, slots, .. }: &'a Expr) -> Self {
        Self { ast, slots }
    }
}

/// A macro's variable, or a function's parameter.
#[derive(Clone, Copy)]
struct Local<'a> {
    name: &'a str,
    value: Value<'a>,
    is_sensitive: bool,
}

impl<'a> Tracer<'_, 'a> {
    /// Also says whether the value may come from a field with a secret's name. Once selected, such
    /// a value has lost the key by which redaction would know it.
    fn part(
        &mut self,
        expr: Source<'a>,
        node: &'a ast::Expr,
        locals: &[Local<'a>],
        depth: usize,
    ) -> (Part, bool) {
        self.parts += 1;
        let source = expr.ast.source.get(node.span.clone()).unwrap_or_default();
        let outcome = self.evaluate(expr, node, locals);
        let is_cut = depth == MAX_DEPTH || self.parts >= MAX_PARTS;
        let inner = if is_cut {
            Vec::new()
        } else {
            self.inner(expr, node, locals, depth + 1)
        };

        let is_tainted = |word| {
            locals
                .iter()
                .any(|local| local.is_sensitive && local.name == word)
        };
        let mut is_sensitive = is_cut
            || inner.iter().any(|(_, is_sensitive)| *is_sensitive)
            || words(source).any(|word| is_secret_name(word) || is_tainted(word));
        node.for_each_definition(&mut |it| is_sensitive |= words(&it.text).any(is_secret_name));

        let (frame, redactor) = (self.frame, &self.frame.permissions.redactor);
        let shown = |value| {
            let name = if is_sensitive { "password" } else { "value" };
            let mut named = json!({ name: frame.cx.to_json(value)? });
            redactor.redact_json(&mut named, MAX_VALUE_BYTES);
            Ok(named.get_mut(name).map(Json::take).unwrap_or_default())
        };
        let why =
            |halt| redactor.redact_within(&frame.explain("", halt).to_string(), MAX_VALUE_BYTES);
        let result = outcome.and_then(shown).map_err(why);
        let one_line = source.split_whitespace().collect::<Vec<_>>().join(" ");
        let part = Part {
            expression: redactor.redact_within(&one_line, MAX_VALUE_BYTES),
            error: result.clone().err(),
            value: result.ok(),
            parts: inner.into_iter().map(|(part, _)| part).collect(),
        };
        (part, is_sensitive)
    }

    fn inner(
        &mut self,
        expr: Source<'a>,
        node: &'a ast::Expr,
        locals: &[Local<'a>],
        depth: usize,
    ) -> Vec<(Part, bool)> {
        let (source, body, rounds) = match &node.kind {
            Kind::Comprehension(each) => {
                let range = self.evaluate(expr, &each.range, locals);
                (
                    &each.range,
                    &each.body,
                    range.map(|range| rounds(each, range)),
                )
            }
            Kind::Bind {
                form,
                variable,
                value,
                body,
            } => {
                let bound = self.evaluate(expr, value, locals);
                let bound = bound.map(|it| {
                    if *form == BindForm::Bind {
                        Some(it)
                    } else {
                        it.present()
                    }
                });
                let round = |value| vec![(variable.text.as_str(), value)];
                (
                    &**value,
                    &**body,
                    bound.map(|bound| bound.map(round).into_iter().collect()),
                )
            }
            Kind::Apply { definition, args } => {
                return self.call(expr, definition, args, locals, depth);
            }
            Kind::Ident(name) if locals.iter().all(|local| local.name != name) => {
                let definition = self.definition(expr, name);
                return Vec::from_iter(
                    definition.map(|it| self.part(it.into(), &it.ast.root, &[], depth)),
                );
            }
            kind => {
                let is_step = matches!(kind, Kind::Select { .. } | Kind::Has { .. });
                let mut children = Vec::new();
                kind.for_each_child(|child| {
                    children.extend(self.worth_showing(expr, is_step, child))
                });
                children.truncate(MAX_PARTS.saturating_sub(self.parts));
                return children
                    .into_iter()
                    .map(|child| self.part(expr, child, locals, depth))
                    .collect();
            }
        };

        let mut parts = vec![self.part(expr, source, locals, depth)];
        let is_sensitive = parts.iter().any(|(_, is_sensitive)| *is_sensitive);
        for round in rounds.unwrap_or_default() {
            let bound = round.into_iter().map(|(name, value)| Local {
                name,
                value,
                is_sensitive,
            });
            let outer = locals.iter().copied();
            parts.push(self.part(expr, body, &outer.chain(bound).collect::<Vec<_>>(), depth));
        }
        parts
    }

    /// The arguments, and then the body, unless an argument has no value to show it with.
    fn call(
        &mut self,
        expr: Source<'a>,
        definition: &'a Definition,
        args: &'a [ast::Expr],
        locals: &[Local<'a>],
        depth: usize,
    ) -> Vec<(Part, bool)> {
        let (mut parts, mut inputs) = (Vec::new(), Vec::new());
        for (position, (arg, name)) in args.iter().zip(&definition.inputs).enumerate() {
            let mut is_sensitive = false;
            if position < definition.arity && self.worth_showing(expr, false, arg).is_some() {
                let part = self.part(expr, arg, locals, depth);
                is_sensitive = part.1;
                parts.push(part);
            }
            if let Ok(value) = self.evaluate(expr, arg, locals) {
                inputs.push(Local {
                    name,
                    value,
                    is_sensitive,
                });
            }
        }
        if inputs.len() == args.len() {
            let ast = &definition.body;
            parts.push(self.part(Source { ast, slots: &[] }, &ast.root, &inputs, depth));
        }
        parts
    }

    /// Passes over literals, and over the steps of a path down to what it starts from.
    fn worth_showing(
        &self,
        expr: Source<'a>,
        is_step: bool,
        child: &'a ast::Expr,
    ) -> Option<&'a ast::Expr> {
        match &child.kind {
            Kind::Literal(_) => None,
            Kind::List(elements)
                if elements
                    .iter()
                    .all(|it| matches!(it.value.kind, Kind::Literal(_))) =>
            {
                None
            }
            Kind::Select { operand, .. } if is_step => self.worth_showing(expr, true, operand),
            Kind::Ident(name) if name == "object" => None,
            Kind::Ident(name) if is_step && self.definition(expr, name).is_none() => None,
            _ => Some(child),
        }
    }

    /// The `let` that `name` stands for in `expr`.
    fn definition(&self, expr: Source<'a>, name: &str) -> Option<&'a Expr> {
        let mut used = expr
            .slots
            .iter()
            .filter_map(|&slot| self.frame.scope.variables.get(slot));
        match &used.find(|variable| variable.name == name)?.binding {
            Binding::Let(definition) => Some(definition),
            _ => None,
        }
    }

    fn evaluate(&self, expr: Source<'a>, node: &ast::Expr, locals: &[Local<'a>]) -> Evaluation<'a> {
        let frame = self.frame;
        let variables = frame.scope.variables.iter().enumerate();
        let used = variables.map(|(slot, it)| {
            if expr.slots.contains(&slot) {
                it.name.as_str()
            } else {
                ""
            }
        });
        let names =
            crate::engine::scope::visible(used.chain(locals.iter().map(|local| local.name)));
        let program = Program::compile_part(expr.ast, node, &names).map_err(|_| Halt::Stopped)?;

        let more = &locals.iter().map(|local| local.value).collect::<Vec<_>>();
        let variables = Extended {
            frame,
            first: frame.scope.variables.len(),
            more,
        };
        self.programs.keep(program).evaluate(&variables, &frame.cx)
    }
}

fn words(source: &str) -> impl Iterator<Item = &str> {
    source.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
}

/// The variables of a loop's first rounds.
fn rounds<'a>(each: &'a Comprehension, range: Value<'a>) -> Vec<Vec<(&'a str, Value<'a>)>> {
    let pairs: Vec<_> = match range {
        Value::List(list) => (0..)
            .map(Value::Int)
            .zip(list.iter())
            .take(MAX_ROUNDS)
            .collect(),
        Value::Map(map) => map.iter().take(MAX_ROUNDS).collect(),
        _ => Vec::new(),
    };
    let first = each.first.text.as_str();
    let bind = |(key, value)| match (&each.second, range) {
        (Some(second), _) => vec![(first, key), (second.text.as_str(), value)],
        (None, Value::Map(_)) => vec![(first, key)],
        (None, _) => vec![(first, value)],
    };
    pairs.into_iter().map(bind).collect()
}
