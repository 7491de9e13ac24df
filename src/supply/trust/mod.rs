//! From files that anyone could have written to a pack that the admin trusts.
//!
//! The steps are types. Files become `Signed` once a trusted signature covers every byte of them.
//! Only then is the manifest read, and the admin's scopes and pins applied, giving [`Verified`].

mod envelope;
mod key;
#[cfg(feature = "keyless")]
pub(crate) mod keyless;
mod line_ends;
pub(crate) mod pem;
mod refusal;
mod signed;
mod signer;
mod verified;

pub(crate) use key::PublicKey;
pub(crate) use signed::{Pins, Signed};
pub(crate) use signer::{Credential, Scope, Signer, Trust};
pub use verified::Verified;
