//! The CEL compiler, checker and evaluator.

pub(crate) mod ast;
pub(crate) mod check;
mod compile;
mod context;
mod defined;
mod environment;
mod expression;
pub(crate) mod function;
mod halt;
mod issue;
pub(crate) mod library;
mod limits;
mod ops;
mod program;
mod reads;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

pub(crate) use self::context::{Arena, Context, TextBuilder};
pub(crate) use self::defined::{Definition, Functions};
pub use self::environment::{Environment, Input};
pub use self::expression::Expression;
pub(crate) use self::halt::{Evaluation, Halt};
pub(crate) use self::issue::Issue;
pub use self::limits::Limits;
pub(crate) use self::program::{Program, Variables};
pub(crate) use self::reads::{Origin, Reads};
pub(crate) use self::syntax::{is_identifier, parse, parse_with};
pub(crate) use self::value::{Constant, List, ListBuilder, Map, Timestamp, Value, type_named};
