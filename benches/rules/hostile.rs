//! Expressions that try to take as much time or memory as the limits allow.

use celpack::object::Object;
use serde_json::{Map, json};

/// Almost 3 MiB, the most that the API server accepts.
pub(crate) fn object() -> Object {
    let keys: Map<_, _> = (0..40_000)
        .map(|n| (format!("key-{n}"), n.into()))
        .collect();
    let deep = (0..120).fold(json!(0), |inner, _| json!([inner]));
    Object::from_value(&json!({
        "apiVersion": "example.com/v1",
        "kind": "Large",
        "list": (0..100_000).map(|n| n * 7919 % 100_000).collect::<Vec<_>>(),
        "map": keys,
        "alike": (10..42).map(|n| (format!("key-{n}"), n.into())).collect::<Map<_, _>>(),
        "text": "a".repeat(1 << 20),
        "deep": deep,
    }))
    .unwrap()
}

/// Each of these must end in an error about a limit.
pub(crate) fn expressions() -> Vec<(&'static str, String)> {
    let endless = |body: &str| format!("object.list.all(a, object.list.all(b, {body}))");
    let doubled =
        |seed: &str, step: &str| format!("[{seed}]{}", format!(".map(s, {step})").repeat(60));
    vec![
        ("empty loops", endless("true")),
        ("arithmetic", endless("(a * b + a - b) / 7 % 5 < 5")),
        ("absorbed errors", endless("object.absent || true")),
        ("a large map's field", endless("has(object.map.`key-123`)")),
        (
            "a large map's keys",
            "object.list.all(a, object.map.all(k, object.map[k] >= 0))".into(),
        ),
        ("keys of one length", endless("has(object.alike.`key-41`)")),
        ("list membership", endless("b in object.list")),
        ("list equality", endless("object.list == object.list")),
        ("map equality", endless("object.map == object.map")),
        ("deep equality", endless("object.deep == object.deep")),
        ("string order", endless("object.text <= object.text")),
        (
            "optionals",
            endless("object.?deep[?0][?0].optMap(x, a).hasValue()"),
        ),
        ("map literals", endless("{a: 1, 'x': 2, true: 3} != {}")),
        ("list literals", endless("[a, b, a] != []")),
        ("sorting", endless("object.list.sortBy(n, n) != []")),
        (
            "map building",
            endless("object.map.transformMap(k, v, v) != {}"),
        ),
        ("string doubling", doubled("'ab'", "s + s")),
        ("list doubling", doubled("[0]", "s + s")),
        ("an exponential result", doubled("0", "[s, s]")),
        ("an exponential map", doubled("0", "{'a': s, 'b': s}")),
        ("a large result", "object.list.map(n, object.text)".into()),
        ("a deep result", doubled("object.deep", "[[s]]")),
    ]
}
