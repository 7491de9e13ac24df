//! Fourteen rules in celpack, in the `cel` crate and in hand-written Rust; before them, the time
//! of the worst expressions, of compiling, of building an object, and of the built-in packs.
//!
//! `cargo bench --bench rules -- SECTION` runs one of `limits`, `compile`, `objects`, `detect` and
//! `rules`.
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
mod typed;

use std::collections::BTreeSet;
use std::time::{Duration, Instant, SystemTime};

use celpack::Config;
use celpack::cel::Expression;
use celpack::object::{Object, Projection};
use k8s_openapi::api::core::v1::Pod;
use serde_json::Value;

use self::suite::{Rule, Suite};
use self::timing::{Contender, geometric_mean, race};

const NOW: SystemTime = SystemTime::UNIX_EPOCH;
/// When the sample objects were current.
const NEW_YEAR_2026: Duration = Duration::from_secs(1_767_225_600);

/// The `cel` crate compiles its regex on every call, which would flatter us.
const LEFT_OUT_OF_THE_MEAN: &str = "matches_regex";

fn main() {
    let suite = Suite::load();
    let compile = |rule: &Rule| Expression::compile(&rule.expr).unwrap();
    let expressions: Vec<_> = suite.rules.iter().map(compile).collect();
    let projection = Expression::projection(&expressions);

    let chosen = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    let sections: [(&str, &dyn Fn()); 5] = [
        ("limits", &worst_cases),
        ("compile", &|| compiling(&suite)),
        ("objects", &|| building(&suite, &projection)),
        ("detect", &|| detecting(&suite)),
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

/// What a reconciler pays for one object, beside what it has already paid to parse it.
fn detecting(suite: &Suite) {
    let catalog = Config::builtin().load_blocking().unwrap();
    let now = SystemTime::UNIX_EPOCH + NEW_YEAR_2026;
    println!(
        "\n{:<28}{:>9}{:>10}{:>10}{:>12}",
        "built-in packs, ns", "findings", "build", "detect", "serde_json"
    );
    let kinds = suite.objects.iter().map(|(_, it)| it["kind"].as_str());
    for kind in BTreeSet::from_iter(kinds.flatten()) {
        let lines = Vec::from_iter(suite.of_kind(kind).map(|(line, _)| line.as_bytes()));
        let build = |line: &&[u8]| catalog.projection().object_from_slice(line).unwrap();
        let detect = |object: &Object| catalog.detect(object, now);
        let objects = Vec::from_iter(lines.iter().map(build));
        let findings: usize = objects.iter().map(|it| detect(it).findings().len()).sum();
        let [build, detect, parse] = race([
            Contender::new(&lines, build),
            Contender::new(&objects, detect),
            Contender::new(&lines, |it| serde_json::from_slice::<Value>(it).unwrap()),
        ]);
        let each = findings as f64 / objects.len() as f64;
        println!("{kind:<28}{each:>9.2}{build:>10.0}{detect:>10.0}{parse:>12.0}");
    }
}

fn evaluating(suite: &Suite, expressions: &[Expression], projection: &Projection) {
    println!(
        "\n{:<20}{:>9}{:>9}{:>9}{:>9}{:>14}{:>15}{:>15}",
        "ns an evaluation",
        "celpack",
        "cel",
        "hand",
        "typed",
        "cel/celpack",
        "celpack/hand",
        "celpack/typed"
    );
    let mut counted = Vec::new();
    for (rule, expression) in suite.rules.iter().zip(expressions) {
        let [ours, cel, hand, typed] = race_rule(suite, rule, expression, projection);
        let ratios = [cel / ours, ours / hand, ours / typed];
        print!(
            "{:<20}{ours:>9.1}{cel:>9.0}{hand:>9.1}{typed:>9.1}{:>13.1}x{:>14.2}x{:>14.1}x",
            rule.name, ratios[0], ratios[1], ratios[2]
        );
        if rule.name == LEFT_OUT_OF_THE_MEAN {
            print!("  (not in the mean)");
        } else {
            counted.push(ratios);
        }
        println!();
    }
    let [cel, hand, typed] = [0, 1, 2].map(|at| geometric_mean(counted.iter().map(|it| it[at])));
    println!(
        "geomean: {cel:.1}x faster than cel; {hand:.2}x the time of hand-written, {typed:.1}x of typed"
    );
}

/// Checks every side's results against cel-go's, and then times the same calls.
fn race_rule(
    suite: &Suite,
    rule: &Rule,
    expression: &Expression,
    projection: &Projection,
) -> [f64; 4] {
    let values: Vec<_> = suite.of_kind(&rule.kind).map(|(_, value)| value).collect();
    let build = |(line, _): &(String, _)| projection.object_from_slice(line.as_bytes()).unwrap();
    let objects: Vec<Object> = suite.of_kind(&rule.kind).map(build).collect();
    let contexts: Vec<_> = values.iter().map(|value| peer::context(value)).collect();
    let program = peer::ENV.compile(&rule.expr).unwrap();

    let execute = |context: &_| program.execute(context).unwrap();
    let theirs = checked(rule, &contexts, execute, |value| {
        peer::to_json(&value).unwrap()
    });
    let (hand, typed) = (hand::rule(&rule.name), typed::contender(suite, rule));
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
            typed,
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
            typed,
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
