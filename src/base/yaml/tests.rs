use std::cell::Cell;

use proptest::collection::vec;
use proptest::sample::select;
use proptest::strategy::Strategy;
use serde::Deserialize;
use serde_json::{Value, json};

use super::*;
use crate::Error;
use crate::base::duration::Duration;
use crate::base::encoding::decode;
use crate::base::generated::{check, damaged};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    when: Spanned<String>,
    severity: Option<Severity>,
    retries: Option<u32>,
    namespaces: Option<Vec<String>>,
    #[serde(default)]
    evidence: Ordered<Spanned<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Info,
    Warning,
}

fn rule(text: &str) -> Result<Rule, Error> {
    document("r.yaml", text.as_bytes())?.deserialize()
}

fn json(text: &str) -> Value {
    document("r.yaml", text.as_bytes()).unwrap().to_json()
}

fn underlined(error: &Error) -> (usize, &str) {
    let location = error.location().unwrap();
    (location.line(), location.underlined().unwrap())
}

#[test]
fn mistakes_are_underlined_and_explained() {
    #[rustfmt::skip]
    let cases = [
        ("when: a\nseverty: info", (2, "severty"), "did you mean `severity`?"),
        ("when: a\nseverity: warnin", (2, "warnin"), "did you mean `warning`?"),
        ("when: a\nseverity: high", (2, "high"), "one of `info`, `warning`"),
        ("when: a\nretries: -1", (2, "-1"), "a whole number from 0"),
        ("when: a\nnamespaces: shop", (2, "shop"), "expected a list"),
        ("# é\nseverity: info", (2, "severity"), "missing field `when`"),
        ("when: a\n\nwhen: b", (3, "when"), "the first is on line 1"),
        ("when:\nretries: 1", (1, "when"), "expected a string, found nothing"),
        ("when: [a]", (1, "[a"), "needs quotes"),
        ("when: !object.ready", (1, "!object.ready"), "put it in quotes"),
        ("when: ! object.ready", (1, "!"), "put it in quotes"),
        ("when: !!object.ready", (1, "!!object.ready"), "put it in quotes"),
        ("when:\u{a0}a\nretries: 1", (2, ":"), "no-break space"),
        ("when: a ? b : c", (1, ":"), "put it in quotes"),
        ("when: a\n\0retries: 1", (2, "\0"), "NUL"),
        ("when: &a [*a]", (1, "*a"), "its own anchor"),
        ("when: a\n---\nwhen: b", (3, "when"), "only one document"),
    ];
    for (text, place, explanation) in cases {
        let error = rule(text).unwrap_err();
        assert_eq!(underlined(&error), place, "{error}");
        assert!(error.to_string().contains(explanation), "{error}");
    }
}

#[test]
fn an_error_points_inside_a_string_however_it_is_written() {
    let cases = [
        ("when: é && oops > 1", 1),
        ("when: a &&\n  oops > 1 # note", 2),
        ("when: 'a == ''é'' && oops' # note", 1),
        (
            "when: \"\\\"\\u00e9\\n\\x20\\ud83d\\ude00 \\\n  && oops\"",
            2,
        ),
        ("when: >- # note\n  a &&\n\n    b &&\n  oops\nretries: 1", 5),
        (
            "when: |+\r\n\r\n  # a\r\n  oops\r\n\r\n# note\r\nretries: 1",
            4,
        ),
        ("when: &name !!str |2\n    a\n  oops", 3),
        ("evidence: {a: &x 'b + oops'}\nwhen: *x", 1),
    ];
    for (text, line) in cases {
        let when = rule(text).unwrap().when;
        let at = when.find("oops").unwrap();
        let error = when.error_within(at..at + 4, "unknown");
        assert_eq!(underlined(&error), (line, "oops"), "{text}");
    }
}

#[test]
fn an_error_at_the_end_of_a_string_points_after_it() {
    let when = rule("when: >\n  a &&\nretries: 1").unwrap().when;
    let error = when.error_within(when.len()..when.len(), "cut short");
    assert_eq!(error.to_string(), "r.yaml:2:7: cut short");
}

#[test]
fn any_scalar_serves_as_a_string_and_maps_keep_their_order() {
    let rule = rule("when: true\nevidence: {z: 1.10, 5: 0x10}\nseverity: ~\nretries: 3").unwrap();
    let evidence = rule.evidence.iter().map(|(k, v)| format!("{k}={v}"));
    assert_eq!(evidence.collect::<Vec<_>>(), ["z=1.10", "5=0x10"]);
    assert_eq!(underlined(&rule.evidence[1].0.error("")), (2, "5"));
    assert_eq!((rule.when.as_str(), rule.retries), ("true", Some(3)));
    assert!(rule.severity.is_none());
}

