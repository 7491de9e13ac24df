//! What an expression sees: its variables, their values on one object, and the facts around it.

mod expr;
mod frame;
mod functions;
mod native;
mod surroundings;
mod variables;

pub(crate) use expr::{Compiler, Expr, locate};
pub(super) use frame::Extended;
pub(crate) use frame::Frame;
pub(crate) use functions::define_functions;
pub(crate) use native::Native;
pub use surroundings::Access;
pub(crate) use surroundings::{Dependencies, Permissions, Stop, Surroundings};
use variables::UNIVERSAL;
pub(super) use variables::{Binding, CANDIDATE, visible};
pub(crate) use variables::{PackContext, Scope, check_names, unknown};
