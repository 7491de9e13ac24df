//! CEL's functions: against the answers of a real API server, on odd objects and at their limits.
#![cfg(feature = "cli")]
#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::string_slice,
    clippy::unwrap_used,
    reason = "tests"
)]

#[path = "../support/mod.rs"]
mod support;

mod answers;
mod extras;
mod helpers;
mod hostile;
mod scheduling;
mod server;

use std::time::SystemTime;

use celpack::cel::Expression;
use serde_json::Value;

/// Evaluates as a scan does: on only those fields of `object` that the expression declares.
fn evaluate(source: &str, object: &Value) -> Result<Value, String> {
    let evaluate = || {
        let expression = Expression::compile(source)?;
        let object = Expression::projection([&expression]).object_from_value(object)?;
        expression.evaluate(Some(&object), SystemTime::UNIX_EPOCH)
    };
    evaluate().map_err(|error: celpack::Error| error.to_string())
}
