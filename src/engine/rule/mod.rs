//! Detections, diagnoses and the actions that they propose, compiled and run on one object.
//!
//! Most rules are YAML in a pack. A [`Module`] holds rules that are written in Rust.

mod cases;
mod cause;
mod detection;
mod diagnosis;
mod evidence;
mod explain;
mod guidance;
mod linked;
mod meters;
mod module;
mod naming;
mod propose;
mod recorder;
mod remedy;
mod settings;
mod subject;
mod wording;

pub(crate) use cause::Cause;
pub(crate) use detection::Detection;
pub(crate) use diagnosis::Diagnosis;
pub(crate) use guidance::command_holes;
pub(crate) use linked::Rule;
pub use module::{Module, NativeDetection, NativeDiagnosis, Observation};
pub(crate) use recorder::{MAX_MESSAGE_BYTES, Recorder};
pub(crate) use remedy::CompiledAction;
pub(crate) use settings::resolve_settings;
pub(crate) use subject::{FirstSeen, Subject};

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::engine::scope::{Native, PackContext};
use crate::language::schema::Schemas;

/// What compiling a rule takes from its pack.
#[derive(Debug)]
pub(crate) struct Library<'p> {
    pub(crate) pack: &'p str,
    pub(crate) context: PackContext<'p>,
    pub(crate) schemas: &'p Arc<Schemas>,
    pub(crate) remedies: &'p [Arc<CompiledAction>],
    /// The Rust code of a module's rules, by their names.
    pub(crate) natives: &'p BTreeMap<String, Native>,
}

/// `pack/name`, for a reference that may leave out its own pack.
pub(crate) fn qualify(pack: &str, name: &str) -> String {
    if name.contains('/') {
        name.to_owned()
    } else {
        format!("{pack}/{name}")
    }
}