#[test]
fn a_list_with_its_items_commented_out_is_empty_and_not_absent() {
    let rule = rule("namespaces:\n# - shop\nwhen: a").unwrap();
    assert_eq!(rule.namespaces, Some(Vec::new()));
}

#[test]
fn scalars_have_their_kubernetes_types() {
    assert_eq!(
        json("[2026-01-01T00:00:00Z, 0644, 0x1f, -5, 1e3, 1.2.3, '5', !!str 5, True, no, ~, .inf]"),
        json!([
            "2026-01-01T00:00:00Z",
            420,
            31,
            -5,
            1e3,
            "1.2.3",
            "5",
            "5",
            true,
            "no",
            null,
            ".inf"
        ])
    );
}

#[test]
fn merge_keys_yield_to_written_keys_and_earlier_maps() {
    let merged = json("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}");
    assert_eq!(merged["c"], json!({"x": 3, "y": 1, "z": 2}));
}

#[test]
fn empty_documents_are_skipped() {
    let text = b"---\n# nothing\n---\na: 1\n...\n---\n---\nb: 2\n";
    assert_eq!(documents("r.yaml", text).unwrap().len(), 2);
}

#[test]
fn a_place_is_right_however_far_into_a_file_or_a_line() {
    let text = format!("- [{}]\r\n", "é😀, ".repeat(400)).repeat(3);
    let lines = document("r.yaml", text.as_bytes()).unwrap();
    for (line, list) in (1..).zip(lines.as_list().unwrap()) {
        for (index, item) in list.as_list().unwrap().iter().enumerate() {
            let at = item.location();
            assert_eq!(
                (at.line(), at.column(), at.underlined()),
                (line, 4 + 4 * index, Some("é😀"))
            );
        }
    }
}

#[test]
fn limits_hold_on_a_test_thread_s_stack() {
    let nested = |depth, inner| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    let deepest = document("r.yaml", nested(100, "1").as_bytes()).unwrap();
    assert_eq!(deepest.deserialize::<Value>().unwrap(), deepest.to_json());

    let laughs = (1..30).map(|n| format!("- &a{n} [*a{m}, *a{m}, *a{m}]\n", m = n - 1));
    let cases = [
        (nested(101, "1"), "nested more than 100"),
        (nested(100_000, "1"), "nested more than 100"),
        ("- ".repeat(100_000), "nested more than 100"),
        (
            format!("- &a {}\n- {}", nested(60, "1"), nested(60, "*a")),
            "nested more than 100",
        ),
        (
            format!("- &a0 x\n{}", laughs.collect::<String>()),
            "more than 16 MiB",
        ),
        (
            format!("- &a {}\n{}", "x".repeat(20_000), "- *a\n".repeat(1000)),
            "more than 16 MiB",
        ),
        (" ".repeat(17 << 20), "larger than 16 MiB"),
    ];
    for (text, expected) in cases {
        let error = documents("r.yaml", text.as_bytes()).unwrap_err();
        assert!(error.message().contains(expected), "{error}");
    }
}

#[test]
fn byte_order_marks_and_utf16_are_decoded() {
    let units = || "\u{feff}a: é😀".encode_utf16();
    let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
    for bytes in ["\u{feff}a: é😀".as_bytes(), &little, &big, &little[2..]] {
        assert_eq!(decode("f", bytes).unwrap(), "a: é😀");
    }
    let error = decode("f", b"a: 1\nb: \xe9").unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("f:2:4: the text is not valid UTF-8")
    );
}

#[test]
fn durations_are_read_and_printed() {
    for (text, printed) in [
        ("90m", "1h30m"),
        ("1.5s", "1s500ms"),
        ("2d", "48h"),
        ("0", "0s"),
    ] {
        assert_eq!(text.parse::<Duration>().unwrap().to_string(), printed);
    }
    for text in ["", "10", "m", "-1s", "1h 5m", "1.2.3s", "1w", "36501d"] {
        assert!(text.parse::<Duration>().is_err(), "{text}");
    }
}

/// What kubectl prints, with each of its ways to write a scalar.
const PRINTED: &str = r#"# a comment
kind: Pod
metadata:
  annotations:
    "8080": é
    last: |
      {"a":1}

        # indented
    note: |-
      one
  fields:
    .: {}
    "k:{\"a\":1}": {}
    'it''s': <none>
    k:{"name":"a"}: []

  labels:
