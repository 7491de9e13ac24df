//! Read-only queries, and the [`Reader`] that answers them.
//!
//! Evaluation does no I/O. A query looks its answer up among the facts read so far, and otherwise
//! stops the evaluation with a need. The catalog gathers needs across objects, asks the reader for
//! each once, and evaluates again.

mod expr;
mod facts;
mod footprint;
mod form;
mod frame;
mod index;
mod metadata;
mod native;
pub(crate) mod promql;
mod rationed;
mod reader;
mod reference;
mod resource;
mod scope;
mod snapshot;
mod table;
mod topic;
#[cfg_attr(
    not(feature = "cli"),
    expect(unreachable_pub, reason = "for `internal`")
)]
pub(crate) mod trace;
#[cfg(feature = "kube")]
mod watched;
#[cfg_attr(
    not(feature = "cli"),
    expect(unreachable_pub, reason = "for `internal`")
)]
pub(crate) mod world;

pub(crate) use expr::{Compiler, Expr, locate};
pub(crate) use facts::{Facts, Need, StandIn};
pub(crate) use footprint::{Footprint, Survey};
pub(crate) use form::top_controller;
pub(crate) use frame::Frame;
pub(crate) use native::Native;
pub use reader::{Answer, LogsRequest, MetricsRequest, ObjectsRequest, Reader, Sample};
pub use reference::ObjectRef;
pub use resource::Resource;
pub(crate) use scope::{Home, Scope, check_names, unknown};
pub use snapshot::Snapshot;
pub(crate) use table::Table;
pub(crate) use topic::Topic;
pub(crate) use trace::{Part, Programs};
pub(crate) use world::Access;
pub(crate) use world::{Clearance, Stop, Trail, World};
