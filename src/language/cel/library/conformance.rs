//! The specification's own cases. They need typed variables and results, which only the crate sees.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::{find, functions};
use crate::language::cel::{Arena, Context, Limits, Program, Value, parse, type_named};

/// A case that differs must be named in the docs. `tests/cel` shows that the server differs too.
#[test]
#[ignore = "needs ../shared"]
fn only_the_documented_cases_differ() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path| std::fs::read_to_string(root.join(path)).unwrap();
    let (cases, docs) = (
        read("../shared/data/cel/conformance.jsonl"),
        read("docs/cel.md"),
    );
    assert_eq!(cases.lines().count(), 1679);

    let (mut differing, mut documented) = (BTreeSet::new(), BTreeSet::new());
    for line in cases.lines() {
        let case: Json = serde_json::from_str(line).unwrap();
        let name = ["section", "name"]
            .map(|key| case[key].as_str().unwrap())
            .join("/");
        if docs.contains(&format!("`{name}`")) {
            documented.insert(name.clone());
        }
        if !passes(&case) {
            println!("{name}: {}", case["expr"]);
            differing.insert(name);
        }
    }
    assert_eq!(differing, documented);
}

#[test]
fn every_function_is_declared_once_and_documented() {
    let docs = include_str!("../../../../docs/cel.md");
    for function in functions() {
        let name = function.name;
        let found = find(name, function.style).unwrap();
        assert!(std::ptr::eq(found, function), "{name} is declared twice");
        assert!(
            docs.contains(&format!("{name}(")),
            "{name} is not in the docs"
        );
    }
}

fn passes(case: &Json) -> bool {
    let bindings = case["bindings"].as_object().unwrap();
    let names: Vec<_> = bindings.keys().map(String::as_str).collect();
    let limits = Limits::default();
    let ast = parse(case["expr"].as_str().unwrap(), &limits).unwrap();
    let Ok(program) = Program::compile(&ast, &names) else {
        return case["error"] == true;
    };
    let arena = Arena::default();
    let cx = Context::new(&arena, &limits);
    let values: Vec<_> = bindings.values().map(|json| decode(&cx, json)).collect();
    match (program.evaluate(&values, &cx), case.get("expected")) {
        (Ok(value), Some(expected)) => is_same(&cx, value, decode(&cx, expected)),
        (outcome, expected) => outcome.is_err() && expected.is_none(),
    }
}

fn decode<'a>(cx: &Context<'a>, json: &'a Json) -> Value<'a> {
    let (kind, json) = json.as_object().unwrap().iter().next().unwrap();
    let text = || json.as_str().unwrap();
    let items = || json.as_array().unwrap().iter();
    match kind.as_str() {
        "null" => Value::Null,
        "bool" => Value::Bool(json == true),
        "string" => Value::String(text()),
        "int" => Value::Int(text().parse().unwrap()),
        "uint" => Value::Uint(text().parse().unwrap()),
        "double" => Value::Double(text().parse().unwrap()),
        "bytes" => Value::Bytes(cx.concat_bytes(&[&hex::decode(text()).unwrap()]).unwrap()),
        "type" => Value::Type(type_named(text()).unwrap()),
        "list" => cx.list(items().map(|item| decode(cx, item))).unwrap(),
        "map" => cx
            .map(items().map(|pair| (decode(cx, &pair[0]), decode(cx, &pair[1]))))
            .unwrap(),
        "duration" => {
            let seconds: i64 = json["seconds"].as_str().unwrap().parse().unwrap();
            Value::Duration(seconds * 1_000_000_000 + json["nanos"].as_i64().unwrap())
        }
        _ => panic!("a value of kind {kind}"),
    }
}

/// Stricter than `==`: types match throughout, the zeros differ, and NaN is NaN.
fn is_same<'a>(cx: &Context<'a>, a: Value<'a>, b: Value<'a>) -> bool {
    let same = |a, b| is_same(cx, a, b);
    match (a, b) {
        (Value::Double(a), Value::Double(b)) => {
            a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
        }
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same(a, b))
        }
        (Value::Map(a), Value::Map(b)) => {
            a.len() == b.len()
                && a.iter()
                    .zip(b.iter())
                    .all(|(a, b)| same(a.0, b.0) && same(a.1, b.1))
        }
        _ => a.type_name() == b.type_name() && cx.equal(a, b).unwrap(),
    }
}
