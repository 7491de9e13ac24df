use std::cell::Cell;

use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use super::*;
use crate::base::generated::{check, damaged};

fn keeping(paths: &[&str]) -> Fields {
    let mut fields = Fields::default();
    for path in paths {
        fields.add(&path.split('.').collect::<Vec<_>>());
    }
    fields
}

fn pods(paths: &[&str]) -> Projection {
    Projection::new([("", "Pod", &keeping(paths))], &Fields::default())
}

/// A Pod with one more field, `x`.
fn pod_with(x: &[u8]) -> Vec<u8> {
    [br#"{"apiVersion":"v1","kind":"Pod","x":"#, x, b"}"].concat()
}

#[test]
fn json_is_accepted_and_read_as_serde_json_does_whether_kept_or_skipped() {
    let sample = r#"{"b": [0, -0, 1.5e+3, -12, 9223372036854775807, true, false, {}, []],
        "a\u0062": "tab\t \"é\" \ud83d\ude00 and more than eight bytes", "name": {"b": 1, "b": [[2]]}}"#;
    let noise = b"\"\\{}[],:-+.0189eEudn \n\x00\x1f\x7f\x80\xc3\xff";
    let noise = noise.chunks(1).chain([&[][..]; 8]).map(Vec::from).collect();
    let accepted = Cell::new(0);
    check(20_000, damaged(sample.into(), 1, 0..3_usize, noise), |x| {
        let json = pod_with(&x);
        let shown = String::from_utf8_lossy(&json);

        let expected = serde_json::from_slice::<Value>(&json);
        let kept = Object::from_slice(&json);
        let skipped = pods(&[]).object_from_slice(&json);
        assert_eq!(kept.as_ref().err(), skipped.as_ref().err(), "{shown}");
        assert_eq!(kept.is_ok(), expected.is_ok(), "{shown}");
        if let (Ok(kept), Ok(expected)) = (kept, expected) {
            let (kept, expected) = (
                kept.to_json(),
                Object::from_value(&expected).unwrap().to_json(),
            );
            assert!(is_close(&kept, &expected), "{shown}\n{kept}\n{expected}");
            accepted.update(|count| count + 1);
        }
    });
    let accepted = accepted.get();
    assert!((4000..16_000).contains(&accepted), "{accepted}");
}

/// serde_json may get the last bits of a double wrong.
fn is_close(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() && b.is_f64() => {
            a.as_f64()
                .unwrap()
                .to_bits()
                .abs_diff(b.as_f64().unwrap().to_bits())
                <= 4
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_close(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| is_close(a, b))
        }
        _ => a == b,
    }
}

#[test]
fn an_error_says_why_and_where() {
    for (json, message) in [
        (
            &br#"{"kind":"Pod","x":[1,]}"#[..],
            "expected a JSON value at byte 21",
        ),
        (
            br#"{"kind":"Pod","x":"a"#,
            "the JSON ends too soon at byte 20",
        ),
        (b"{\"x\":\"a\xff\"}", "invalid UTF-8 at byte 7"),
        (
            br#"{"apiVersion":"v1","kind":"Pod"} x"#,
            "unexpected text after the object at byte 33",
        ),
        (
            br#"{"apiVersion":"v1","kind":7}"#,
            "the object has no `kind`",
        ),
        (
            br#"{"apiVersion":"","kind":"Pod"}"#,
            "the object has no `apiVersion`",
        ),
        (b"[]", "expected a Kubernetes object, which is a map"),
    ] {
        assert_eq!(
            pods(&[]).object_from_slice(json).unwrap_err().message(),
            message
        );
    }
}

#[test]
fn depth_and_size_are_bounded() {
    let nested = |depth| pod_with(&[b"[".repeat(depth), b"]".repeat(depth)].concat());
    for projection in [Projection::all(), pods(&[]), pods(&["x.*.y"])] {
        assert!(projection.object_from_slice(&nested(MAX_DEPTH - 1)).is_ok());
        for depth in [MAX_DEPTH, 100_000] {
            let error = projection.object_from_slice(&nested(depth)).unwrap_err();
            assert!(
                error
                    .message()
                    .starts_with("the object nests more than 127"),
                "{error}"
            );
        }
    }
    let deep = (0..MAX_DEPTH).fold(json!(0), |inner, _| json!([inner]));
    assert!(Object::from_value(&json!({"apiVersion": "v1", "kind": "Pod", "x": deep})).is_err());

    let long = format!("\"{}\"", "a".repeat(MAX_BYTES));
    let many = format!("[{}0]", "0,".repeat(MAX_VALUES));
    for x in [long, many] {
        let error = Object::from_slice(&pod_with(x.as_bytes())).unwrap_err();
        assert!(
            error.message().starts_with("the object is larger"),
            "{error}"
        );
    }
}

