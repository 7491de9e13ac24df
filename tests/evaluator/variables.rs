//! Variables of the caller's own.

use std::time::Duration;

use celpack::cel::{Environment, Expression, Input, Limits};
use celpack::object::Object;
use serde_json::{Value, json};

use crate::NOW;

fn widget() -> Value {
    json!({"apiVersion": "v1", "kind": "X", "spec": {"size": 1, "colour": "red", "shape": "round"}})
}

#[test]
fn each_sort_of_input_is_its_own_type() {
    let json = json!({"a": [1, null]});
    let cases: [(Input<'_>, _); 7] = [
        ((&json).into(), "x.a == [1, null]"),
        ("é".into(), "x == 'é'"),
        (true.into(), "x"),
        (7.into(), "x + 1 == 8"),
        (0.5.into(), "x * 2.0 == 1.0"),
        (NOW.into(), "x == now"),
        (Duration::from_secs(90).into(), "x == duration('1m30s')"),
    ];
    for (input, source) in cases {
        let expression = Environment::new().with_value("x").compile(source).unwrap();
        assert_eq!(
            expression.test_with(None, NOW, &[input]),
            Ok(true),
            "{source}"
        );
    }
}

#[test]
fn the_projection_covers_every_object_and_no_value() {
    let environment = Environment::new().with_value("wanted").with_object("old");
    let source = "[object.spec.size, old.spec.colour == wanted]";
    let expression = environment.compile(source).unwrap();
    let object = Expression::projection([&expression]).object_from_value(&widget());
    let object = object.unwrap();
    assert_eq!(
        object.to_json()["spec"],
        json!({"size": 1, "colour": "red"})
    );

    let run = |inputs: &[Input<'_>]| expression.evaluate_with(Some(&object), NOW, inputs);
    assert_eq!(run(&["red".into(), (&object).into()]), Ok(json!([1, true])));

    let narrow = Expression::projection([])
        .object_from_value(&widget())
        .unwrap();
    for (inputs, words) in [
        (vec![], "takes 2 inputs, not 0"),
        (vec!["red".into(), (&narrow).into()], "built without"),
        (vec!["red".into(), "red".into()], "`old` takes an object"),
        (
            vec![(&object).into(), (&object).into()],
            "`wanted` takes a scalar or JSON",
        ),
    ] {
        let error = run(&inputs).unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn json_is_paid_for_once_and_only_if_it_is_read() {
    let large = json!(vec![0; 10_000]);
    let object = Object::from_value(&widget()).unwrap();
    let run = |cost, source| {
        let limits = Limits::default().with_cost(cost);
        let environment = Environment::new().with_value("x").with_limits(limits);
        let expression = environment.compile(source).unwrap();
        expression.test_with(Some(&object), NOW, &[(&large).into()])
    };
    assert_eq!(run(50_000, "lists.range(100).all(i, x[i] == 0)"), Ok(true));
    assert_eq!(run(100, "object.kind == 'X' || x[0] == 0"), Ok(true));
    assert!(run(100, "x[0] == 0").is_err_and(|it| it.message().contains("cost limit")));
}

#[test]
fn a_name_must_be_a_new_identifier() {
    for name in ["now", "x", "a.b", "a-b", "", "true", "if"] {
        let environment = Environment::new().with_value("x").with_object(name);
        let error = environment.compile("1").unwrap_err();
        assert!(error.message().contains("cannot be the name"), "{name}");
    }
}
