//! What an expression sees: its variables, their values on one object, and the facts around it.

mod budget;
mod declarations;
mod expr;
mod frame;
mod functions;
mod native;
mod surroundings;
mod variables;

pub(crate) use budget::{Allowance, Budget, Draw, Tally, Usage};
pub(crate) use declarations::{Declarations, Source};
pub(crate) use expr::{Compiler, Expr, locate};
pub(super) use frame::Extended;
pub(crate) use frame::Frame;
pub(crate) use functions::define_functions;
pub(crate) use native::Native;
pub use surroundings::Access;
pub(crate) use surroundings::{Dependencies, Permissions, Stop, Surroundings};
pub(super) use variables::Binding;
use variables::UNIVERSAL;
pub(crate) use variables::{CANDIDATE, PackContext, Scope, unknown, visible};
