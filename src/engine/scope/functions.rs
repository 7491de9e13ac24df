//! Defines a pack's functions, each after those that it calls.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::expr::locate;
use super::{Compiler, UNIVERSAL};
use crate::Error;
use crate::language::cel::ast::{self, Kind};
use crate::language::cel::function::Style;
use crate::language::cel::{self, Functions, library};
use crate::supply::pack::function::FunctionDocument;
use crate::supply::pack::{Cel, Name};

const MAX_FUNCTIONS: usize = 1000;
const MAX_PARAMS: usize = 8;

/// The body of a broken function, so that no call of it gets a second error.
const STAND_IN: &str = "dyn(null)";

/// Adds to `errors` the first mistake of each function.
pub(crate) fn define_functions(
    documents: &[FunctionDocument],
    compiler: Compiler,
    errors: &mut Vec<Error>,
) -> Arc<Functions> {
    if let Some(extra) = documents.get(MAX_FUNCTIONS) {
        let message = format!("a pack has at most {MAX_FUNCTIONS} functions");
        errors.push(extra.name.error(message));
        return Arc::default();
    }
    let mut definer = Definer {
        waiting: documents.iter().map(|it| (it.name.as_str(), it)).collect(),
        callers: Vec::new(),
        broken: BTreeSet::new(),
        compiler,
        errors,
    };
    for document in documents {
        definer.visit(&document.name);
    }
    definer.compiler.functions
}

struct Definer<'d> {
    waiting: BTreeMap<&'d str, &'d FunctionDocument>,
    /// The functions whose definitions wait for the current one, the outermost first.
    callers: Vec<&'d str>,
    /// Those with a mistake, and those that call one of them.
    broken: BTreeSet<&'d str>,
    compiler: Compiler,
    errors: &'d mut Vec<Error>,
}

impl Definer<'_> {
    fn visit(&mut self, name: &str) {
        let Some(document) = self.waiting.remove(name) else {
            return;
        };
        self.callers.push(&document.name);
        let ready = check_names(document).and_then(|()| self.visit_callees(&document.returns));
        self.callers.pop();
        match ready {
            Ok(true) => match self.define(document, &document.returns) {
                Ok(()) => return,
                Err(error) => self.errors.push(error),
            },
            Ok(false) => {}
            Err(error) => self.errors.push(error),
        }
        self.broken.insert(&document.name);
        let stand_in = document.returns.clone().map(|_| STAND_IN.to_owned());
        // This fails only if the pack is over its memory, which has been said.
        drop(self.define(document, &stand_in));
    }

    /// Says whether all of them are sound.
    fn visit_callees(&mut self, body: &Cel) -> Result<bool, Error> {
        let unlinked =
            cel::parse(body, &self.compiler.limits).map_err(|issue| locate(body, issue))?;
        let (mut pending, mut are_sound) = (vec![&unlinked.root], true);
        while let Some(expr) = pending.pop() {
            expr.kind.for_each_child(|child| pending.push(child));
            if let Kind::Call {
                target: None,
                function,
                ..
            } = &expr.kind
            {
                self.check_call(body, function)?;
                self.visit(&function.text);
                are_sound &= !self.broken.contains(function.text.as_str());
            }
        }
        Ok(are_sound)
    }

    fn check_call(&self, body: &Cel, callee: &ast::Name) -> Result<(), Error> {
        let error = |message| body.error_within(callee.span.clone(), message);
        let mut chain = self.callers.clone();
        if let Some(start) = chain.iter().position(|name| *name == callee.text) {
            chain.drain(..start);
            chain.push(&callee.text);
            let hint = format!("the calls go {}", chain.join(" -> "));
            return Err(error("a function cannot be recursive").with_hint(hint));
        }
        // A chain this long could never fit an expression. Stopping here bounds the stack.
        if chain.len() > self.compiler.limits.depth
            && self.waiting.contains_key(callee.text.as_str())
        {
            return Err(error("the functions call each other too deeply"));
        }
        Ok(())
    }

    fn define(&mut self, document: &FunctionDocument, body: &Cel) -> Result<(), Error> {
        let params: Vec<_> = document.params.iter().map(|name| name.as_str()).collect();
        self.compiler.define(&document.name, &params, body)
    }
}

fn check_names(FunctionDocument { name, params, .. }: &FunctionDocument) -> Result<(), Error> {
    check_identifier(name, "function")?;
    if **name == "has" || library::find(name, Style::Global).is_some() {
        return Err(name.error(format!("CEL already has a function named `{name}`")));
    }
    for (count, param) in params.iter().enumerate() {
        check_identifier(param, "parameter")?;
        if count == MAX_PARAMS {
            return Err(param.error(format!("a function has at most {MAX_PARAMS} parameters")));
        }
        if UNIVERSAL.contains(&param.as_str()) || params.iter().take(count).any(|it| it == param) {
            return Err(param.error(format!("the name `{param}` is taken")));
        }
    }
    Ok(())
}

fn check_identifier(name: &Name, what: &str) -> Result<(), Error> {
    if cel::is_identifier(name) {
        return Ok(());
    }
    let error = name.error(format!("`{name}` cannot be the name of a {what}"));
    Err(error.with_hint("use letters, digits and `_`, as in `isReady`, and no word of CEL's own"))
}
