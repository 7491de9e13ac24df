//! Admission policies and roles.
