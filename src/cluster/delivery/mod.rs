//! Delivers files into pods.