spec:
  containers:
  - args:
    - --port=80
    - - 0644
      - -1.5
    - 'it''s: a
      b'
    image: a:1#2
    tty: yes
  - message: back-off, and a line
      that was folded
    name: "a\n\"b\" \
      \ c
      d"
"#;

#[test]
fn the_short_cut_agrees_with_the_parser_on_all_that_it_accepts() {
    let agrees = |yaml: &str| {
        let quick = block::to_json_text(yaml)?;
        let general =
            convert::through_tree(yaml.as_bytes()).unwrap_or_else(|e| panic!("{e}: {yaml}"));
        let [quick, general] =
            [quick, general].map(|json| serde_json::from_slice::<Value>(&json).unwrap());
        assert_eq!(quick, general, "{yaml}");
        Some(())
    };
    assert!(agrees(PRINTED).is_some());

    let noise: Vec<&str> = "~ ~  ~\n~\n ~\n  ~\n      ~- ~-~:~: ~ #~#~'~\"~\\~|~>~&a ~*a~!~? ~[~{~,~<<: ~---~...~%~\t~\r~\u{85}~\u{2028}~\u{feff}~kind: 1\n".split('~').collect();
    let noise = noise.into_iter().map(Vec::from).collect();
    let mutants = damaged(PRINTED.into(), 3, select(&[0, 0, 1, 2, 9, 60]), noise);
    let accepted = Cell::new(0);
    check(10_000, mutants, |yaml| {
        if agrees(&String::from_utf8_lossy(&yaml)).is_some() {
            accepted.update(|count| count + 1);
        }
    });
    assert!(accepted.get() > 1000);
}

/// Objects whose keys and values could each be taken for something other than text.
fn hostile_objects(mark: &'static str) -> impl Strategy<Value = Value> {
    let words = "n y Y on OFF yes No null Null ~ true 0777 0o7 0x1f 0b1 1_000 1e3 1E+3 .5 5. -0 +1 1:30 190:20:30.15 \
                 .inf -.INF .nan 2026-01-01 2026-01-01T00:00:00Z 2026-1-1 << = --- ... - ? : # &a *a !a | > % @ ` , [ ] { } ' \" \\ a é 😀";
    let marks = [
        "", " ", "  ", "\n", "\n\n", "\r", "\t", "\0", "\x1b", "\x7f", "\u{85}", "\u{a0}",
        "\u{2028}", mark, "\u{feff}", "\u{ffff}",
    ];
    let pieces: Vec<&str> = words.split(' ').chain(marks).chain(marks).collect();
    let mix = |length| vec(select(pieces.clone()), length).prop_map(|pieces| pieces.concat());
    (vec(mix(2..6), 0..600), mix(700..701)).prop_map(move |(mut texts, long)| {
        texts.push(long);
        texts.extend(pieces.iter().map(|&piece| piece.to_owned()));
        let keyed: Value = texts.iter().map(|it| (it.clone(), it.clone())).collect();
        let others =
            json!([1, -1.5, 1e300, 2.0e-9, true, null, {}, [], [[1, [2]], {"a": [{"b": {}}]}]]);
        json!({"apiVersion": "a.io/v1", "kind": "A", "metadata": {"name": "a"}, "spec": [texts, keyed, others]})
    })
}

#[test]
fn written_text_stays_text() {
    check(10, hostile_objects("x"), |value| {
        let yaml = to_string(&value).unwrap();
        assert!(yaml.starts_with("apiVersion"));
        assert!(!yaml.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')));
        assert!(json(&yaml) == value);
        let converted = to_json_text(yaml.as_bytes()).unwrap();
        assert!(serde_json::from_slice::<Value>(&converted).unwrap() == value);
    });
}

#[test]
fn text_that_would_be_reordered_is_written_as_escaped_json() {
    check(10, hostile_objects("\u{202e}"), |value| {
        let written = to_string(&value).unwrap();
        assert!(!written.contains(['\u{202e}', '\u{ffff}', '\u{85}']));
        assert!(serde_json::from_str::<Value>(&written).unwrap() == value);
    });

    let value = json!({"a\u{202e}": ["on", "\u{2066}\u{ffff}"]});
    assert_eq!(json(&to_string(&value).unwrap()), value);
}

#[test]
#[ignore = "needs kubectl"]
fn written_text_stays_text_for_kubectl() {
    check(10, hostile_objects("x"), |value| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, to_string(&value).unwrap()).unwrap();
        let output = std::process::Command::new("kubectl")
            .args([
                "patch",
                "--local",
                "--type=merge",
                "--patch={}",
                "--output=json",
                "-f",
            ])
            .arg(file.path())
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        assert!(serde_json::from_slice::<Value>(&output.stdout).unwrap() == value);
    });
}
