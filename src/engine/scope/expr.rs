//! A pack's expression, which remembers where it was written.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};

use super::UNIVERSAL;
use crate::Error;
use crate::language::cel::ast::Ast;
use crate::language::cel::{self, Functions, Issue, Limits, Program};
use crate::supply::pack::Cel;

/// The most memory that one pack's compiled expressions may take.
const MAX_LOAD_BYTES: usize = 512 << 20;

/// A generous estimate of the tree and the program for one byte of source.
const BYTES_PER_SOURCE_BYTE: usize = 128;

#[derive(Debug)]
pub(crate) struct Expr {
    text: Cel,
    pub(crate) ast: Ast,
    pub(in crate::engine) program: Program,
    /// The variables that it reads.
    pub(crate) slots: Vec<usize>,
    /// Finding a line takes a pass over the file, and a rule may fail on every object.
    place: OnceLock<String>,
}

impl Expr {
    /// `file:line: `, or nothing for an expression that is in no file.
    pub(in crate::engine) fn place(&self) -> &str {
        self.place.get_or_init(|| match self.text.location() {
            Some(location) => format!("{}:{}: ", location.file(), location.line()),
            None => String::new(),
        })
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        self.text.error(message)
    }
}

/// Compiles the expressions of one pack, within its limits.
#[derive(Debug)]
pub(crate) struct Compiler {
    limits: Limits,
    pub(crate) functions: Arc<Functions>,
    /// A query is compiled for each rule that uses it, so a pack's size does not bound this.
    load_bytes: Cell<usize>,
}

impl Compiler {
    pub(crate) fn new(limits: Limits, functions: Arc<Functions>) -> Self {
        Self {
            limits,
            functions,
            load_bytes: Cell::new(0),
        }
    }

    pub(crate) fn parse(&self, text: &Cel) -> Result<Ast, Error> {
        self.charge(text, text.len() * BYTES_PER_SOURCE_BYTE)?;
        let ast = cel::parse_with(text, &self.limits, &self.functions)
            .map_err(|issue| locate(text, issue))?;
        self.charge(
            text,
            (ast.expanded_bytes - text.len()) * BYTES_PER_SOURCE_BYTE,
        )?;
        Ok(ast)
    }

    /// Adds a function, which may call those that are there already.
    pub(super) fn define(&mut self, name: &str, params: &[&str], text: &Cel) -> Result<(), Error> {
        let body = self.parse(text)?;
        let program = Arc::make_mut(&mut self.functions)
            .define(name, params, &UNIVERSAL, text, body)
            .map_err(|issue| locate(text, issue))?;
        self.charge(text, program.load_bytes())
    }

    pub(crate) fn compile(&self, text: &Cel, variables: &[&str]) -> Result<Expr, Error> {
        let ast = self.parse(text)?;
        let program = Program::compile(&ast, variables).map_err(|issue| locate(text, issue))?;
        self.charge(text, program.load_bytes())?;
        Ok(Expr {
            text: text.clone(),
            slots: (0..variables.len())
                .filter(|&slot| program.uses(slot))
                .collect(),
            ast,
            program,
            place: OnceLock::new(),
        })
    }

    fn charge(&self, text: &Cel, bytes: usize) -> Result<(), Error> {
        self.load_bytes
            .set(self.load_bytes.get().saturating_add(bytes));
        if self.load_bytes.get() > MAX_LOAD_BYTES {
            Err(text.error("the pack's expressions take more than 512 MiB to compile"))
        } else {
            Ok(())
        }
    }
}

/// Places an issue within the pack's file.
pub(crate) fn locate(text: &Cel, issue: Issue) -> Error {
    let error = text.error_within(issue.span, issue.message);
    issue.hint.into_iter().fold(error, Error::with_hint)
}
