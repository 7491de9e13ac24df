//! Everything that talks to the API server.

pub mod api;
pub mod delivery;
pub mod executor;
pub(crate) mod http;
pub(crate) mod request;
pub mod watch;
