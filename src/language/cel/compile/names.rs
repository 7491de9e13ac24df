//! Resolves identifiers: a macro's variable, then the host's, then a type.

use super::{Compiler, Emitted};
use crate::base::error::did_you_mean;
use crate::language::cel::ast::{Expr, Kind};
use crate::language::cel::ops::{Op, Path, Root};
use crate::language::cel::{Constant, Issue, Value, type_named};

impl Compiler<'_> {
    pub(super) fn identifier(&mut self, name: &str, expr: &Expr) -> Emitted {
        if let Some(local) = self.local(name) {
            return Ok(variable(local));
        }
        self.global(name).ok_or_else(|| {
            let locals = self
                .locals
                .iter()
                .flat_map(|(first, second)| [Some(*first), *second]);
            let locals = locals.flatten().map(|local| &*local.text);
            let known: Vec<_> = self.variables.iter().copied().chain(locals).collect();
            let listed = || format!("the variables here are {}", known.join(", "));
            let hint = did_you_mean(name, known.iter().copied())
                .or_else(|| (1..=16).contains(&known.len()).then(listed));
            Issue::new(expr.span.clone(), format!("unknown variable `{name}`")).with_hint(hint)
        })
    }

    /// A chain of selections that is really one name, such as `net.IP`.
    pub(super) fn dotted(&mut self, expr: &Expr) -> Option<Op> {
        let mut first = expr;
        while let Kind::Select { operand, .. } = &first.kind {
            first = operand;
        }
        let Kind::Ident(first) = &first.kind else {
            return None;
        };
        let extends_first = |name: &&str| {
            name.strip_prefix(first)
                .is_some_and(|rest| rest.starts_with('.'))
        };
        let is_plain =
            self.variables.contains(&&**first) && !self.variables.iter().any(extends_first);
        if is_plain || self.local(first).is_some() {
            return None;
        }
        self.global(&expr.dotted_name()?)
    }

    fn local(&mut self, name: &str) -> Option<Root> {
        let mut frames = self.locals.iter().rev().enumerate();
        frames.find_map(|(frames_out, (first, second))| {
            let is_second = second.is_some_and(|second| second.text == name);
            (is_second || first.text == name).then(|| {
                self.cost += frames_out as u64 / 4;
                Root::Local {
                    frames_out,
                    is_second,
                }
            })
        })
    }

    fn global(&mut self, name: &str) -> Option<Op> {
        let name = name.strip_prefix('.').unwrap_or(name);
        let Some(slot) = self.variables.iter().position(|&known| known == name) else {
            return Some(Op::Constant(Constant::Plain(Value::Type(type_named(
                name,
            )?))));
        };
        if let Some(constant) = self.constant_argument(slot) {
            return Some(Op::Constant(constant));
        }
        Some(variable(Root::Variable(slot)))
    }
}

fn variable(root: Root) -> Op {
    Op::Path(Path {
        root,
        selectors: Vec::new(),
    })
}
