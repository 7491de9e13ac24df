//! Tells macros from ordinary calls, and gives each its own node.

use std::ops::RangeInclusive;

use crate::language::cel::ast::{BindForm, Comprehension, Expr, Kind, LoopForm, Name};
use crate::language::cel::function::Style;
use crate::language::cel::{Issue, library};

/// Each loop, with the numbers of variables that it takes.
const LOOPS: [(&str, LoopForm, RangeInclusive<usize>); 10] = [
    ("all", LoopForm::All, 1..=2),
    ("exists", LoopForm::Exists, 1..=2),
    ("exists_one", LoopForm::ExistsOne, 1..=2),
    ("existsOne", LoopForm::ExistsOne, 1..=2),
    ("filter", LoopForm::Filter, 1..=1),
    ("sortBy", LoopForm::SortBy, 1..=1),
    ("map", LoopForm::Map, 1..=1),
    ("transformList", LoopForm::Map, 2..=2),
    ("transformMap", LoopForm::TransformMap, 2..=2),
    ("transformMapEntry", LoopForm::TransformMapEntry, 2..=2),
];
const OPTIONAL_MAPS: [(&str, BindForm); 2] = [
    ("optMap", BindForm::OptMap),
    ("optFlatMap", BindForm::OptFlatMap),
];

pub(in crate::language::cel) fn macro_names() -> impl Iterator<Item = &'static str> {
    let loops = LOOPS.into_iter().map(|(name, ..)| name);
    let optional_maps = OPTIONAL_MAPS.map(|(name, _)| name);
    loops.chain(optional_maps).chain(["cel.bind", "has"])
}

pub(super) fn lower(target: Option<Expr>, function: Name, args: Vec<Expr>) -> Result<Kind, Issue> {
    let Some(target) = target else {
        return match &*function.text {
            "has" => has(&function, args),
            _ => Ok(call(None, function, args)),
        };
    };
    if let Kind::Ident(namespace) = &target.kind {
        let dotted = Name {
            text: [namespace, ".", &function.text].concat(),
            span: target.span.start..function.span.end,
        };
        if dotted.text == "cel.bind" {
            let [variable, value, body] = exactly(args, &dotted, "(name, value, expression)")?;
            return bind(BindForm::Bind, variable, value, body);
        }
        if library::find(&dotted.text, Style::Global).is_some() {
            return Ok(call(None, dotted, args));
        }
    }

    if let Some((_, form)) = OPTIONAL_MAPS
        .iter()
        .find(|(name, _)| *name == function.text)
    {
        let [variable, body] = exactly(args, &function, "(name, expression)")?;
        return bind(*form, variable, target, body);
    }
    let Some((_, form, variables)) = LOOPS.iter().find(|(name, ..)| *name == function.text) else {
        return Ok(call(Some(target), function, args));
    };
    let count = (args.len().saturating_sub(1)).clamp(*variables.start(), *variables.end());
    comprehension(*form, target, &function, count, args)
}

fn call(target: Option<Expr>, function: Name, args: Vec<Expr>) -> Kind {
    Kind::Call {
        target: target.map(Box::new),
        function,
        args,
    }
}

fn has(function: &Name, args: Vec<Expr>) -> Result<Kind, Issue> {
    let [argument] = exactly(args, function, "(value.field)")?;
    match argument.kind {
        Kind::Select {
            operand,
            field,
            optional: false,
        } => Ok(Kind::Has { operand, field }),
        _ => Err(
            Issue::new(argument.span, "`has` takes a field, as in `has(a.b)`")
                .with_hint("to test for a key, write `'key' in map`".to_owned()),
        ),
    }
}

fn comprehension(
    form: LoopForm,
    range: Expr,
    function: &Name,
    variables: usize,
    args: Vec<Expr>,
) -> Result<Kind, Issue> {
    let usage = || match variables {
        1 => misused(function, "(name, expression)"),
        _ => misused(function, "(key, value, expression)"),
    };
    let takes_filter = matches!(
        form,
        LoopForm::Map | LoopForm::TransformMap | LoopForm::TransformMapEntry
    );

    let mut args = args.into_iter();
    let body = args.next_back().ok_or_else(usage)?;
    let first = variable(args.next().ok_or_else(usage)?)?;
    let second = match variables {
        1 => None,
        _ => Some(variable(args.next().ok_or_else(usage)?)?),
    };
    if args.len() > usize::from(takes_filter) {
        return Err(usage());
    }
    if let Some(second) = second.as_ref().filter(|second| second.text == first.text) {
        let message = "the two variables need different names";
        return Err(Issue::new(second.span.clone(), message));
    }
    Ok(Kind::Comprehension(Box::new(Comprehension {
        form,
        range,
        first,
        second,
        filter: args.next(),
        body,
    })))
}

fn bind(form: BindForm, name: Expr, value: Expr, body: Expr) -> Result<Kind, Issue> {
    Ok(Kind::Bind {
        form,
        variable: variable(name)?,
        value: value.into(),
        body: body.into(),
    })
}

fn variable(Expr { kind, span, .. }: Expr) -> Result<Name, Issue> {
    match kind {
        Kind::Ident(text) if !text.starts_with('.') => Ok(Name { text, span }),
        _ => Err(Issue::new(span, "expected the name of a variable")),
    }
}

fn exactly<const N: usize>(
    args: Vec<Expr>,
    function: &Name,
    usage: &str,
) -> Result<[Expr; N], Issue> {
    args.try_into().map_err(|_| misused(function, usage))
}

fn misused(function: &Name, usage: &str) -> Issue {
    Issue::miscounted(function).with_hint(format!("write `{}{usage}`", function.text))
}
