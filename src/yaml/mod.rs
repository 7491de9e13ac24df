//! Strict YAML with source positions.
