//! The variables that a rule's expressions see.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Compiler, Declarations, Expr, Native, Source};
use crate::Error;
use crate::base::error::did_you_mean;
use crate::base::yaml::Ordered;
use crate::engine::query::Resource;
use crate::engine::query::form::Query;
use crate::language::cel::Constant;
use crate::supply::pack::query::QueryDocument;
use crate::supply::pack::{Cel, Name};

/// The most variables that one document may declare.
pub(super) const MAX_VARIABLES: usize = 64;

/// The name of the object under test in a `where`.
pub(crate) const CANDIDATE: &str = "candidate";

/// The variables that every scope has, and that a function may therefore read.
pub(super) const UNIVERSAL: [&str; 3] = ["object", "now", "settings"];

/// The slot that every scope starts with.
pub(in crate::engine) const OBJECT: usize = 0;

/// What a scope takes from the pack that it is in.
#[derive(Debug)]
pub(crate) struct PackContext<'p> {
    pub(crate) compiler: Compiler,
    pub(crate) queries: &'p BTreeMap<String, QueryDocument>,
    pub(crate) settings: Arc<Constant>,
}

impl PackContext<'_> {
    /// Checks what of a query needs no scope.
    pub(crate) fn check_syntax(&self, query: &QueryDocument) -> Result<(), Error> {
        let mut expressions = query.form()?.expressions().into_iter();
        expressions.try_for_each(|text| self.compiler.parse_once(text).map(drop))
    }

    /// `names` are the variables that its expressions see.
    fn bind(&self, source: Source<'_>, names: &[&str]) -> Result<Binding, Error> {
        Ok(match source {
            Source::Object => Binding::Object,
            Source::Now => Binding::Now,
            Source::Settings => Binding::Settings(Arc::clone(&self.settings)),
            Source::Item(_) => Binding::Item,
            Source::Params | Source::Before | Source::AppliedAt | Source::Capture(_) => {
                Binding::Given
            }
            Source::Let(text) => Binding::Let(self.compiler.compile(text, names)?.into()),
            Source::With(name) => Binding::Query(self.query(name, names)?),
        })
    }

    fn query(&self, name: &Name, names: &[&str]) -> Result<Query, Error> {
        let Some(document) = self.queries.get(name.as_str()) else {
            return Err(unknown(name, "query", self.queries.keys()));
        };
        Query::compile(document, names, &self.compiler).map_err(|error| match name.location() {
            Some(at) => error.with_note(format!("the query is used at {at}")),
            None => error,
        })
    }
}

/// Variables by slot.
///
/// A diagnosis's scope is its detection's with more on the end, so the detection's programs run in
/// it unchanged. Of two variables with one name, the later hides the earlier.
#[derive(Clone, Debug)]
pub(crate) struct Scope {
    pub(in crate::engine) variables: Vec<Arc<Variable>>,
}

#[derive(Debug)]
pub(in crate::engine) struct Variable {
    pub(in crate::engine) name: String,
    pub(in crate::engine) binding: Binding,
    /// Whether its value may change with the item.
    pub(in crate::engine) per_item: bool,
}

#[derive(Debug)]
pub(in crate::engine) enum Binding {
    Object,
    Now,
    Item,
    /// Set by the caller before it evaluates anything.
    Given,
    Settings(Arc<Constant>),
    Let(Box<Expr>),
    Query(Query),
    Native(Native),
}

impl Binding {
    /// The slots that it reads.
    pub(in crate::engine) fn slots(&self) -> Vec<usize> {
        match self {
            Self::Let(expr) => expr.slots.clone(),
            Self::Query(query) => query.slots(),
            _ => Vec::new(),
        }
    }
}

impl Scope {
    /// What every document's declarations extend.
    pub(crate) fn new(context: &PackContext<'_>) -> Result<Self, Error> {
        let variables = Vec::with_capacity(4);
        Self { variables }.declare(&Declarations::root(), context)
    }

    /// Adds what a module's Rust code gives, as `observed`.
    pub(crate) fn with_native(self, native: Option<&Native>) -> Self {
        match native {
            Some(native) => self.with("observed", Binding::Native(native.clone())),
            None => self,
        }
    }

    fn with(mut self, name: &str, binding: Binding) -> Self {
        let per_item = match binding {
            Binding::Item => true,
            Binding::Native(_) => self.slot("item").is_some(),
            _ => false,
        };
        self.variables.push(Arc::new(Variable {
            name: name.to_owned(),
            per_item,
            binding,
        }));
        self
    }

    /// Adds a document's variables.
    pub(crate) fn declare(
        mut self,
        declarations: &Declarations<'_>,
        context: &PackContext<'_>,
    ) -> Result<Self, Error> {
        for &(name, source) in &declarations.standard {
            self = self.with(name, context.bind(source, &[])?);
        }
        let declared: Vec<_> = declarations.own.iter().map(|&(name, _)| name).collect();
        check_names(&declared)?;

        let earlier = self.variables.iter().map(|variable| variable.name.as_str());
        let names = visible(earlier.chain(declared.iter().map(|name| name.as_str())));
        let bindings = declarations
            .own
            .iter()
            .map(|&(_, source)| context.bind(source, &names));
        let bindings: Vec<_> = bindings.collect::<Result<_, _>>()?;

        let per_item = self.dependence_on_item(&declared, &bindings)?;
        for ((name, binding), per_item) in declared.iter().zip(bindings).zip(per_item) {
            let name = name.to_string();
            self.variables.push(Arc::new(Variable {
                name,
                binding,
                per_item,
            }));
        }
        Ok(self)
    }

