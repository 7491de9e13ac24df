//! A compiled expression, and the variables that it runs with.

use std::fmt;
use std::sync::Arc;

use super::ast::{Ast, Expr};
use super::ops::{Frame, Node};
use super::{Context, Evaluation, Halt, Issue, Value, compile};
use crate::language::object::Cursor;

/// The stack that the host takes between one program and the next, in levels of expression.
const HOST_LEVELS: usize = 4;

pub(crate) struct Program {
    source: Arc<str>,
    root: Node,
    /// The cost of every node outside a loop's body.
    cost: u64,
    levels: usize,
    load_bytes: usize,
}

/// Gives each variable by its slot: its index among the names that the program was compiled with.
pub(crate) trait Variables<'a> {
    /// Called at every use. It may evaluate another program with `cx`, on the same budget.
    fn get(&self, slot: usize, cx: &Context<'a>) -> Evaluation<'a>;

    /// The object in slot 0, if there is one. Most paths start there, and so need no call.
    #[inline]
    fn object(&self) -> Option<Cursor<'a>> {
        None
    }
}

impl<'a, T: AsRef<[Value<'a>]>> Variables<'a> for T {
    #[inline]
    fn get(&self, slot: usize, _: &Context<'a>) -> Evaluation<'a> {
        self.as_ref().get(slot).copied().ok_or(Halt::Stopped)
    }
}

impl Program {
    /// Refuses unknown variables and functions, and constants that can never work.
    pub(crate) fn compile(ast: &Ast, variables: &[&str]) -> Result<Self, Issue> {
        Self::compile_part(ast, &ast.root, variables)
    }

    /// Compiles one subexpression of `ast`. The variables of macros around it must be declared.
    pub(crate) fn compile_part(ast: &Ast, part: &Expr, variables: &[&str]) -> Result<Self, Issue> {
        let compiled = compile::compile(ast, part, variables)?;
        Ok(Self {
            source: Arc::clone(&ast.source),
            root: compiled.root,
            cost: compiled.cost,
            levels: part.height + HOST_LEVELS,
            load_bytes: compiled.load_bytes,
        })
    }

    /// The memory taken by what was prepared at load, such as regexes.
    pub(crate) fn load_bytes(&self) -> usize {
        self.load_bytes
    }

    #[inline]
    pub(crate) fn evaluate<'a>(
        &'a self,
        variables: &impl Variables<'a>,
        cx: &Context<'a>,
    ) -> Evaluation<'a> {
        cx.charge(self.cost)?;
        cx.nest(self.levels, || {
            self.root.eval(&Frame::new(cx, variables, &self.source))
        })
    }

    /// Evaluates a condition. Any result but a bool is an error.
    #[inline]
    pub(crate) fn test<'a>(
        &'a self,
        variables: &impl Variables<'a>,
        cx: &Context<'a>,
    ) -> Result<bool, Halt<'a>> {
        cx.charge(self.cost)?;
        cx.nest(self.levels, || {
            self.root.test(&Frame::new(cx, variables, &self.source))
        })
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.source).finish()
    }
}
