//! A typical rule allocates nothing. This is a program of its own, since it counts in the allocator.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test")]

use std::time::SystemTime;

use celpack::cel::Expression;
use serde_json::Value;

#[test]
fn the_benchmark_conditions_allocate_nothing() {
    let rules: Vec<Value> =
        serde_json::from_str(include_str!("../testdata/bench/exprs.json")).unwrap();
    // The value of this one is a list, which has to be built.
    for rule in rules.iter().filter(|rule| rule["name"] != "map_images") {
        let expression = Expression::compile(rule["expr"].as_str().unwrap()).unwrap();
        let projection = Expression::projection([&expression]);
        let objects: Vec<_> = include_str!("../testdata/bench/objects.jsonl")
            .lines()
            .map(|line| projection.object_from_slice(line.as_bytes()).unwrap())
            .filter(|object| rule["kind"] == object.kind())
            .collect();
        assert!(!objects.is_empty(), "{}", rule["name"]);

        let pass = || {
            for object in &objects {
                expression.test(object, SystemTime::UNIX_EPOCH).unwrap();
            }
        };
        // The first pass builds the thread's arena and the regexes' automata.
        pass();
        assert_eq!(
            allocation_counter::measure(pass).count_total,
            0,
            "{}",
            rule["name"]
        );
    }
}
