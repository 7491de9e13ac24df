//! From text to an [`Ast`].

mod lexer;
mod macros;
mod parser;
mod quoted;
#[cfg(test)]
mod tests;

pub(super) use self::macros::macro_names;
use super::ast::{Ast, Kind};
use super::{Functions, Issue, Limits};

/// Parses one expression, and stops at its first mistake.
pub(crate) fn parse(source: &str, limits: &Limits) -> Result<Ast, Issue> {
    parse_with(source, limits, &Functions::default())
}

/// Parses an expression that may call `functions`.
pub(crate) fn parse_with(
    source: &str,
    limits: &Limits,
    functions: &Functions,
) -> Result<Ast, Issue> {
    if source.len() > limits.source_bytes {
        let message = format!(
            "the expression has {} bytes, and the limit is {}",
            source.len(),
            limits.source_bytes
        );
        return Err(Issue::new(0..source.len(), message));
    }
    parser::parse(source, limits, functions)
}

/// Whether `name` can name a variable or a function.
pub(crate) fn is_identifier(name: &str) -> bool {
    let parsed = parse(name, &Limits::default()).map(|ast| ast.root.kind);
    parsed == Ok(Kind::Ident(name.to_owned())) && !name.starts_with('.')
}
