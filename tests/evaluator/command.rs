//! `celpack eval`.

use serde_json::json;

use crate::support::{Outcome, Run, celpack};

fn eval(args: &[&str]) -> Outcome {
    celpack().arg("eval").args(args).run()
}

fn eval_on(object: &str, expression: &str) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, object).unwrap();
    eval(&["--object", file.path().to_str().unwrap(), expression])
}

#[test]
fn results_are_printed_as_json() {
    for (expression, expected) in [
        ("-1 + 3", json!(2)),
        ("false", json!(false)),
        (
            "[2.0, 1u, null, b'hi', 1.0 / 0.0, int]",
            json!([2.0, 1, null, "aGk=", "+Inf", "int"]),
        ),
        (
            "{1: optional.of('a'), true: optional.none()}",
            json!({"1": "a", "true": null}),
        ),
        ("now - duration('90m')", json!("2025-12-31T22:30:00Z")),
    ] {
        let outcome = eval(&["--now", "2026-01-01T00:00:00Z", expression]).exits(0);
        assert_eq!(outcome.json(), expected, "{expression}");
    }
}

#[test]
fn the_object_may_be_yaml_or_json_and_is_masked() {
    for object in [
        "apiVersion: v1\nkind: Secret\ntype: null\nstringData:\n  user: hunter2\n",
        r#"{"apiVersion": "v1", "kind": "Secret", "type": null, "stringData": {"user": "hunter2"}}"#,
    ] {
        let outcome = eval_on(object, "[has(object.type), object.stringData]").exits(0);
        assert_eq!(outcome.json(), json!([false, {"user": "[REDACTED]"}]));
    }
}

#[test]
fn a_failure_exits_1_and_underlines_its_cause() {
    for (expression, message, underline) in [
        ("1 + objekt.a", "did you mean `object`?", "    ^^^^^^"),
        (
            "'a'.startWith('b')",
            "did you mean `startsWith`?",
            "    ^^^^^^^^^",
        ),
        ("1 +* 2", "expected an expression, found `*`", "   ^"),
        (
            "1 + object.spec.size",
            "no such key: spec",
            "    ^^^^^^^^^^^",
        ),
        (
            "[object.kind + 1]",
            "no such overload: `+` on (string, int)",
            " ^^^^^^^^^^^^^^^",
        ),
        (
            "object.kind.matches('(')",
            "regex",
            "                    ^^^",
        ),
    ] {
        let outcome = eval_on("apiVersion: v1\nkind: Pod\n", expression).exits(1);
        assert_eq!(outcome.stdout, "");
        assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
        let underline = format!("      | {underline}");
        assert!(
            outcome.stderr.lines().any(|line| line == underline),
            "{}",
            outcome.stderr
        );
    }
    assert!(
        eval(&["object.kind"])
            .exits(1)
            .stderr
            .contains("none was given")
    );
}

#[test]
fn a_bad_file_exits_2_and_is_not_quoted() {
    for (object, message) in [
        ("kind: Pod\n", "no `apiVersion`"),
        ("apiVersion: v1\nkind: Secret\ndata: {a: hunter2]\n", ":3:"),
        (
            "apiVersion: v1\nkind: A\n---\napiVersion: v1\nkind: B\n",
            "only one document",
        ),
    ] {
        let stderr = eval_on(object, "1").exits(2).stderr;
        assert!(
            stderr.contains(message) && !stderr.contains("hunter2"),
            "{stderr}"
        );
    }
    eval(&["--object", "no-such-file", "1"]).exits(2);
}
