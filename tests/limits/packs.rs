//! A pack's files, documents, expressions and CRDs.

use crate::{Bench, MIB, laughs, nested, refused, rule, times};

fn pack(documents: impl AsRef<[u8]>) -> Bench {
    Bench::new().with("p/r.yaml", documents)
}

fn files(count: usize, path: fn(usize) -> String, bytes: &str) -> Bench {
    (0..count).fold(Bench::new(), |bench, n| bench.with(&path(n), bytes))
}

#[test]
fn a_pack_of_1000_rules_is_linted_and_run() {
    let keys = |n| format!("when: size(object.metadata.name) == {n}");
    let bench = pack(times(1000, |n| rule(n, &keys(n))));
    bench.run("lint p").exits(0);
    let report = bench.run("scan --pack p pod.yaml -o json").exits(1).json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 1);
    assert_eq!(report["findings"][0]["rule"], "p/r1");
}

#[test]
fn files_past_a_limit_are_refused() {
    let largest = " ".repeat(4 * MIB);
    refused(
        "verify --pack p",
        2,
        [
            (Bench::new().with_huge("p/a"), "limit of 4 MiB"),
            (files(8, |n| format!("p/{n}"), &largest), "limit of 32 MiB"),
            (files(1024, |n| format!("p/{n}"), ""), "limit of 1024 files"),
            (
                files(600, |n| format!("p/{n}/a/b"), ""),
                "limit of 1024 directories",
            ),
            (
                Bench::new().with("p/1/2/3/4/5/6/7/8/9", ""),
                "more than 8 levels",
            ),
            (
                Bench::new().with(&format!("p/{0}/{0}", "a".repeat(128)), ""),
                "longer than 255 bytes",
            ),
        ],
    );
}

#[test]
fn yaml_past_a_limit_is_refused() {
    let modest = format!("{{kind: Test, name: t, objects: {}}}", laughs(10));
    refused(
        "verify --pack p",
        2,
        [
            (pack(nested(100_000)), "more than 100 deep"),
            (pack(laughs(40)), "aliases expand to more than 16 MiB"),
            (
                files(1000, |n| format!("p/{n}.yaml"), &modest),
                "aliases expand to more than 16 MiB",
            ),
            (
                pack(format!("[{}]", "1,".repeat(1_000_000))),
                "more than 1000000 values",
            ),
        ],
    );
}

#[test]
fn documents_past_a_limit_are_refused() {
    let when = |keys: String| pack(rule(0, &format!("when: 'true'\n{keys}")));
    let entries = times(65, |n| format!("  v{n}: '1'\n"));
    let test = |n| format!("--- {{kind: Test, name: t{n}}}\n");
    let redaction =
        |n, pattern: &str| format!("--- {{kind: Redaction, name: r{n}, pattern: '{pattern}'}}\n");
    let action = |params: &str, steps: usize| {
        let step = |n| format!("{{setBoolean: {{path: spec.a{n}, value: true}}}},");
        pack(format!(
            "{{kind: Action, name: a, resource: {{apiVersion: a.io/v1, kind: A}}, \
             params: {{type: object, description: '{params}'}}, patch: [{}]}}",
            times(steps, step)
        ))
    };
    refused(
        "verify --pack p",
        2,
        [
            (pack(times(20_001, test)), "at most 20000 documents"),
            (pack(test(0).replace("t0", &"t".repeat(64))), "up to 63"),
            (when(format!("let:\n{entries}")), "at most 64"),
            (when(format!("evidence:\n{entries}")), "at most 64"),
            (
                when(format!("advice: {}", "a".repeat(4097))),
                "1 to 4096 bytes",
            ),
            (when("for: 36501d".into()), "at most 36500d"),
            (
                pack(times(65, |n| redaction(n, "abc"))),
                "at most 64 redactions",
            ),
            (pack(redaction(0, &"a".repeat(1025))), "at most 1024 bytes"),
            (
                pack(redaction(0, "((a{100}){100}){100}")),
                "more than 128 KiB",
            ),
            (action("", 13), "1 to 12 steps"),
            (action(&"a".repeat(16 << 10), 1), "at most 16384 bytes"),
        ],
    );
}

#[test]
fn an_expression_past_a_limit_is_refused() {
    let when = |cel: String| pack(rule(0, &format!("when: >-\n  {cel}")));
    let matches = |regex: &str| when(format!("object.kind.matches(r'{regex}')"));
    refused(
        "verify --pack p",
        2,
        [
            (
                when(format!("'{}' == ''", "a".repeat(100_000))),
                "the limit is 100000",
            ),
            (
                when("(".repeat(40_000) + "true" + &")".repeat(40_000)),
                "nests more than 100",
            ),
            (when("1 + ".repeat(20_000) + "1 > 0"), "nests more than 100"),
            (matches(&"a".repeat(17 << 10)), "it is too large"),
            (matches("(a{1000}){1000}"), "invalid repeat count"),
            (matches(r"\pL{1000}"), "it is too large"),
        ],
    );
}

#[test]
fn crds_past_a_limit_are_refused() {
    refused(
        "lint p --crds crds",
        2,
        [
            (Bench::new().with_huge("crds/a.yaml"), "exceeds the limit"),
            (
                Bench::new().with("crds/a.yaml", " ".repeat(17 * MIB)),
                "16 MiB",
            ),
            (
                Bench::new().with("crds/a.yaml", laughs(40)),
                "aliases expand to more than 64 KiB",
            ),
            (files(10_001, |n| format!("crds/{n}"), ""), "10000 entries"),
        ],
    );
}
