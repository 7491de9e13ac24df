//! Fourteen rules in celpack, in the `cel` crate and in hand-written Rust; before them, the time
//! of the worst expressions, of compiling, and of building an object.
//!
//! `cargo bench --bench rules -- SECTION` runs one of `limits`, `compile`, `objects` and `rules`.
#![allow(
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a benchmark"
)]

mod hand;
mod hostile;
mod peer;
mod suite;
mod timing;

use std::time::{Instant, SystemTime};

use celpack::cel::Expression;
use celpack::object::{Object, Projection};
use k8s_openapi::api::core::v1::Pod;
use serde_json::Value;

use self::suite::{Rule, Suite};
use self::timing::{Contender, geometric_mean, race};

const NOW: SystemTime = SystemTime::UNIX_EPOCH;

/// The `cel` crate compiles its regex on every call, which would flatter us.
const LEFT_OUT_OF_THE_MEAN: &str = "matches_regex";

fn main() {
    let suite = Suite::load();
    let compile = |rule: &Rule| Expression::compile(&rule.expr).unwrap();
    let expressions: Vec<_> = suite.rules.iter().map(compile).collect();
    let projection = Expression::projection(&expressions);

    let chosen = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    let sections: [(&str, &dyn Fn()); 4] = [
        ("limits", &worst_cases),
        ("compile", &|| compiling(&suite)),
        ("objects", &|| building(&suite, &projection)),
        ("rules", &|| evaluating(&suite, &expressions, &projection)),
    ];
    for (name, section) in sections {
        if chosen.as_ref().is_none_or(|chosen| chosen == name) {
            section();
        }
    }
}

fn worst_cases() {
    println!("\n{:<24}{:>8}  stopped because", "hostile expression", "ms");
    let object = hostile::object();
    for (name, source) in hostile::expressions() {
        let expression = Expression::compile(&source).unwrap();
        let run = |_| {
            let start = Instant::now();
            let error = expression.evaluate(Some(&object), NOW).unwrap_err();
            (start.elapsed(), error.message().to_owned())
        };
        let (time, why) = (0..5).map(run).min().unwrap();
        println!("{name:<24}{:>8.1}  {why}", time.as_secs_f64() * 1e3);
    }
}

fn compiling(suite: &Suite) {
    let [ours, theirs] = race([
        Contender::new(&suite.rules, |rule| {
            Expression::compile(&rule.expr).unwrap()
        }),
        Contender::new(&suite.rules, |rule| peer::ENV.compile(&rule.expr).unwrap()),
    ]);
    println!("\n{:<44}{:>8}", "one rule", "ns");
    println!(
        "{:<44}{ours:>8.0}",
        "celpack: parse, compile and find its fields"
    );
    println!("{:<44}{theirs:>8.0}", "cel: parse");
}

fn building(suite: &Suite, projection: &Projection) {
    let pods: Vec<_> = suite.of_kind("Pod").collect();
    let typed: Vec<Pod> = pods
        .iter()
        .map(|(line, _)| serde_json::from_str(line).unwrap())
        .collect();
    let from_bytes = |projection: &Projection, line: &str| {
        projection.object_from_slice(line.as_bytes()).unwrap()
    };
    let all = Projection::all();
    let times = race([
        Contender::new(&pods, |(line, _)| {
            serde_json::from_str::<Value>(line).unwrap()
        }),
        Contender::new(&pods, |(line, _)| from_bytes(projection, line)),
        Contender::new(&pods, |(_, value)| {
            projection.object_from_value(value).unwrap()
        }),
        Contender::new(&typed, |pod| projection.object_from_serialize(pod).unwrap()),
        Contender::new(&pods, |(line, _)| from_bytes(&all, line)),
    ]);
    let names = [
        "serde_json::Value from bytes",
        "Object from bytes",
        "Object from a Value",
        "Object from Serialize (k8s-openapi)",
        "Object with every field, from bytes",
    ];
    println!("\n{:<44}{:>8}{:>8}", "one Pod", "ns", "ratio");
    for (name, time) in names.iter().zip(times) {
        println!("{name:<44}{time:>8.0}{:>8.2}", time / times[0]);
    }

    let mean = |size: &dyn Fn(&str) -> usize| {
        pods.iter().map(|(line, _)| size(line)).sum::<usize>() / pods.len()
    };
    println!(
        "bytes: {} of JSON, {} as an Object, {} with every field",
        mean(&str::len),
        mean(&|line| from_bytes(projection, line).heap_bytes()),
        mean(&|line| from_bytes(&all, line).heap_bytes()),
    );
}

fn evaluating(suite: &Suite, expressions: &[Expression], projection: &Projection) {
    println!(
        "\n{:<20}{:>9}{:>9}{:>9}{:>14}{:>15}",
        "ns an evaluation", "celpack", "cel", "hand", "cel/celpack", "celpack/hand"
    );
    let mut ratios = Vec::new();
    for (rule, expression) in suite.rules.iter().zip(expressions) {
        let [ours, theirs, hand] = race_rule(suite, rule, expression, projection);
        let (faster, slower) = (theirs / ours, ours / hand);
        print!(
            "{:<20}{ours:>9.1}{theirs:>9.0}{hand:>9.1}{faster:>13.1}x{slower:>14.2}x",
            rule.name
        );
        match &*rule.name {
            LEFT_OUT_OF_THE_MEAN => print!("  (not in the mean)"),
            _ => ratios.push((faster, slower)),
        }
        println!();
    }
    println!(
        "geomean: {:.1}x faster than cel, {:.1}x the time of hand-written",
        geometric_mean(ratios.iter().map(|ratio| ratio.0)),
        geometric_mean(ratios.iter().map(|ratio| ratio.1)),
    );
}

/// Checks every side's results against cel-go's, and then times the same calls.
fn race_rule(
    suite: &Suite,
    rule: &Rule,
    expression: &Expression,
    projection: &Projection,
) -> [f64; 3] {
    let values: Vec<_> = suite.of_kind(&rule.kind).map(|(_, value)| value).collect();
    let build = |(line, _): &(String, _)| projection.object_from_slice(line.as_bytes()).unwrap();
    let objects: Vec<Object> = suite.of_kind(&rule.kind).map(build).collect();
    let contexts: Vec<_> = values.iter().map(|value| peer::context(value)).collect();
    let program = peer::ENV.compile(&rule.expr).unwrap();

    let execute = |context: &_| program.execute(context).unwrap();
    let theirs = checked(rule, &contexts, execute, |value| {
        peer::to_json(&value).unwrap()
    });
    let hand = hand::rule(&rule.name);
    race(match &hand {
        hand::Rule::Condition(hand) => [
            checked(
                rule,
                &objects,
                |object| expression.test(object, NOW).unwrap(),
                Value::from,
            ),
            theirs,
            checked(rule, &values, |value| hand(value), Value::from),
        ],
        hand::Rule::Strings(hand) => [
            checked(
                rule,
                &objects,
                |object| expression.evaluate(Some(object), NOW).unwrap(),
                Value::from,
            ),
            theirs,
            checked(rule, &values, |value| hand(value), Value::from),
        ],
    })
}

fn checked<'c, I, O>(
    rule: &Rule,
    inputs: &'c [I],
    run: impl Fn(&I) -> O + 'c,
    to_json: fn(O) -> Value,
) -> Contender<'c> {
    let results: Vec<_> = inputs.iter().map(&run).map(to_json).collect();
    assert_eq!(results, rule.expected, "{}", rule.name);
    Contender::new(inputs, run)
}
