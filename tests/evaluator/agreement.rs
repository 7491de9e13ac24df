//! Other implementations give the same answers.

use std::cell::Cell;

use celpack::cel::Expression;
use celpack::object::{Object, Projection};
use proptest::prelude::*;

use crate::generate::{Language, check, expressions, objects};
use crate::suite::Suite;
use crate::{NOW, peer, with_stack};

#[test]
fn the_benchmark_gives_the_results_of_cel_go() {
    let suite = Suite::load();
    assert_eq!(suite.rules.len(), 14);
    for rule in &suite.rules {
        let expression = Expression::compile(&rule.expr).unwrap();
        for projection in [Projection::all(), Expression::projection([&expression])] {
            let evaluate = |(line, _): &(String, _)| {
                let object = projection.object_from_slice(line.as_bytes()).unwrap();
                expression.evaluate(Some(&object), NOW).unwrap()
            };
            let results: Vec<_> = suite.of_kind(&rule.kind).map(evaluate).collect();
            assert_eq!(results, rule.expected, "{}", rule.name);
        }
    }
}

#[test]
fn generated_expressions_mean_the_same_to_the_cel_crate() {
    // That crate's parser needs this much in a debug build.
    with_stack(64, || {
        let (values, errors) = (Cell::new(0), Cell::new(0));
        let cases = (expressions(Language::Core), objects(Language::Core));
        check(3000, cases, |(source, json)| {
            let object = Object::from_value(&json).unwrap();
            let ours = Expression::compile(&source)
                .unwrap()
                .evaluate(Some(&object), NOW);
            let theirs = peer::ENV
                .compile(&source)
                .unwrap()
                .execute(&peer::context(&json));
            let theirs = theirs.map(|value| peer::to_json(&value).unwrap());
            prop_assert!(
                ours.as_ref().ok() == theirs.as_ref().ok(),
                "ours: {ours:?}\ntheirs: {theirs:?}"
            );
            (if ours.is_ok() { &values } else { &errors }).update(|count| count + 1);
            Ok(())
        });
        let (values, errors) = (values.get(), errors.get());
        assert!(
            values > 1500 && errors > 250,
            "{values} values, {errors} errors"
        );
    });
}

#[test]
fn a_shortcut_gives_what_the_long_way_gives() {
    let fields = serde_json::json!([
        3, 2.5, true, "", "tier", "tiers", "Pending", "Pendinh", "CrashLoopBackOff",
        "CrashLooPBackOff", [], ["tier"], [{"a": 1}, {"a": "x"}], [{"a": 1}, {}], {}, {"tier": 1},
    ]);
    for field in fields.as_array().unwrap() {
        let json = serde_json::json!({"apiVersion": "v1", "kind": "A", "x": field});
        let object = Object::from_value(&json).unwrap();
        for form in [
            "$ < 3",
            "3 <= $",
            "$ in ['tier', 'Pending', 'CrashLoopBackOff']",
            "'tier' in $",
            "$.startsWith('tie')",
            "$.exists(e, e.a == 'x')",
            "size(<$.filter(e, e.a > 0)>)",
        ] {
            for path in ["object.x", "object.?x", "object.y"] {
                let evaluate = |open: &str, close: &str| {
                    let form = form.replace("<$", &format!("{open}$"));
                    let source = (form.replace(")>", &format!("){close}")))
                        .replace('$', &format!("{open}{path}{close}"));
                    let expression = Expression::compile(&source).unwrap();
                    expression.evaluate(Some(&object), NOW).ok()
                };
                let (short, long) = (evaluate("", ""), evaluate("[", "][0]"));
                assert_eq!(short, long, "{form} on {path} of {json}");
            }
        }
    }
}
