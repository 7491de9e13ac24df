//! What all commands have in common, as `docs/cli.md` says.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;

use crate::support::{Run, celpack, repo};
use crate::{detection, pack};

#[test]
fn a_flag_that_would_be_ignored_is_refused() {
    for (line, words) in [
        ("scan --context a", "--cluster"),
        ("scan --kubeconfig a", "--cluster"),
        ("scan --request-timeout 1s", "--cluster"),
        ("scan --chunk-size 1", "--cluster"),
        ("scan -A", "--cluster"),
        ("scan --watch", "--cluster"),
        ("scan - -A", "cannot be used"),
        ("scan - --context a", "cannot be used"),
        ("scan - --watch", "cannot be used"),
        ("scan --complete --context a", "cannot be used"),
        (
            "scan --cluster --watch --fail-on info --kubeconfig none",
            "--fail-on",
        ),
        ("lint --context a", "--cluster"),
    ] {
        let stderr = celpack().args(line.split(' ')).run().exits(2).stderr;
        assert!(stderr.contains(words), "{line}: {stderr}");
    }
}

#[test]
fn an_object_may_come_on_standard_input() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, url: 'https://u:hunter2@h'}\n";
    let eval = |input: &str| {
        celpack()
            .args(["eval", "--object", "-", "object.url"])
            .feed(input)
    };
    // As the manual warns, the value is not redacted.
    assert_eq!(eval(pod).exits(0).json(), "https://u:hunter2@h");
    assert!(
        eval(&[pod, pod].join("---\n"))
            .exits(2)
            .stderr
            .contains("2 objects")
    );
}

#[test]
fn a_malformed_log_filter_is_refused() {
    let outcome = celpack()
        .args(["eval", "1"])
        .env("CELPACK_LOG", "a=b=c")
        .run();
    assert!(outcome.exits(2).stderr.contains("CELPACK_LOG"));
}

#[test]
fn the_manual_lists_each_commands_flags() {
    let page = fs::read_to_string(repo("docs/cli.md")).unwrap();
    let flags = |pattern: &str, text: &str| {
        let pattern = Regex::new(pattern).unwrap();
        BTreeSet::from_iter(pattern.captures_iter(text).map(|it| it[1].to_owned()))
    };
    let help = |words: &str| celpack().args(words.split(' ')).run().exits(0).stdout;
    let commands = flags(r"(?m)^  ([a-z]+) ", &help("-h"));
    assert!(commands.len() > 10);
    let documented = flags(r"(--[a-z-]+)", &page);
    for command in commands.iter().filter(|it| *it != "help") {
        assert!(page.contains(&format!("`{command}")), "{command}");
        let command = command.replace("plugin", "plugin check");
        for flag in flags(
            r"(?m)^ +(?:-\w, )?(--[a-z-]+)",
            &help(&format!("{command} -h")),
        ) {
            assert!(documented.contains(&flag), "{command} {flag}");
        }
    }
}

#[test]
fn tests_and_lint_give_errors_in_one_shape() {
    let dir = pack(&[&detection("a", "v1 Pod", "when: has(object.statuss)")]);
    let json = |command| {
        let outcome = celpack()
            .args([command, "-o", "json"])
            .arg(dir.path())
            .run();
        outcome.exits(1).json()
    };
    let (tested, linted) = (json("test"), json("lint"));
    let case = &tested["packs"][0]["cases"][0];
    assert_eq!(case["name"], "rule a");
    let [failure, error] = [&case["failures"][0], &linted["errors"][0]];
    assert_eq!(failure["message"], "no test expects this rule to fire");
    assert!(
        failure
            .as_object()
            .unwrap()
            .keys()
            .eq(error.as_object().unwrap().keys())
    );
}

#[test]
fn compiled_in_packs_are_reviewed() {
    let review = celpack::author::review(&celpack::include_packs!(
        "$CARGO_MANIFEST_DIR/tests/authoring/packs"
    ));
    let errors = Vec::from_iter(review.errors().iter().map(celpack::Error::message));
    assert_eq!(
        errors,
        [
            "test `redaction r`: nothing is hidden in this example",
            "unknown field `statuss` in `object`"
        ]
    );
    assert_eq!(
        review.warnings()[0].message(),
        "the pack `failing` has no tests"
    );

    let none = celpack::include_packs!("$CARGO_MANIFEST_DIR/tests/authoring/packs/failing");
    assert!(!celpack::author::review(&none).passed());
}
