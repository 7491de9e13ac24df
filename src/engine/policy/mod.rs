//! The admission policies and roles that hold a service account to a catalog.
//!
//! They are made from the same compiled actions as plans are, so the two cannot drift. Each
//! function returns Kubernetes manifests.
//!
//! ```
//! use celpack::{action::Execution, catalog::Catalog, policy};
//!
//! let catalog = Catalog::builder().build()?;
//! let account = "ops:actor".parse()?;
//! let mut manifests = policy::admission(&catalog, &account, &Execution::default())?;
//! manifests.extend(policy::catch_all(&catalog, &account));
//! assert_eq!(manifests[0]["kind"], "ValidatingAdmissionPolicy");
//! # Ok::<(), celpack::Error>(())
//! ```

mod account;
mod admission;
mod approvers;
mod leaf;
mod roles;
mod tree;

use serde::Serialize;

use crate::supply::files::Digest;

pub use account::ServiceAccount;
#[cfg(feature = "kube")]
pub(crate) use admission::{CANARY, KindPolicy};
pub use admission::{admission, catch_all};
pub use approvers::approvers;
#[cfg(feature = "kube")]
pub(crate) use approvers::{APPROVALS, FALSE_APPROVER};
pub use roles::{Roles, roles};

/// A condition, and what the server says when it does not hold.
struct Validation {
    expression: String,
    message: String,
}

/// The only way in which text from a pack or a config enters CEL. JSON's strings, numbers and
/// lists are CEL literals, with the same escapes.
fn literal(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::json!(value).to_string()
}

/// 64 bits of a SHA-256, in hexadecimal.
pub(crate) fn short_hash(text: &str) -> String {
    format!("{:.16}", Digest::of(text).hex())
}
