//! Building only the fields that an expression reads never changes its result.

use celpack::cel::Expression;
use celpack::object::Object;
use serde_json::json;

use crate::NOW;
use crate::generate::Generator;

#[test]
fn a_projected_object_gives_the_same_value_or_error() {
    let mut generator = Generator::full(2);
    let objects: Vec<_> = (0..40)
        .map(|_| generator.object())
        .map(|json| (Object::from_value(&json).unwrap(), json.to_string(), json))
        .collect();
    let (mut values, mut narrowed) = (0, 0);
    let mut previous = Expression::compile("0").unwrap();
    for round in 0..4000 {
        let source = generator.expression();
        let expression = Expression::compile(&source).unwrap();
        let alone = Expression::projection([&expression]);
        let shared = Expression::projection([&previous, &expression]);
        assert!(shared.covers(&alone), "{source}");

        let (whole, text, json) = &objects[round % objects.len()];
        let expected = expression.evaluate(Some(whole), NOW);
        let least = alone.object_from_slice(text.as_bytes()).unwrap();
        for object in [&least, &shared.object_from_value(json).unwrap()] {
            let actual = expression.evaluate(Some(object), NOW);
            assert_eq!(actual, expected, "{source}\non {json}");
        }
        values += usize::from(expected.is_ok());
        narrowed += usize::from(least.heap_bytes() < whole.heap_bytes() / 2);
        previous = expression;
    }
    assert!(
        values > 1600 && narrowed > 2000,
        "{values} values, {narrowed} narrowed"
    );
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
