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