    /// Whether each new binding leads to `item`. Settling them in turn also finds any cycle.
    fn dependence_on_item(
        &self,
        names: &[&Name],
        bindings: &[Binding],
    ) -> Result<Vec<bool>, Error> {
        let first = self.variables.len();
        let mut settled: Vec<_> = self.variables.iter().map(|v| Some(v.per_item)).collect();
        settled.resize(first + bindings.len(), None);

        let uses: Vec<_> = bindings.iter().map(Binding::slots).collect();
        loop {
            let state = |slot: usize| settled.get(slot).copied().flatten();
            let open = || {
                (first..)
                    .zip(&uses)
                    .filter(|&(slot, _)| state(slot).is_none())
            };
            let ready = open().find_map(|(slot, uses)| {
                let per_item = uses
                    .iter()
                    .try_fold(false, |any, &used| Some(state(used)? || any))?;
                Some((slot, per_item))
            });
            match ready {
                Some((slot, per_item)) => settled
                    .get_mut(slot)
                    .into_iter()
                    .for_each(|state| *state = Some(per_item)),
                None => {
                    return match open().find_map(|(slot, _)| names.get(slot - first)) {
                        Some(name) => Err(name.error(format!(
                            "`{name}` leads to a variable that depends on itself"
                        ))),
                        None => Ok(settled.into_iter().skip(first).flatten().collect()),
                    };
                }
            }
        }
    }

    pub(crate) fn compile(&self, text: &Cel, context: &PackContext<'_>) -> Result<Expr, Error> {
        context.compiler.compile(text, &self.names())
    }

    pub(crate) fn compile_optional(
        &self,
        text: Option<&Cel>,
        context: &PackContext<'_>,
    ) -> Result<Option<Expr>, Error> {
        text.map(|text| self.compile(text, context)).transpose()
    }

    /// Compiles a map of expressions, such as `evidence`.
    pub(crate) fn compile_each(
        &self,
        texts: &Ordered<Cel>,
        context: &PackContext<'_>,
    ) -> Result<Vec<(String, Expr)>, Error> {
        if let Some((name, _)) = texts.get(MAX_VARIABLES) {
            return Err(name.error(format!("this map holds at most {MAX_VARIABLES} entries")));
        }
        let compile =
            |(name, text): &(Name, Cel)| Ok((name.to_string(), self.compile(text, context)?));
        texts.iter().map(compile).collect()
    }

    pub(in crate::engine) fn names(&self) -> Vec<&str> {
        visible(self.variables.iter().map(|variable| variable.name.as_str()))
    }

    pub(crate) fn slot(&self, name: &str) -> Option<usize> {
        self.variables
            .iter()
            .rposition(|variable| variable.name == name)
    }

    pub(crate) fn depends_on_item(&self, expr: &Expr) -> bool {
        let mut used = expr
            .slots
            .iter()
            .filter_map(|&slot| self.variables.get(slot));
        used.any(|variable| variable.per_item)
    }

    /// The possible kinds of the one object that this variable gives, if it is a `get` or an `owner`.
    pub(crate) fn single_object(&self, name: &str) -> Option<&[Resource]> {
        match &self.variables.get(self.slot(name)?)?.binding {
            Binding::Query(query) => query.single_object(),
            _ => None,
        }
    }
}

/// Blanks each name that a later one hides.
pub(crate) fn visible<'n>(names: impl Iterator<Item = &'n str>) -> Vec<&'n str> {
    let mut visible: Vec<&str> = Vec::new();
    for name in names {
        visible
            .iter_mut()
            .filter(|earlier| **earlier == name)
            .for_each(|earlier| *earlier = "");
        visible.push(name);
    }
    visible
}

/// Checks the names of the variables that one document declares.
fn check_names(names: &[&Name]) -> Result<(), Error> {
    #[rustfmt::skip]
    const TAKEN: [&str; 9] = [
        "object", "now", "settings", "item", CANDIDATE, "true", "false", "null", "in",
    ];
    for (count, name) in names.iter().enumerate() {
        let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let fault = if count == MAX_VARIABLES {
            format!("a document declares at most {MAX_VARIABLES} variables")
        } else if !is_identifier {
            "a variable's name has only letters, digits and `_`".to_owned()
        } else if TAKEN.contains(&name.as_str()) || names.iter().take(count).any(|n| n == name) {
            format!("the name `{name}` is taken")
        } else {
            continue;
        };
        return Err(name.error(fault));
    }
    Ok(())
}

/// The error for a reference to a document that the pack does not have.
pub(crate) fn unknown<'k, K: AsRef<str> + ?Sized + 'k>(
    name: &Name,
    what: &str,
    known: impl IntoIterator<Item = &'k K>,
) -> Error {
    let error = name.error(format!("the pack has no {what} named `{name}`"));
    let hint = did_you_mean(name, known.into_iter().map(AsRef::as_ref));
    hint.into_iter().fold(error, Error::with_hint)
}
