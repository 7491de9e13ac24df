//! Input: an expression, which is checked, compiled, and evaluated on a Pod.
#![no_main]

use std::sync::LazyLock;

use celpack::cel::Expression;
use celpack::fuzzing::{check, subexpressions};
use celpack::object::Object;
use celpack_fuzz::{compile, evaluate, now};
use serde_json::Value;

const POD: &[u8] = include_bytes!("../seeds/projection/pod");
static WHOLE: LazyLock<Object> = LazyLock::new(|| Object::from_slice(POD).unwrap());

libfuzzer_sys::fuzz_target!(|source: &str| {
    for span in check(source, true)
        .into_iter()
        .flat_map(|checked| checked.problems)
    {
        assert!(source.get(span).is_some());
    }
    let Ok(expression) = compile(source) else {
        return;
    };
    let Some(result) = evaluate(&expression, &WHOLE) else {
        return;
    };

    let projected = Expression::projection([&expression]).object_from_slice(POD);
    if let Some(other) = evaluate(&expression, &projected.unwrap()) {
        assert_eq!(other, result, "the projection changed the result");
    }
    if let Ok(truth) = expression.test(&WHOLE, now()) {
        assert_eq!(result, Ok(truth.into()));
    }
    if let Some(other) = value_of(&opaque(source)) {
        assert_eq!(
            other.as_ref(),
            result.as_ref().ok(),
            "a shortcut changed the result"
        );
    }
    // The sum of no doubles is an int, and as on the server `or` passes on whatever it is given.
    let mut words = source.split(|c: char| !c.is_ascii_alphabetic());
    if result.is_ok() && !words.any(|word| ["sum", "or"].contains(&word)) {
        assert_type(source);
    }
});

/// `None` past a limit, and `Some(None)` for an error.
fn value_of(source: &str) -> Option<Option<Value>> {
    evaluate(&compile(source).ok()?, &WHOLE).map(Result::ok)
}

/// The same expression with each part behind a variable, where nothing can be folded, fused with
/// its neighbour or prepared at load.
fn opaque(source: &str) -> String {
    let spans = subexpressions(source).into_iter();
    let marks = spans.flat_map(|span| [(span.start, true), (span.end, false)]);
    let mut marks = Vec::from_iter(marks);
    marks.sort_unstable();
    let (mut text, mut copied) = (String::new(), 0);
    for (at, opens) in marks {
        text += &source[copied..at];
        text += if opens { " cel.bind(v, " } else { ", v)" };
        copied = at;
    }
    text + &source[copied..]
}

/// A value has one of the types that the checker gave an expression in which it saw no fault.
fn assert_type(source: &str) {
    let checked = check(source, false).unwrap();
    let Some(Some(Value::String(found))) = value_of(&format!("type({source}\n)")) else {
        return;
    };
    let found = found.trim_start_matches("google.protobuf.");
    let found = found.trim_end_matches("_type");
    let fits = |ty: &String| {
        let ty = ty.split('(').next().unwrap().replace("object", "map");
        ty == "dyn" || ty.eq_ignore_ascii_case(found)
    };
    let types = checked.types;
    let is_silent = !checked.problems.is_empty() || types.is_empty();
    assert!(
        is_silent || types.iter().any(fits),
        "{found} is none of {types:?}"
    );
}
