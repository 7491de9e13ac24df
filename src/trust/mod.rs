//! Signatures and the admin's trust policy.
