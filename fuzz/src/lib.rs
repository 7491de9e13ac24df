//! What the targets share.

use std::time::{Duration, SystemTime};

use celpack::Error;
use celpack::cel::{Expression, Limits};
use celpack::object::Object;
use serde_json::Value;

/// The first `N - 1` parts of an input, and the rest. Those that it lacks are empty.
pub fn parts<const N: usize>(input: &[u8], separator: u8) -> [&[u8]; N] {
    let mut parts = input.splitn(N, |byte| *byte == separator);
    [(); N].map(|()| parts.next().unwrap_or_default())
}

pub fn sha256(bytes: &[u8]) -> String {
    sigstore_crypto::sha256(bytes).to_hex()
}

/// An error is one line that cannot act on a terminal, and so is each line of its long form.
#[track_caller]
pub fn assert_printable(error: &Error) {
    let long = format!("{error:#}");
    for line in long.split('\n').chain([&*error.to_string()]) {
        assert!(!line.contains(char::is_control), "{line:?}");
    }
}

/// 2026-01-01.
pub fn now() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_767_225_600)
}

/// Compiles with low limits, so that no input takes the time of thousands.
pub fn compile(source: &str) -> Result<Expression, Error> {
    let limits = Limits::default().with_cost(100_000).with_memory(1 << 20);
    Expression::compile_with(source, limits).inspect_err(assert_printable)
}

/// `None` if a limit was passed, which an equivalent evaluation need not do.
pub fn evaluate(expression: &Expression, object: &Object) -> Option<Result<Value, Error>> {
    let result = expression.evaluate(Some(object), now());
    match result.inspect_err(assert_printable) {
        Err(error) if error.message().starts_with("the evaluation ") => None,
        result => Some(result),
    }
}
