//! Read-only queries, and the [`Reader`] that answers them.
//!
//! Evaluation does no I/O. A query looks its answer up among the facts read so far, and otherwise
//! stops the evaluation with a need. The catalog gathers needs across objects, asks the reader for
//! each once, and evaluates again.

mod facts;
mod footprint;
pub(super) mod form;
mod index;
mod metadata;
pub(crate) mod promql;
pub(super) mod rationed;
mod reader;
mod reference;
mod resource;
mod snapshot;
mod table;
pub(super) mod topic;
pub(crate) mod trace;
#[cfg(feature = "kube")]
mod watched;

pub(crate) use facts::{Facts, Need, StandIn};
pub(crate) use footprint::{Footprint, Survey};
pub(crate) use form::{controller, is_owner, top_controller};
pub use reader::{Answer, LogsRequest, MetricsRequest, ObjectsRequest, Reader, Sample};
pub use reference::ObjectRef;
pub(crate) use reference::{Identity, ObjectKey, identity_of};
pub use resource::Resource;
pub use snapshot::Snapshot;
pub(crate) use table::Table;
pub(crate) use topic::Topic;
pub(crate) use trace::{Part, Programs};