#[test]
fn the_last_kind_decides_what_is_kept_wherever_it_comes() {
    for json in [
        r#"{"a":1,"b":2,"kind":"Pod","apiVersion":"v1"}"#,
        r#"{"apiVersion":"v1","kind":"Node","a":1,"b":2,"kind":"P\u006fd"}"#,
        r#"{"a":0,"a":1,"c":3,"c":null,"apiVersion":"v1","kind":"Pod"}"#,
    ] {
        let object = pods(&["a", "c"])
            .object_from_slice(json.as_bytes())
            .unwrap();
        assert_eq!(
            object.to_json(),
            json!({"apiVersion": "v1", "kind": "Pod", "a": 1})
        );
    }
}

#[test]
fn generic_fields_are_kept_of_custom_resources_only() {
    let projection = Projection::new([("keda.sh", "Thing", &keeping(&["b"]))], &keeping(&["a"]));
    for (api_version, kept) in [
        ("keda.sh/v1", [true, true]),
        ("gateway.networking.k8s.io/v1", [true, false]),
        ("networking.k8s.io/v1", [false, false]),
    ] {
        let json = json!({"apiVersion": api_version, "kind": "Thing", "a": 1, "b": 2});
        let object = projection.object_from_serialize(&json).unwrap().to_json();
        assert_eq!(
            ["a", "b"].map(|key| object.get(key).is_some()),
            kept,
            "{api_version}"
        );
    }
}

#[test]
fn every_key_of_a_large_map_is_found() {
    let keys = (0..500).map(|n| format!("{}-{n}", ["a", "o", "z"][n % 3]));
    let keys: Vec<_> = keys
        .chain(["name".into(), "kind".into(), String::new()])
        .collect();
    let entries: Vec<_> = keys.iter().map(|key| format!("{key:?}:{key:?}")).collect();
    let object =
        Object::from_slice(&pod_with(format!("{{{}}}", entries.join(",")).as_bytes())).unwrap();
    let map = object.root().at(&["x"]).unwrap();
    for key in &keys {
        assert_eq!(
            map.field(&Key::new(key)).and_then(Item::as_str),
            Some(&**key)
        );
    }
    assert!(map.field(&Key::new("namespace")).is_none());
    assert!(map.entries().map(|(key, _)| key).is_sorted());
}

#[test]
fn secrets_are_masked_under_any_projection_and_leave_no_trace() {
    let json = r#"{"spec": {"deep": [{"extraEnv": [
            {"value": "hunter2", "name": "DB_PASSWORD"}, {"name": "MODE", "value": "fast"},
            {"name": "URL", "value": "pg://app:hunter2@db"}]}],
          "env": {"API_TOKEN": "hunter2", "MODE": "fast", "URL": "pg://app:hunter2@db"},
          "args": ["--password=hunter2", 1, "--token", "hunter2"], "command": "mysql -phunter2",
          "map": {"kind": "ConfigMap", "binaryData": {"tls.key": "hunter2"},
            "data": {"password": "hunter2", "auth": "false", "a.ini": "user=a\npass=hunter2\n"}},
          "manifest": {"data": {"a": "hunter2"}, "stringData": "hunter2", "kind": "Secret"}},
        "metadata": {"annotations": {
            "kubectl.kubernetes.io/last-applied-configuration": "hunter2", "a": "fast"}},
        "data": {"a": "fast"}, "kind": "Pod", "apiVersion": "v1"}"#;
    let value: Value = serde_json::from_str(json).unwrap();
    let masked: Value = serde_json::from_str(&json.replace("hunter2", "[REDACTED]")).unwrap();
    assert_eq!(Object::from_value(&value).unwrap().to_json(), masked);

    for path in [
        "spec.deep.*.extraEnv.*.value",
        "spec.deep.*.extraEnv.*.*",
        "spec.env.API_TOKEN",
        "spec.env.URL",
        "spec.args.*",
        "spec.command",
        "spec.map.data.password",
        "spec.map.data.*",
        "spec.map.binaryData",
        "spec.manifest.data.a",
        "spec.manifest.stringData",
        "metadata.annotations",
    ] {
        let projection = pods(&[path]);
        for object in [
            projection.object_from_slice(json.as_bytes()),
            projection.object_from_value(&value),
        ] {
            let text = object.unwrap().0.tape.text.clone();
            assert!(
                text.contains("[REDACTED]") && !text.contains("hunter2"),
                "{path}: {text}"
            );
        }
    }
}

