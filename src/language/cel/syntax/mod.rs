//! From text to an [`Ast`].

mod lexer;
mod macros;
mod parser;
mod quoted;
#[cfg(test)]
mod tests;

pub(super) use self::macros::macro_names;
use super::ast::Ast;
use super::{Issue, Limits};

/// Parses one expression, and stops at its first mistake.
pub(crate) fn parse(source: &str, limits: &Limits) -> Result<Ast, Issue> {
    if source.len() > limits.source_bytes {
        let message = format!(
            "the expression has {} bytes, and the limit is {}",
            source.len(),
            limits.source_bytes
        );
        return Err(Issue::new(0..source.len(), message));
    }
    Ok(Ast {
        root: parser::parse(source, limits.depth)?,
        source: source.into(),
    })
}
