//! No expression and no object can panic, overflow the stack, hang or exhaust memory.

use std::cell::Cell;

use celpack::cel::{Expression, Limits};
use celpack::object::Object;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use crate::generate::{Language, check, expressions};
use crate::{NOW, hostile, with_stack};

#[test]
fn hostile_expressions_stop_at_a_limit() {
    with_stack(2, || {
        let object = hostile::object();
        // A twentieth of the default, for a debug build's sake. The benchmark runs them in full.
        let limits = Limits::default().with_cost(500_000);
        for (name, source) in hostile::expressions() {
            let expression = Expression::compile_with(&source, limits).unwrap();
            let error = expression.evaluate(Some(&object), NOW).expect_err(name);
            assert!(
                error.message().starts_with("the evaluation "),
                "{name}: {error}"
            );
        }
    });
}

#[test]
fn running_out_is_not_absorbed_as_an_error_would_be() {
    let doubling = format!("['ab']{} == []", ".map(s, s + s)".repeat(40));
    let spinning = "object.list.all(a, a >= 0)";
    let object = hostile::object();
    for (costly, limits, message) in [
        (&*doubling, Limits::default(), "memory limit"),
        (spinning, Limits::default().with_cost(1000), "cost limit"),
    ] {
        for form in [
            "@ || true",
            "@ && false",
            "[0, 1].exists(n, n == 1 || @)",
            "cel.bind(x, @, true)",
        ] {
            let expression = Expression::compile_with(&form.replace('@', costly), limits).unwrap();
            let error = expression.test(&object, NOW).unwrap_err();
            assert!(error.message().ends_with(message), "{form}: {error}");
        }
    }
}

#[test]
fn one_pass_over_a_hundred_thousand_objects_fits_the_default_limits() {
    let pod =
        json!({"labels": {"app": "web"}, "conditions": [{"type": "Init"}, {"type": "Ready"}]});
    let json = json!({"apiVersion": "v1", "kind": "X", "pods": vec![pod; 100_000]});
    let source = "object.pods.filter(p, p.?labels.?app.orValue('') == 'web' && \
                  p.conditions.exists(c, c.type == 'Ready')).map(p, p.labels.app).size()";
    let object = Object::from_value(&json).unwrap();
    let count = Expression::compile(source)
        .unwrap()
        .evaluate(Some(&object), NOW);
    assert_eq!(count.unwrap(), 100_000);
}

#[test]
fn a_whole_large_object_can_be_compared_and_printed() {
    let object = hostile::object();
    let expression = Expression::compile("object == object ? object : null").unwrap();
    assert!(expression.evaluate(Some(&object), NOW).unwrap() == object.to_json());
}

#[test]
fn every_way_of_nesting_fits_a_small_stack_up_to_the_limit_and_is_refused_past_it() {
    #[rustfmt::skip]
    const SHAPES: [(&str, &str); 20] = [
        ("(", ")"), ("[", "]"), ("{'k': ", "}"), ("dyn(", ")"), ("!", ""), ("-", ""), ("", ".a"),
        ("", "[0]"), ("", ".size()"), ("", " + 1"), ("true ? 1 : ", ""), ("object.list[", "]"),
        ("[1].all(x, ", ")"), ("[1].map(x, ", ")"), ("[1].sortBy(x, ", ")"), ("cel.bind(x, 1, ", ")"),
        ("[1].transformMap(k, v, ", ")"), ("object.?deep.optMap(x, ", ")"), ("(false || ", ")"),
        ("'a'.replace('b', ", ")"),
    ];
    with_stack(2, || {
        let object = hostile::object();
        for (open, close) in SHAPES {
            let compile = |depth| {
                let [open, close] = [open, close].map(|part| part.repeat(depth));
                Expression::compile(&format!("{open}[object.deep == object.deep]{close}"))
            };
            let deepest = (45..=100).rev().find_map(|depth| compile(depth).ok());
            // Only that it returns matters, and most of these are ill-typed.
            drop(deepest.unwrap().evaluate(Some(&object), NOW));
            let error = compile(4000).unwrap_err();
            assert_eq!(
                error.message(),
                "the expression nests more than 100 deep",
                "{open}{close}"
            );
        }
    });
}

#[test]
fn long_flat_expressions_are_fine_up_to_the_length_limit() {
    let terms = |count| vec!["1 > 2"; count].join(" || ");
    let expression = Expression::compile(&terms(10_000)).unwrap();
    assert_eq!(expression.evaluate(None, NOW).unwrap(), false);

    let error = Expression::compile(&terms(20_000)).unwrap_err();
    assert!(error.message().ends_with("the limit is 100000"), "{error}");
    let roomy = Limits::default().with_source_bytes(1 << 20);
    assert!(Expression::compile_with(&terms(20_000), roomy).is_ok());
}

#[test]
fn mangled_expressions_never_panic() {
    let record =
        json!({"ready": true, "count": 2, "ratio": 0.5, "name": "a", "value": "ab", "items": []});
    let mut json = record.clone();
    (json["apiVersion"], json["kind"]) = ("v1".into(), "Pod".into());
    (json["items"], json["named"], json["child"]) = (json!([record]), json!({"a": record}), record);
    let object = Object::from_value(&json).unwrap();

    let noise: Vec<char> = "()[]{}.,:?!-+*/%<>=&|'\"\\`é\u{1f600}\n 0123456789uxerb"
        .chars()
        .collect();
    let noise = proptest::collection::vec(select(noise), 0..3);
    let parts = (
        expressions(Language::Full),
        any::<Index>(),
        0..3_usize,
        noise,
    );
    let mangled = parts.prop_map(|(source, at, length, noise)| {
        let mut source: Vec<char> = source.chars().collect();
        let at = at.index(source.len());
        source.splice(at..source.len().min(at + length), noise);
        String::from_iter(source)
    });
    let evaluated = Cell::new(0);
    check(20_000, mangled, |source| {
        match Expression::compile(&source) {
            Ok(expression) => {
                let has_value = expression.evaluate(Some(&object), NOW).is_ok();
                evaluated.update(|count| count + usize::from(has_value));
            }
            Err(error) => prop_assert!(error.location().is_some(), "{error:#}"),
        }
        Ok(())
    });
    assert!(evaluated.get() > 1000, "{}", evaluated.get());
}
