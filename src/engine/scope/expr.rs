//! A pack's expression, which remembers where it was written.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::UNIVERSAL;
use crate::Error;
use crate::language::cel::ast::Ast;
use crate::language::cel::{
    self, Context, Evaluation, Functions, Halt, Issue, Limits, Program, Variables,
};
use crate::supply::pack::Cel;

/// The most memory that one pack's compiled expressions may take.
const MAX_LOAD_BYTES: usize = 512 << 20;

/// A generous estimate of the tree and the program for one byte of source.
const BYTES_PER_SOURCE_BYTE: usize = 128;

#[derive(Debug)]
pub(crate) struct Expr {
    text: Cel,
    pub(crate) ast: Arc<Ast>,
    /// The variables that it reads.
    pub(crate) slots: Vec<usize>,
    /// The name of each of those.
    names: Vec<String>,
    /// Empty until the first evaluation, if the compiler [defers](Compiler::deferring).
    program: OnceLock<Result<Program, Issue>>,
    /// Finding a line takes a pass over the file, and a rule may fail on every object.
    place: OnceLock<String>,
}

impl Expr {
    #[inline]
    pub(in crate::engine) fn evaluate<'a>(
        &'a self,
        variables: &impl Variables<'a>,
        cx: &Context<'a>,
    ) -> Evaluation<'a> {
        self.program(cx)?.evaluate(variables, cx)
    }

    #[inline]
    pub(in crate::engine) fn test<'a>(
        &'a self,
        variables: &impl Variables<'a>,
        cx: &Context<'a>,
    ) -> Result<bool, Halt<'a>> {
        self.program(cx)?.test(variables, cx)
    }

    #[inline]
    fn program<'a>(&'a self, cx: &Context<'a>) -> Result<&'a Program, Halt<'a>> {
        let compile = || Program::compile(&self.ast, &self.variables());
        let program = self.program.get_or_init(compile).as_ref();
        program.map_err(|issue| cx.error(&issue.message))
    }

    /// The names of the variables by slot. Those that it does not read are blank.
    pub(in crate::engine) fn variables(&self) -> Vec<&str> {
        let mut variables = Vec::new();
        for (&slot, name) in self.slots.iter().zip(&self.names) {
            variables.resize(slot, "");
            variables.push(name);
        }
        variables
    }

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
    pub(super) limits: Limits,
    pub(crate) functions: Arc<Functions>,
    /// A query is compiled for each rule that uses it, so a pack's size does not bound this.
    load_bytes: Cell<usize>,
    defers: bool,
    /// By their text. A diagnosis, too, is compiled for each rule that it explains.
    parsed: RefCell<HashMap<Arc<str>, Arc<Ast>>>,
}

impl Compiler {
    pub(crate) fn new(limits: Limits, functions: Arc<Functions>) -> Self {
        Self {
            limits,
            functions,
            load_bytes: Cell::new(0),
            defers: false,
            parsed: RefCell::default(),
        }
    }

    /// With `defers`, an expression is only parsed, and is compiled when it is first evaluated.
    /// Most never are. This is for packs that are known to compile, since a mistake would show late.
    pub(crate) fn deferring(self, defers: bool) -> Self {
        Self { defers, ..self }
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

    /// As [`Self::parse`], and at the same charge. No function may be defined after this.
    pub(crate) fn parse_once(&self, text: &Cel) -> Result<Arc<Ast>, Error> {
        let mut parsed = self.parsed.borrow_mut();
        if let Some(ast) = parsed.get(text.as_str()) {
            self.charge(text, ast.expanded_bytes * BYTES_PER_SOURCE_BYTE)?;
            return Ok(Arc::clone(ast));
        }
        let ast = Arc::new(self.parse(text)?);
        parsed.insert(Arc::clone(&ast.source), Arc::clone(&ast));
        Ok(ast)
    }

    /// Adds a function, which may call those that are there already.
    pub(super) fn define(&mut self, name: &str, params: &[&str], text: &Cel) -> Result<(), Error> {
        let body = self.parse(text)?;
        self.program(text, &body, &[params, &UNIVERSAL].concat())?;
        Arc::make_mut(&mut self.functions).define(name, params, &UNIVERSAL, text, body);
        Ok(())
    }

    pub(crate) fn compile(&self, text: &Cel, variables: &[&str]) -> Result<Expr, Error> {
        let ast = self.parse_once(text)?;
        let program = self.program(text, &ast, variables)?;
        let read = ast.root.free_names();
        let read = (0..).zip(variables).filter(|(_, name)| read.contains(name));
        let (slots, names) = read.map(|(slot, name)| (slot, (*name).to_owned())).unzip();
        Ok(Expr {
            text: text.clone(),
            ast,
            slots,
            names,
            program: program.map(Ok).map(OnceLock::from).unwrap_or_default(),
            place: OnceLock::new(),
        })
    }

    /// `None` if it is deferred.
    fn program(&self, text: &Cel, ast: &Ast, variables: &[&str]) -> Result<Option<Program>, Error> {
        if self.defers {
            return Ok(None);
        }
        let program = Program::compile(ast, variables).map_err(|issue| locate(text, issue))?;
        self.charge(text, program.load_bytes())?;
        Ok(Some(program))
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