#[test]
fn merged_fields_cover_their_parts_and_no_more() {
    let merged = keeping(&["a.b", "c.*.d", "c.e.f", "a.b.g"]);
    assert_eq!(merged.paths(), ["a.b", "c.*.d", "c.*.f"]);
    for (path, is_covered) in [
        ("a.b.x", true),
        ("c.x.d", true),
        ("a", false),
        ("a.*.x", false),
        ("c.e", false),
    ] {
        assert_eq!(merged.covers(&keeping(&[path])), is_covered, "{path}");
    }
}

#[test]
fn a_narrowed_object_is_what_the_narrower_projection_builds() {
    #[rustfmt::skip]
    const PATHS: [&str; 10] = [
        "metadata.labels", "metadata.labels.app", "metadata.annotations.*", "spec.containers.name",
        "spec.containers.*.env.*.value", "spec.containers.*.name", "spec.*.name", "status.phase",
        "status.conditions.*.type", "status.containerStatuses.*.state",
    ];
    let corpus = include_str!("../../../testdata/bench/objects.jsonl");
    let objects = select(Vec::from_iter(corpus.lines().map(str::as_bytes)));
    let paths = subsequence(&PATHS[..], 0..=PATHS.len());
    check(300, (objects, paths), |(json, paths)| {
        let [wide, narrow] =
            [&PATHS[..], &paths].map(|it| pods(it).object_from_slice(json).unwrap());
        let narrowed = wide.narrowed(narrow.fields());
        assert_eq!(narrowed.to_json(), narrow.to_json(), "{paths:?}");
        assert_eq!(narrowed.heap_bytes(), narrow.heap_bytes());
        assert_eq!(narrowed.name(), narrow.name());
    });
}

#[test]
fn a_typed_value_gives_what_its_json_gives() {
    #[derive(serde::Serialize)]
    enum Shape {
        Unit,
        Newtype(u8),
        Tuple(i128, char),
        Struct { ratio: f32 },
    }
    #[derive(serde::Serialize)]
    struct Thing {
        shapes: Vec<Shape>,
        numbered: std::collections::BTreeMap<i32, Option<u64>>,
        raw: Box<serde_json::value::RawValue>,
        #[serde(flatten)]
        rest: Value,
    }
    let thing = Thing {
        shapes: vec![
            Shape::Unit,
            Shape::Newtype(1),
            Shape::Tuple(-2, 'é'),
            Shape::Struct { ratio: 0.1 },
        ],
        numbered: [(-1, Some(u64::MAX)), (2, None), (10, Some(3))].into(),
        raw: serde_json::from_str(r#"{"a": [1.0, null], "b": 2}"#).unwrap(),
        rest: json!({"apiVersion": "v1", "kind": "Pod", "args": ["--password=hunter2"]}),
    };
    let json = serde_json::to_vec(&thing).unwrap();
    for projection in [Projection::all(), pods(&["shapes.*.Struct", "raw.a"])] {
        let [typed, parsed] = [
            projection.object_from_serialize(&thing),
            projection.object_from_slice(&json),
        ];
        assert_eq!(typed.unwrap().to_json(), parsed.unwrap().to_json());
    }
}

#[test]
fn a_typed_value_that_json_cannot_hold_is_refused() {
    let keyed_by_lists = std::collections::BTreeMap::from([([1], 2)]);
    let error = Object::from_serialize(&keyed_by_lists).unwrap_err();
    assert!(
        error.to_string().contains("key must be a string"),
        "{error}"
    );
}

/// Pods that keep `metadata`, `spec` and `status.phase`.
fn most_of_pods() -> Projection {
    pods(&["metadata", "spec", "status.phase"])
}

const REPLICA: &str = r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web-1", "namespace": "",
    "annotations": {"last-applied": "hunter2", "ip": "10.0.0.1"}, "uid": "a", "uid": "b"},
    "spec": {"args": ["--user", "ann"], "vars": [{"name": "DB_HOST", "value": "db"}], "port": 80,
      "copy": {"kind": "Secrets", "data": {"a": "b"}}, "note": "tab\t é"},
    "status": {"count": 12, "times": [{"at": "noon"}, {"k:{\"name\":\"v\\\"}": ["aé\u0041", 10]}], "phase": "Running"}}"#;

