//! Functions that are themselves written in CEL.
//!
//! The parser links each call to its definition. The compiler, the checker and the analysis of
//! reads then enter the body at every call, so each knows as much as if it were written there.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::ast::{Ast, Expr, Kind, Name};
use super::function::Style;
use super::{Issue, library};
use crate::base::error::did_you_mean;
use crate::base::yaml::Spanned;

/// The most values that a body gets: its parameters, and the host's variables that it reads.
pub(super) const MAX_INPUTS: usize = 12;

#[derive(Debug, PartialEq)]
pub(crate) struct Definition {
    pub(crate) name: String,
    pub(crate) text: Spanned<String>,
    pub(crate) body: Ast,
    /// The parameters, and then the host's variables that the body reads, which each call passes
    /// as further arguments. The body sees nothing else.
    pub(crate) inputs: Vec<String>,
    /// How many arguments a call spells out.
    pub(crate) arity: usize,
    /// Finding a line takes a pass over the file, and a function may fail on every object.
    label: OnceLock<String>,
}

/// Definitions by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Functions(BTreeMap<String, Arc<Definition>>);

impl Functions {
    /// Adds a function whose `body` may read its `params` and the `ambient` variables, which every
    /// caller must have. Together they must be at most [`MAX_INPUTS`], and the body must compile
    /// with them.
    pub(crate) fn define(
        &mut self,
        name: &str,
        params: &[&str],
        ambient: &[&str],
        text: &Spanned<String>,
        body: Ast,
    ) {
        let read = body.root.free_names();
        let ambient = ambient.iter().filter(|name| read.contains(name));
        let inputs = params.iter().chain(ambient);
        let definition = Definition {
            name: name.to_owned(),
            text: text.clone(),
            inputs: inputs.map(|name| (*name).to_owned()).collect(),
            body,
            arity: params.len(),
            label: OnceLock::new(),
        };
        self.0.insert(name.to_owned(), Arc::new(definition));
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Arc<Definition>> {
        self.0.get(name)
    }

    /// Links a call to the function that it names. Any other node comes back as it was.
    pub(super) fn link(&self, kind: Kind) -> Result<Kind, Issue> {
        let Kind::Call {
            target,
            function,
            mut args,
        } = kind
        else {
            return Ok(kind);
        };
        let Some(definition) = self.get(&function.text).filter(|_| target.is_none()) else {
            self.refuse_slip(&function, Style::of_call(target.is_some()))?;
            return Ok(Kind::Call {
                target,
                function,
                args,
            });
        };
        if args.len() != definition.arity {
            return Err(Issue::miscounted(&function).with_hint(definition.usage()));
        }
        for name in definition.inputs.iter().skip(definition.arity) {
            // The dot looks past the variables of the caller's macros.
            let variable = Kind::Ident(format!(".{name}"));
            args.push(Expr::new(variable, function.span.clone()));
        }
        Ok(Kind::Apply {
            definition: Arc::clone(definition),
            args,
        })
    }

    /// Refuses a call that seems meant for one of these. The compiler knows only the library.
    fn refuse_slip(&self, Name { text, span }: &Name, style: Style) -> Result<(), Issue> {
        if library::find(text, style).is_some() {
            return Ok(());
        }
        let hint = match (self.get(text), style) {
            (Some(definition), _) => Some(format!("it is not a method: {}", definition.usage())),
            (None, Style::Global) => did_you_mean(text, self.0.keys().map(String::as_str)),
            (None, Style::Receiver) => None,
        };
        match hint {
            Some(hint) => {
                Err(Issue::new(span.clone(), format!("unknown function `{text}`")).with_hint(hint))
            }
            None => Ok(()),
        }
    }
}

impl Definition {
    fn usage(&self) -> String {
        let params = self.inputs.get(..self.arity).unwrap_or_default();
        format!("write `{}({})`", self.name, params.join(", "))
    }
}

/// The name and the place, for an error that arose in the body.
impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.label.get_or_init(|| match self.text.location() {
            Some(at) => format!("`{}` at {}:{}", self.name, at.file(), at.line()),
            None => format!("`{}`", self.name),
        }))
    }
}
