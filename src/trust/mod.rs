//! From files that anyone could have written to a pack that the admin trusts.

mod verified;

pub use verified::Verified;