#[test]
fn a_template_never_changes_what_is_built_or_refused() {
    let noise = r#"" \ { } [ ] , : 1 x é \u0041 null _PASSWORD -token"#.split(' ');
    let noise = noise.chain(["", "", " ", "\n"]).map(Vec::from).collect();
    let (projection, narrow) = (most_of_pods(), pods(&["metadata.annotations", "spec.note"]));
    let (narrow, imitated) = (narrow.fields("", "Pod"), Cell::new(0));
    let cases = damaged(REPLICA.into(), 2, 0..3_usize, noise);
    check(10_000, cases, |json| {
        let mut templates = Templates::new(&projection);
        let first = templates.object(REPLICA.as_bytes()).unwrap();
        let (built, expected) = (templates.object(&json), projection.object_from_slice(&json));
        let json_of = |it: &Result<Object, Error>| it.clone().map(|it| it.to_json());
        let shown = String::from_utf8_lossy(&json);
        assert_eq!(json_of(&built), json_of(&expected), "{shown}");

        if let (Ok(built), Ok(expected)) = (built, expected)
            && built.shares_template_with(&first)
        {
            imitated.update(|count| count + 1);
            assert_eq!(format!("{built:?}"), format!("{expected:?}"));
            assert_eq!(built.narrowed(narrow), expected.narrowed(narrow));
            let narrowing = Narrowing::new(first.clone(), first.narrowed(narrow));
            assert_eq!(narrowing.apply(built.clone()), expected);
            assert_eq!(narrowing.apply(built), expected.narrowed(narrow));
        }
    });
    assert!(imitated.get() > 100, "{imitated:?}");
}

#[test]
fn a_replica_holds_only_the_strings_that_differ_and_no_secret() {
    let projection = most_of_pods();
    let mut templates = Templates::new(&projection);
    let mut build = |edits: &[(&str, &str)]| {
        let edit = |json: String, (from, to): &(&str, &str)| json.replace(from, to);
        let json = edits.iter().fold(REPLICA.to_owned(), edit);
        templates.object(json.as_bytes()).unwrap()
    };
    let first = build(&[]);
    let second = build(&[
        ("web-1", "web-22"),
        ("hunter2", "hunter3"),
        ("12", "123"),
        (r#"{"at": "noon"}"#, "[], null"),
        ("Running", "Failed"),
    ]);
    assert!(second.shares_template_with(&first));
    let held = second.0.tape.edits.as_ref().unwrap();
    let held = String::from_iter((0..=u8::MAX).filter_map(|slot| held.get(slot)));
    assert_eq!(held, "web-22Failed");

    let read = |path| Slots::read_by(|| assert!(second.root().at(path).is_some()));
    let edits = second.edits().unwrap();
    assert!(read(&["metadata", "uid"]).is_disjoint(edits));
    assert!(!read(&["status", "phase"]).is_disjoint(edits));

    for (edit, masked) in [
        (("--user", "--token"), "/spec/args/1"),
        (("DB_HOST", "DB_PASS"), "/spec/vars/0/value"),
        (("Secrets", "Secret"), "/spec/copy/data/a"),
    ] {
        let json = build(&[edit]).to_json();
        assert_eq!(json.pointer(masked).unwrap(), "[REDACTED]");
    }
}

#[test]
fn any_one_change_to_a_value_that_is_only_checked_is_judged_as_without_a_template() {
    let projection = most_of_pods();
    let start = REPLICA.find("\"times\"").unwrap();
    for at in start..REPLICA.len() {
        for (byte, replaced) in b"a0\"\\,]}\x01\xc3"
            .iter()
            .flat_map(|it| [(*it, 0), (*it, 1)])
        {
            let mut json = Vec::from(REPLICA);
            json.splice(at..at + replaced, [byte]);
            let mut templates = Templates::new(&projection);
            templates.object(REPLICA.as_bytes()).unwrap();
            let shown = String::from_utf8_lossy(&json);
            assert_eq!(
                templates.object(&json),
                projection.object_from_slice(&json),
                "{shown}"
            );
        }
    }
}

#[test]
fn strings_beyond_the_last_slot_may_differ_too() {
    let projection = Projection::all();
    let mut templates = Templates::new(&projection);
    for changed in [300, 0, 254, 255, 299] {
        let strings = Vec::from_iter((0..300).map(|at| if at == changed { "b" } else { "a" }));
        let json = pod_with(&serde_json::to_vec(&strings).unwrap());
        assert_eq!(
            templates.object(&json).unwrap().to_json()["x"],
            json!(strings)
        );
    }
}

#[test]
fn strings_that_are_too_long_for_edits_make_a_new_template() {
    let projection = Projection::all();
    for (length, is_shared) in [(16_379, true), (16_380, false)] {
        let mut templates = Templates::new(&projection);
        let [first, second] = ["a", "b"].map(|letter| {
            let text = letter.repeat(length);
            let object = templates.object(&pod_with(json!(text).to_string().as_bytes()));
            assert_eq!(object.as_ref().unwrap().to_json()["x"], text);
            object.unwrap()
        });
        assert_eq!(second.shares_template_with(&first), is_shared);
    }
}
