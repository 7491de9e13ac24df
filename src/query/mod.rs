//! Read-only queries, and the [`Reader`] that answers them.
//!
//! Evaluation does no I/O. A query looks its answer up among the facts read so far, and otherwise
//! stops the evaluation with a need. The catalog gathers needs across objects, asks the reader for
//! each once, and evaluates again.

mod facts;
mod index;
mod promql;
mod reader;
mod reference;
mod resource;
mod snapshot;
mod table;
mod topic;

pub(crate) use facts::{Facts, Need, StandIn};
pub use reader::{Answer, LogsRequest, MetricsRequest, ObjectsRequest, Reader, Sample};
pub use reference::ObjectRef;
pub use resource::Resource;
pub(crate) use resource::split;
pub use snapshot::Snapshot;
pub(crate) use table::Table;
pub(crate) use topic::Topic;
