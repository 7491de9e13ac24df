//! Which findings somebody wants to hear of.

mod kind;
mod labels;
mod question;
mod silence;

pub(crate) use kind::KindName;
pub use labels::LabelSelector;
pub use question::{Narrowed, Question, Target};
pub(crate) use silence::{SilenceEntry, Silences};

/// Whether `written` names the rule `id`: as `pack/name`, `name`, `pack/*` or `*`.
pub(crate) fn names_rule(written: &str, id: &str) -> bool {
    let (pack, name) = id.split_once('/').unwrap_or_default();
    written == id || written == name || written == "*" || written.strip_suffix("/*") == Some(pack)
}
