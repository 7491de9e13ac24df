//! Calls gRPC plugins, for the work that data cannot express.
//!
//! The contract is `proto/celpack/plugin/v1/plugin.proto`, and `docs/plugins.md` specifies it. A
//! [`Host`] holds the plugins that the admin enabled. What they are sent is redacted, and what
//! they answer is checked, redacted, made printable and cut to size.
//!
//! ```
//! use std::time::Duration;
//!
//! use celpack::config::{Config, Phase};
//! use celpack::object::Object;
//! use celpack::plugin::{Hook, Host, Verdict};
//! use serde_json::json;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let hooks = json!([{"event": "scale-down", "phase": "before", "fail": "closed"}]);
//! let config = json!({"plugins": {"enabled": [{"name": "backup", "hooks": hooks}]}});
//! let (handle, _reloader) = Config::from_value(&config)?.follow(Duration::from_secs(10)).await?;
//! let host = Host::new(handle);
//!
//! let database = json!({"apiVersion": "db.example/v1", "kind": "Database"});
//! let hook = Hook::new(Phase::Before, "scale-down", Object::from_value(&database)?);
//! let decision = host.hook(&hook).await;
//! // Nothing has called `Host::discover` or `Host::connect`, and the hook fails closed.
//! assert!(matches!(decision.verdict(), Verdict::RetryAfter(_)));
//! assert_eq!(decision.reason(), Some("plugin `backup`: not discovered yet"));
//! # Ok(())
//! # }
//! ```

mod client;
pub(crate) mod conformance;
mod description;
#[cfg(feature = "kube")]
mod discovery;
mod endpoint;
mod finding;
mod hook;
mod host;
#[cfg(feature = "kube")]
mod mirror;
mod operation;
mod roles;
mod routes;
mod scrubber;
mod validity;
/// The contract's messages. `tests/plugins/generated.rs` keeps them current.
#[allow(clippy::all, dead_code, unreachable_pub, reason = "generated")]
mod wire {
    include!("generated.rs");
}

pub use description::{Description, OperationType};
pub use endpoint::{Endpoint, Tls};
pub use finding::{Change, Diagnosis};
pub use hook::{Decision, Hook, HookPoint, Verdict};
pub use host::{Host, Plugin};
pub use operation::{Operation, OperationRequest, OperationState};
