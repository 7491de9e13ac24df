//! Building only the fields that an expression reads never changes its result.

use std::cell::Cell;

use celpack::cel::Expression;
use celpack::object::Object;
use proptest::prelude::*;
use serde_json::json;

use crate::NOW;
use crate::generate::{Language, check, expressions, objects};

#[test]
fn a_projected_object_gives_the_same_value_or_error() {
    let (values, narrowed) = (Cell::new(0), Cell::new(0));
    let cases = (
        expressions(Language::Full),
        expressions(Language::Full),
        objects(Language::Full),
    );
    check(4000, cases, |(source, other, json)| {
        let [expression, other] = [source, other].map(|it| Expression::compile(&it).unwrap());
        let alone = Expression::projection([&expression]);
        let shared = Expression::projection([&other, &expression]);
        prop_assert!(shared.covers(&alone));

        let whole = Object::from_value(&json).unwrap();
        let expected = expression.evaluate(Some(&whole), NOW);
        let least = alone
            .object_from_slice(json.to_string().as_bytes())
            .unwrap();
        for object in [&least, &shared.object_from_value(&json).unwrap()] {
            prop_assert_eq!(&expression.evaluate(Some(object), NOW), &expected);
        }
        values.update(|count| count + usize::from(expected.is_ok()));
        narrowed.update(|count| count + usize::from(least.heap_bytes() < whole.heap_bytes() / 2));
        Ok(())
    });
    let (values, narrowed) = (values.get(), narrowed.get());
    assert!(
        values > 1600 && narrowed > 2000,
        "{values} values, {narrowed} narrowed"
    );
}

#[test]
fn flatten_keeps_whole_only_what_it_may_take_apart() {
    let json = serde_json::json!({
        "apiVersion": "v1", "kind": "Pod", "rows": [{"a": 1, "b": 2}], "nested": [[{"a": 1, "b": 2}]],
    });
    for (list, key, keeps_b) in [
        ("[object.rows.filter(r, true)].flatten()", "rows", false),
        ("[[object.rows.filter(r, true)]].flatten(2)", "rows", false),
        (
            "[object.rows.filter(r, true)].flatten(size(object.kind))",
            "rows",
            true,
        ),
        ("[object.nested.filter(r, true)].flatten(2)", "nested", true),
        ("object.nested.flatten()", "nested", true),
    ] {
        let expression = Expression::compile(&format!("{list}.exists(r, r.a == 1)")).unwrap();
        let projection = Expression::projection([&expression]);
        let object = projection.object_from_value(&json).unwrap();
        assert_eq!(expression.evaluate(Some(&object), NOW), Ok(true.into()));
        assert_eq!(object.to_json()[key] == json[key], keeps_b, "{list}");
    }
}

#[test]
fn an_object_built_for_other_rules_is_refused() {
    let [phase, replicas] = ["has(object.status.phase)", "has(object.spec.replicas)"]
        .map(|source| Expression::compile(source).unwrap());
    let json = json!({"apiVersion": "v1", "kind": "X", "spec": {"replicas": 1}, "status": {}});
    let projection = Expression::projection([&phase]);
    let object = projection.object_from_value(&json).unwrap();

    assert!(
        replicas
            .test(&Object::from_value(&json).unwrap(), NOW)
            .unwrap()
    );
    assert!(
        replicas
            .test(&object, NOW)
            .unwrap_err()
            .message()
            .contains("built without")
    );
    assert!(projection.admits(&object));
    assert!(!Expression::projection([&replicas]).admits(&object));
    assert!(!projection.covers(&Expression::projection([&replicas])));
}
