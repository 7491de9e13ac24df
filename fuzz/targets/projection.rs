//! Input: JSON, and after a NUL an expression to project it for.
#![no_main]

use std::sync::LazyLock;

use celpack::catalog::Catalog;
use celpack::cel::Expression;
use celpack::config::Config;
use celpack::fuzzing::{build_in_turn, narrow};
use celpack::object::{Object, Projection};
use celpack_fuzz::{assert_printable, compile, evaluate, now, parts};
use serde_json::Value;

const MASK: &str = "[REDACTED]";

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Config::builtin().load_blocking().unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // serde_json gives this key a meaning of its own.
    if String::from_utf8_lossy(input).contains("serde_json::private") {
        return;
    }
    let [json, source] = parts(input, 0);
    let expression = compile(&String::from_utf8_lossy(source)).ok();
    let value = serde_json::from_slice::<Value>(json).ok();
    let all = build(&Projection::all(), json, value.as_ref());
    let for_expression = build(&Expression::projection(&expression), json, value.as_ref());
    let for_rules = build(CATALOG.projection(), json, value.as_ref());
    let (Some(value), Some(all), Some(for_expression), Some(for_rules)) =
        (value, all, for_expression, for_rules)
    else {
        return;
    };

    assert_kept(&all.to_json(), &value, ["", ""]);
    assert_eq!(narrow(&all, CATALOG.projection()), for_rules);
    assert_eq!(
        narrow(&all, &Expression::projection(&expression)),
        for_expression
    );

    assert_replicas_agree(json, source);

    let report = |object| serde_json::to_value(CATALOG.detect(object, now())).unwrap();
    assert_eq!(report(&for_rules), report(&all));
    if let Some(expression) = &expression
        && let Some(expected) = evaluate(expression, &all)
        && let Some(found) = evaluate(expression, &for_expression)
    {
        assert_eq!(found, expected);
    }
});

/// Whatever is kept, the same JSON is accepted, and bytes and a value give the same object.
fn build(projection: &Projection, json: &[u8], value: Option<&Value>) -> Option<Object> {
    let object = projection.object_from_slice(json);
    let object = object.inspect_err(assert_printable).ok();
    let is_object = value.is_some_and(|value| {
        let has = |key: &str| value[key].as_str().is_some_and(|text| !text.is_empty());
        has("apiVersion") && has("kind")
    });
    assert_eq!(object.is_some(), is_object);

    let from_value = value.and_then(|value| projection.object_from_value(value).ok());
    assert_eq!(object, from_value);
    assert_eq!(
        object.as_ref().map(Object::to_json),
        from_value.as_ref().map(Object::to_json)
    );
    object
}

/// Copies of `json`, each with one byte replaced by the start of `edit`, are the same whether or
/// not they are built from a template.
fn assert_replicas_agree(json: &[u8], edit: &[u8]) {
    let edit = &edit[..edit.len().min(8)];
    let places = (0..json.len()).step_by(json.len() / 8 + 1);
    let mut jsons = vec![json.to_vec()];
    jsons.extend(places.map(|at| [&json[..at], edit, &json[at + 1..]].concat()));
    let projection = CATALOG.projection();
    let alone = jsons.iter().map(|it| projection.object_from_slice(it).ok());
    assert_eq!(build_in_turn(projection, &jsons), Vec::from_iter(alone));
}

/// `kept` is `given` without its null fields and its secrets. `keys` are the last two above it.
fn assert_kept(kept: &Value, given: &Value, keys: [&str; 2]) {
    match (kept, given) {
        (Value::Object(kept), Value::Object(given)) => {
            let present = || given.iter().filter(|(_, value)| !value.is_null());
            assert!(kept.keys().eq(present().map(|(key, _)| key)));
            present().for_each(|(key, value)| assert_kept(&kept[key], value, [keys[1], key]));

            let is_secret = kept.get("kind").is_some_and(|kind| kind == "Secret");
            for data in ["data", "stringData"].map(|key| kept.get(key).filter(|_| is_secret)) {
                match data {
                    Some(Value::Object(data)) => assert!(data.values().all(|value| value == MASK)),
                    data => assert!(data.is_none_or(|data| data == MASK)),
                }
            }
        }
        (Value::Array(kept), Value::Array(given)) => {
            assert_eq!(kept.len(), given.len());
            (kept.iter().zip(given))
                .for_each(|(kept, given)| assert_kept(kept, given, [keys[1], ""]));
        }
        (_, Value::Number(number)) if kept.is_f64() && !number.is_i64() => {
            assert_eq!(
                kept.as_f64().map(f64::to_bits),
                number.as_f64().map(f64::to_bits)
            );
        }
        _ if kept == given => {}
        _ => {
            let may_hide = matches!(
                keys,
                [
                    _,
                    "value" | "args" | "command" | "data" | "stringData" | "binaryData"
                ] | ["annotations" | "env" | "args" | "command", _]
                    | ["data" | "stringData" | "binaryData", _]
            );
            let is_masked = kept.as_str().is_some_and(|kept| kept.contains(MASK));
            assert!(is_masked && may_hide, "{given} became {kept}");
        }
    }
}
