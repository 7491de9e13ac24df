//! Resolves calls, and prepares their constant arguments.

use super::{Compiler, Emitted, are_constant, eval, placed, test};
use crate::base::error::did_you_mean;
use crate::language::cel::ast::{Expr, Kind, LoopForm, Name};
use crate::language::cel::context::BYTES_PER_COST;
use crate::language::cel::function::{Body, Function, Prepared, Run, Style};
use crate::language::cel::ops::{self, Callee, Node, Op};
use crate::language::cel::{Arena, Context, Halt, Issue, library, syntax};

impl<'e> Compiler<'e> {
    pub(super) fn call(
        &mut self,
        target: Option<&'e Expr>,
        name: &Name,
        args: &'e [Expr],
        whole: &Expr,
    ) -> Emitted {
        let function = resolve(target, name, args.len())?;
        if function.name == "size"
            && let Some(Kind::Comprehension(source)) = target.or(args.first()).map(|it| &it.kind)
            && source.form == LoopForm::Filter
        {
            return Ok(eval(ops::Count(self.each(source)?)));
        }
        let before = self.cost;
        let nodes = self.nodes(target.into_iter().chain(args))?;
        let Body::Run(run) = function.body else {
            return method_of_optional(function.body, nodes, whole)
                .ok_or_else(|| Issue::miscounted(name));
        };

        let exprs = target.into_iter().chain(args).zip(&nodes);
        let last_constant = exprs.filter(|(_, node)| node.constant().is_some()).last();
        let prepared = self.prepare(
            function,
            &nodes,
            last_constant.map_or(whole, |(arg, _)| arg),
        )?;
        self.emit_call(function, run, prepared, nodes, before, whole)
    }

    fn prepare(
        &mut self,
        function: &Function,
        args: &[Node],
        blamed: &Expr,
    ) -> Emitted<Option<Prepared>> {
        let Some(prepare) = function.prepare else {
            return Ok(None);
        };
        let constants: Vec<_> = args.iter().map(Node::constant).collect();
        let arena = Arena::default();
        let cx = Context::new(&arena, &self.preparing);
        let prepared = prepare(&cx, &constants).map_err(|halt| {
            let message = match halt {
                Halt::Error(fault) => fault.cause(),
                _ => "the expression's constants take too much to prepare".to_owned(),
            };
            Issue::new(blamed.span.clone(), message)
        });
        self.preparing = cx.remaining();
        prepared
    }

    fn emit_call(
        &mut self,
        function: &Function,
        run: Run,
        prepared: Option<Prepared>,
        args: Vec<Node>,
        cost_before: u64,
        whole: &Expr,
    ) -> Emitted {
        self.cost += 1;
        let is_constant = are_constant(&args);
        let call = ops::Call {
            name: function.name,
            callee: prepared.map_or(Callee::Plain(run), Callee::Prepared),
            args,
            span: (&whole.span).into(),
        };
        if !is_constant {
            return Ok(match literal_prefix(&call) {
                Some(prefix) => test(ops::HasPrefix { prefix, call }),
                None => eval(call),
            });
        }
        match self.fold(eval(call), cost_before, whole) {
            (_, Some(issue)) if function.is_checked_at_load => Err(issue),
            (op, _) => Ok(op),
        }
    }
}

fn resolve(target: Option<&Expr>, name: &Name, args: usize) -> Emitted<&'static Function> {
    match library::find(&name.text, Style::of_call(target.is_some())) {
        Some(function) if function.takes(args + usize::from(target.is_some())) => Ok(function),
        Some(_) => Err(Issue::miscounted(name)),
        None => Err(unknown(target, name)),
    }
}

/// The argument of `startsWith`, if it is a literal so short that comparing it costs nothing.
fn literal_prefix(call: &ops::Call) -> Option<Box<[u8]>> {
    let prefix = call.args.get(1)?.constant()?.as_str()?;
    (call.name == "startsWith" && prefix.len() < BYTES_PER_COST).then(|| prefix.as_bytes().into())
}

fn method_of_optional(body: Body, nodes: Vec<Node>, whole: &Expr) -> Option<Op> {
    let mut nodes = nodes.into_iter();
    let operand = nodes.next()?;
    Some(match (body, operand, nodes.next()) {
        (
            Body::HasValue,
            Node {
                op: Op::Path(path), ..
            },
            _,
        ) if path.is_optional() => test(ops::Has(path)),
        (Body::HasValue, operand, _) => test(ops::HasValue(operand)),
        (Body::Value, operand, _) => eval(placed(ops::Unwrap(operand), whole)),
        (
            Body::OrValue,
            Node {
                op: Op::Path(path), ..
            },
            Some(Node {
                op: Op::Constant(default),
                ..
            }),
        ) if path.is_optional() => Op::Defaulted(Box::new(ops::Defaulted { path, default })),
        (body, operand, fallback) => eval(ops::Or {
            operand,
            fallback: fallback?,
            unwraps: matches!(body, Body::OrValue),
        }),
    })
}

fn unknown(target: Option<&Expr>, Name { text, span }: &Name) -> Issue {
    let names = || {
        library::functions()
            .map(|function| function.name)
            .chain(syntax::macro_names())
    };
    let is_namespace =
        |word: &str| names().any(|name| name.split_once('.').is_some_and(|(it, _)| it == word));
    let hint = match target.map(|target| &target.kind) {
        None if names().any(|name| name == text) => {
            Some(format!("it is a method: write `value.{text}(…)`"))
        }
        Some(_) if names().any(|name| name == text) => {
            Some(format!("it is not a method: write `{text}(value)`"))
        }
        Some(Kind::Ident(word)) if is_namespace(word) => {
            did_you_mean(&format!("{word}.{text}"), names())
        }
        _ => did_you_mean(text, names()),
    };
    Issue::new(span.clone(), format!("unknown function `{text}`")).with_hint(hint)
}
