//! Objects, dumps, and what rules make of them.

use serde_json::json;

use crate::{Bench, MIB, POD, laughs, nested, refused, rule, times};

fn json_pod(spec: &str) -> String {
    format!(r#"{{"apiVersion":"v1","kind":"Pod","metadata":{{"name":"a"}},"spec":{spec}}}"#)
}

#[test]
fn an_object_of_3_mib_is_scanned() {
    let container = |n| json!({"name": format!("c{n}"), "args": ["x".repeat(1024)]});
    let spec = json!({"containers": Vec::from_iter((0..3072).map(container))});
    let json = json_pod(&spec.to_string());
    let item = |n| format!("  - name: c{n}\n    args:\n    - {}\n", "x".repeat(1024));
    let yaml = format!("{POD}spec:\n  containers:\n{}", times(3072, item));

    let keys = "when: 'true'\nevidence:\n  kib: object.spec.containers.map(c, size(c.args[0])).sum() / 1024";
    for object in [json, yaml] {
        let bench = Bench::new()
            .with("p/r.yaml", rule(0, keys))
            .with("in", object);
        let report = bench.run("scan --pack p in -o json").exits(1).json();
        assert_eq!(report["findings"][0]["evidence"]["kib"], 3072);
    }
}

#[test]
fn an_object_past_a_limit_is_an_error() {
    let reads_all = rule(0, "when: object.spec == object.status");
    let input = |text: String| Bench::new().with("p/r.yaml", &reads_all).with("in", text);
    let long = "x".repeat(16 * MIB);
    refused(
        "scan --pack p in",
        4,
        [
            (
                input(json_pod(&format!("\"{long}\""))),
                "does not end within 16 MiB",
            ),
            (
                input(format!("{POD}spec: {long}")),
                "does not end within 16 MiB",
            ),
            (input(json_pod(&nested(200))), "nests more than 127 deep"),
            (
                input(json_pod(&format!("[{}0]", "0,".repeat(2_000_000)))),
                "2000000 values",
            ),
            (
                input(format!("{POD}spec: {}", nested(101))),
                "more than 100 deep",
            ),
            (
                input(format!("{POD}spec: {}", laughs(40))),
                "aliases expand to more than 16 MiB",
            ),
            (input(nested(100_000)), "nested more than 16 deep"),
        ],
    );
}

#[test]
fn an_endless_input_that_is_not_objects_is_refused() {
    refused("scan /dev/zero", 2, [(Bench::new(), "not text")]);
}

#[test]
fn a_rule_past_a_limit_is_an_error() {
    let spec = format!("spec: {{a: [{}]}}", times(1001, |n| format!("{n},")));
    let pack = |keys: &str| {
        let bench = Bench::new().with("p/r.yaml", rule(0, keys));
        bench.with("pod.yaml", format!("{POD}{spec}"))
    };
    let cubed =
        "when: object.spec.a.all(x, object.spec.a.all(y, object.spec.a.all(z, x + y + z >= 0)))";
    let doubled = times(40, |n| format!("  v{}: v{n} + v{n}\n", n + 1));
    let doubled = format!("let:\n  v0: object.metadata.name\n{doubled}when: size(v40) > 0");
    refused(
        "scan --pack p pod.yaml --fail-on never -o json",
        4,
        [
            (pack(cubed), "over its cost limit"),
            (pack(&doubled), "over its memory limit"),
            (
                pack("forEach: object.spec.a\nwhen: 'true'"),
                "at most 1000 findings",
            ),
        ],
    );

    let failing = pack("forEach: object.spec.a\nwhen: object.spec[string(item)] == 0");
    let report = failing
        .run("scan --pack p pod.yaml -o json")
        .exits(4)
        .json();
    assert_eq!(report["errors"].as_array().unwrap().len(), 64);
}
