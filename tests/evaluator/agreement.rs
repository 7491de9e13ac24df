//! Other implementations give the same answers.

use celpack::cel::Expression;
use celpack::object::{Object, Projection};

use crate::generate::Generator;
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
        let mut generator = Generator::core(1);
        let objects: Vec<_> = (0..6)
            .map(|_| generator.object())
            .map(|json| {
                (
                    Object::from_value(&json).unwrap(),
                    peer::context(&json),
                    json,
                )
            })
            .collect();
        let (mut values, mut errors) = (0, 0);
        for _ in 0..2000 {
            let source = generator.expression();
            let ours = Expression::compile(&source).unwrap();
            let theirs = peer::ENV.compile(&source).unwrap();
            for (object, context, json) in &objects {
                let ours = ours.evaluate(Some(object), NOW);
                let theirs = theirs
                    .execute(context)
                    .map(|value| peer::to_json(&value).unwrap());
                assert!(
                    ours.as_ref().ok() == theirs.as_ref().ok(),
                    "{source}\nours: {ours:?}\ntheirs: {theirs:?}\non {json}"
                );
                *(if ours.is_ok() {
                    &mut values
                } else {
                    &mut errors
                }) += 1;
            }
        }
        assert!(
            values > 6000 && errors > 1000,
            "{values} values, {errors} errors"
        );
    });
}
