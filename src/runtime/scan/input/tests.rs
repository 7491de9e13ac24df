use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use super::split::{MAX_DOCUMENT_BYTES, SMALL_BYTES};
use super::*;
use crate::base::generated::{check, damaged};

/// For each document, in order: what was made of it, or why it is unreadable.
#[derive(Debug)]
struct Contents<T> {
    results: Vec<Result<T, Error>>,
    listed: Vec<(String, String)>,
}

impl<T: Send, F: Fn(Object) -> T + Sync> Collector for (&F, Contents<T>) {
    fn opened(&mut self, _: Opened) {}

    fn object(&mut self, object: Object, _: &[u8]) {
        self.1.results.push(Ok(self.0(object)));
    }

    fn listed(&mut self, api_version: &str, kind: &str) {
        self.1.listed.push((api_version.into(), kind.into()));
    }

    fn unreadable(&mut self, error: Error, _: bool) {
        self.1.results.push(Err(error));
    }
}

fn read<T: Send>(
    inputs: Vec<Input>,
    projection: &Projection,
    visit: impl Fn(Object) -> T + Sync,
) -> Result<Contents<T>, Error> {
    let empty = || Contents {
        results: Vec::new(),
        listed: Vec::new(),
    };
    let mut all = empty();
    for (_, part) in super::read(inputs, projection, drop, || (&visit, empty()))? {
        all.results.extend(part.results);
        all.listed.extend(part.listed);
    }
    all.listed.sort();
    all.listed.dedup();
    Ok(all)
}

fn contents(text: impl Into<Vec<u8>>) -> Result<Contents<String>, Error> {
    let describe = |object: Object| format!("{}/{}", object.kind(), object.name());
    read(vec![Input::bytes("f", text)], &Projection::all(), describe)
}

/// `Kind/name` for each object, and `!line` for each error.
fn summary(text: impl Into<Vec<u8>>) -> String {
    let line = |error: Error| format!("!{}", error.location().unwrap().line());
    let results = contents(text).unwrap().results.into_iter();
    Vec::from_iter(results.map(|result| result.unwrap_or_else(line))).join(" ")
}

fn first_error(text: impl Into<Vec<u8>>) -> String {
    let mut results = contents(text).unwrap().results.into_iter();
    results.find_map(Result::err).unwrap().to_string()
}

fn pod(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"a": ["}\"\\"]}})
}

fn untyped(name: &str) -> Value {
    json!({"metadata": {"name": name}})
}

/// Its keys are sorted, so `items` comes before `kind`.
fn list(kind: &str, items: impl IntoIterator<Item = Value>) -> Value {
    json!({"apiVersion": "v1", "items": Vec::from_iter(items), "kind": kind, "metadata": {}})
}

fn yaml(value: &Value) -> String {
    crate::base::yaml::to_string(value).unwrap()
}

#[test]
fn helms_notes_end_a_document_of_any_size_and_hide_nothing() {
    for padding in [0, SMALL_BYTES] {
        let mut a = pod("a");
        a["spec"] = "x".repeat(padding).into();
        for first in [yaml(&a), yaml(&list("List", [a.clone()]))] {
            for second in [
                yaml(&pod("b")),
                format!("{}\n", json!([pod("b")])),
                format!("{:#}\n", json!([pod("b")])),
            ] {
                let text = format!("{first}NOTES:\nVisit: the site: now\n{second}");
                assert_eq!(summary(text), "Pod/a Pod/b", "{padding} {second}");
            }
        }
    }
}

#[test]
fn every_format_gives_the_same_objects() {
    let (a, b) = (pod("a"), pod("b"));
    let both = list("List", [pod("a"), pod("b")]);
    let typed = list("PodList", [untyped("a"), untyped("b")]);
    let nested = list("List", [list("PodList", [untyped("a")]), pod("b")]);
    let logs = "logs for container c of pod n/a ====";
    let logs = format!("==== START {logs}\n{b}\n---\n\0no line break==== END {logs}\n");
    let mut texts = vec![
        format!("{a}\n{b}"),
        format!("{a}\n\n  {b}\n"),
        format!("{a}{b}\n"),
 format!("// note\n{a}\n```yaml\n{}```\n", yaml(&b)),
 format!("Pulled: r/c:1\nDigest: sha256:0\n---\n{}---\n{}", yaml(&a), yaml(&b)),
        format!("NAME: r\nLAST DEPLOYED: now\nUSER-SUPPLIED VALUES:\n{{}}\n\nHOOKS:\n---\n{}MANIFEST:\n---\n{}\nNOTES:\n1. Run: a: b\n", yaml(&a), yaml(&b)),
        format!("Release \"r\" has been upgraded.\nMANIFEST:\n---\n{}NOTES:\nThanks!\n{}", yaml(&a), yaml(&b)),
        format!("{a:#}\n{b:#}\n"),
        format!("[{a},\n{b}]\n"),
        format!("{a}\n---\n{}", yaml(&b)),
        format!("%YAML 1.2\n---\n# Source: a\n{}...\n---\n# empty\n--- # b\n{}", yaml(&a), yaml(&b)),
        format!("{a}\n\u{feff}{}", yaml(&b)),
        format!("{a:#}\n{logs}{b:#}"),
        format!("{}{logs}---\n{}", yaml(&a), yaml(&b)),
        format!(r#"{{"kind":"PodList","apiVersion":"v1","items":[{},{b}]}}"#, untyped("a")),
        format!("{{\"items\":[\n{a},\n{b}\n]}}\n{}\n", list("List", [])),
        "kind: PodList\napiVersion: v1\nitems:\n- &a {metadata: {name: a}}\n\
         - {<<: *a, metadata: {name: b}}"
            .to_owned(),
        "kind: PodList\napiVersion: v1\nitems:\n  [{metadata: {name: a}}, {metadata: {name: b}}]"
            .to_owned(),
        "  kind: PodList\n  apiVersion: v1\n  items:\n  - &a {metadata: {name: a}}\n  \
         - {<<: *a, metadata: {name: b}}"
            .to_owned(),
        "---\n{\n  apiVersion: \"v1\",\n  kind: \"PodList\",\n  items: [{\n    metadata: {name: \"a\"},\n  \
         }, {\n    metadata: {name: \"b\"},\n  }],\n}\n"
            .to_owned(),
    ];
    for value in [both, typed, nested, json!([a, b])] {
        texts.extend([format!("{value}\n"), format!("{value:#}"), yaml(&value)]);
    }

    for text in texts {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.clone().into_bytes(), windows.into_bytes(), utf16] {
            assert_eq!(summary(bytes.clone()), "Pod/a Pod/b", "{text}");
            let values = Input::bytes("f", bytes).values().unwrap();
            assert_eq!(
                Vec::from_iter(values.iter().map(|v| &v["kind"])),
                ["Pod", "Pod"]
            );
        }
    }
}

#[test]
fn a_custom_resource_may_have_items_or_a_kind_that_ends_in_list() {
    let menu =
        json!({"apiVersion": "a.io/v1", "items": [1], "kind": "Menu", "metadata": {"name": "a"}});
    let access = json!({"apiVersion": "a.io/v1", "kind": "AccessList", "metadata": {"name": "b"}});
    for text in [
        format!("{menu}\n{access}\n"),
        format!("{}---\n{}", yaml(&menu), yaml(&access)),
        yaml(&list("List", [menu, access])),
    ] {
        assert_eq!(summary(text), "Menu/a AccessList/b");
    }
}

#[test]
fn an_empty_typed_list_names_its_kind() {
    let text = "apiVersion: apps/v1\nitems: null\nkind: DaemonSetList\n---\n";
    let found = contents(format!(
        "{text}{}\n{}",
        list("PodList", []),
        list("List", [])
    ))
    .unwrap();
    let expected = [("apps/v1", "DaemonSet"), ("v1", "Pod")];
    assert_eq!(
        found.listed,
        expected.map(|(a, b)| (a.to_owned(), b.to_owned()))
    );
    assert!(found.results.is_empty());
}

#[test]
fn a_line_cut_anywhere_loses_no_other() {
    let (a, b, c) = (pod("a"), pod("b").to_string(), pod("c"));
    for length in 1..b.len() {
        let cut = b.get(..length).unwrap();
        assert_eq!(
            summary(format!("{a}\n{cut}\n{c}\n")),
            "Pod/a !2 Pod/c",
            "{cut}"
        );
        assert_eq!(
            summary(format!("{cut}\n{cut}\n{a}\n{c}")),
            "!1 !2 Pod/a Pod/c",
            "{cut}"
        );
    }
}

#[test]
fn a_damaged_item_loses_no_other() {
    let pods = list("List", ["a", "b", "c"].map(pod));
    let json = format!("{pods:#}");
    for damage in [r#""b"#, "b", r#""b" {"#, r#"["b""#, r#""b",,"#] {
        let found = summary(json.replace(r#""b""#, damage));
        assert!(
            found.starts_with("Pod/a !") && found.ends_with(" Pod/c"),
            "{damage}: {found}"
        );
    }
    for damage in [
        "name: 'b",
        "name: [b",
        "name: *b",
        "name: b\n    name: b",
        "name: b\nb",
    ] {
        let found = summary(yaml(&pods).replace("name: b", damage));
        assert!(
            found.starts_with("Pod/a ") && found.ends_with(" Pod/c"),
            "{damage}: {found}"
        );
        assert!(found.contains('!'), "{damage}: {found}");
    }
    let odd = list(
        "List",
        [pod("a"), json!(1), untyped("b"), Value::Null, pod("c")],
    );
    assert_eq!(summary(odd.to_string()), "Pod/a !1 !1 !1 Pod/c");
}

#[test]
fn a_list_cut_anywhere_is_an_error() {
    let pods = list("List", ["a", "b"].map(pod));
    let yaml = yaml(&pods);
    let yaml = yaml.split_inclusive("kind: List").next().unwrap();
    for text in [&pods.to_string(), &format!("{pods:#}"), yaml] {
        for length in 1..text.len() - "List".len() {
            let cut = text.get(..length).unwrap();
            let is_error = |found: Contents<_>| found.results.iter().any(Result::is_err);
            assert!(contents(cut).map_or(true, is_error), "{cut}");
        }
    }
}

#[test]
fn errors_name_the_line_and_quote_nothing() {
    let first = yaml(&pod("a"));
    let start = first.lines().count() + 2;
    let cases = [
        ("kind: A\nhunter2: 1\nhunter2: 2", 2, "duplicate key"),
        ("kind: A\nb: !hunter2 x", 1, "tag"),
        ("kind: A\nb: 'hunter2", 1, "invalid YAML"),
        ("kind: List\nitems:\n\n# a\n- hunter2: 1", 4, "apiVersion"),
        (
            "{\n\"a\": 1,\n\"b\": hunter2}",
            2,
            "invalid JSON: expected value",
        ),
        ("{\"a\": \"hunter2\",", 0, "cut short"),
        (
            "kind: Status\napiVersion: v1\nmessage: hunter2",
            0,
            "API server's Status",
        ),
        ("==== START logs for hunter2 ====\nhunter2", 0, "cut short"),
    ];
    for (text, line, cause) in cases {
        let error = first_error(format!("{first}---\n{text}"));
        assert!(
            error.starts_with(&format!("f:{}:", start + line)),
            "{error}"
        );
        assert!(
            error.contains(cause) && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[test]
fn what_is_not_objects_is_refused_whole() {
    let cases: [(&[u8], _); 5] = [
        (b"", "empty"),
        (b"# nothing\n---\n", "empty"),
        (b"NAME  READY\nweb   1/1\n", "-o yaml"),
        (b"\x1f\x8b\x08\0", "compressed"),
        (b"pods.yaml\0\0\0apiVersion: v1", "archive"),
    ];
    for (bytes, cause) in cases {
        let error = contents(bytes).err().unwrap().to_string();
        assert!(error.starts_with("f: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn large_lists_stream_in_order_even_when_their_type_comes_last() {
    let padding = "é😀".repeat(2000);
    let count = SMALL_BYTES / padding.len() + 10;
    let item = |n: usize| json!({"metadata": {"name": n.to_string()}, "spec": {"a": padding}});
    let pods = list("PodList", (0..count).map(item));
    let expected = Vec::from_iter((0..count).map(|n| format!("Pod/{n}"))).join(" ");

    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(3)
        .build()
        .unwrap();
    let utf16 = format!("\u{feff}{pods}")
        .encode_utf16()
        .flat_map(u16::to_be_bytes)
        .collect();
    for bytes in [
        format!("{pods:#}").into_bytes(),
        yaml(&pods).into_bytes(),
        utf16,
    ] {
        assert!(pool.install(|| summary(bytes)) == expected);
    }
}

#[test]
fn a_pool_of_one_does_all_the_work() {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let input = Input::bytes("f", format!("{}\n", pod("a")).repeat(5000));
    let thread = || std::thread::current().id();
    let found = pool.install(|| read(vec![input], &Projection::all(), |_| thread()));
    assert_eq!(found.unwrap().results, vec![Ok(pool.install(thread)); 5000]);
}

#[test]
fn limits_cost_only_the_document_that_passes_them() {
    let (huge, next) = ("x".repeat(MAX_DOCUMENT_BYTES), pod("b"));
    let cases = [
        (format!("{{\"a\": \"{huge}\"}}"), "16 MiB"),
        (format!("kind: A\na: {huge}"), "16 MiB"),
        ("[".repeat(100_000), "nested"),
        (format!("{{\"a\":{}", "[".repeat(100_000)), "cut short"),
        (r#"{"kind":"List","items":["#.repeat(1000), "nested"),
    ];
    for (text, cause) in cases {
        let results = contents(format!("{text}\n{next}\n")).unwrap().results;
        let [Err(error), Ok(_)] = results.as_slice() else {
            panic!("{cause}: {results:?}");
        };
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn the_end_of_a_value_is_where_serde_finds_it() {
    let text = || r#"[\\"{}\[\]\né]{0,40}"#;
    let scalar = prop_oneof![
        text().prop_map(Value::from),
        any::<i32>().prop_map(Value::from)
    ];
    let values = scalar.prop_recursive(4, 64, 4, move |inner| {
        let items = vec(inner.clone(), 0..5).prop_map(Value::from);
        prop_oneof![items, vec((text(), inner), 0..5).prop_map(Value::from_iter)]
    });
    check(1000, (values, any::<Index>()), |(value, at)| {
        let value = json!([value]);
        let unindented = format!("{value:#}").replace("  ", "");
        for text in [value.to_string(), unindented] {
            let followed = format!("{text}\"\n{{]");
            assert_eq!(brackets::value_length(followed.as_bytes()), Ok(text.len()));
            let cut = &text.as_bytes()[..at.index(text.len())];
            assert_eq!(brackets::value_length(cut), Err(brackets::Stop::Short));
        }
    });
}

#[test]
fn random_damage_never_reaches_the_next_document() {
    let pods = list(
        "PodList",
        [pod("a"), untyped("b"), list("List", [pod("c")])],
    );
    let noise = Vec::from_iter(b"{}[]\",:\\\n -#&*\t\xff".chunks(1).map(Vec::from));
    for text in [pods.to_string(), format!("{pods:#}"), yaml(&pods)] {
        check(
            1700,
            damaged(text.into(), 3, 0..8_usize, noise.clone()),
            |bytes| {
                let text = [&bytes, b"\n---\n".as_slice(), yaml(&pod("z")).as_bytes()].concat();
                let found = summary(text);
                let shown = String::from_utf8_lossy(&bytes);
                assert!(found.ends_with("Pod/z"), "{found}: {shown}");
            },
        );
    }
}

#[cfg(unix)]
#[test]
fn a_directory_is_read_in_order_and_nothing_twice() {
    use std::fs;
    use std::os::unix::fs::symlink;

    let root = tempfile::tempdir().unwrap();
    let path = |name: &str| root.path().join(name);
    for directory in ["b", "..2026", ".git"] {
        fs::create_dir(path(directory)).unwrap();
    }
    for file in [
        "..2026/a.yaml",
        "b/b.JSON",
        "b/logs.txt",
        ".git/x.json",
        "d.yml",
    ] {
        fs::write(path(file), pod(file).to_string()).unwrap();
    }
    fs::write(path("b/empty.yaml"), "").unwrap();
    fs::write(path("values.yaml"), "replicas: 1").unwrap();
    let links = [
        ("..2026", "..data"),
        ("..data/a.yaml", "a.yaml"),
        ("..", "b/loop"),
        ("gone", "c.yaml"),
        ("d.yml", "e.yml"),
    ];
    for (target, link) in links {
        symlink(target, path(link)).unwrap();
    }

    let name = |object: Object| object.name().to_owned();
    let found = read(vec![Input::path(root.path())], &Projection::all(), name).unwrap();
    let found = Vec::from_iter(
        found
            .results
            .iter()
            .map(|result| result.as_deref().unwrap_or("!")),
    );
    assert_eq!(found, ["..2026/a.yaml", "b/b.JSON", "!", "d.yml", "!"]);
    assert!(read(vec![Input::path(path("gone"))], &Projection::all(), name).is_err());
}

#[cfg(feature = "archives")]
#[test]
fn what_an_archive_unpacks_to_is_bounded() {
    use std::io::Write;

    let tar = |name: &str, text: &str| {
        let (mut archive, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
        header.set_size(text.len() as u64);
        archive
            .append_data(&mut header, name, text.as_bytes())
            .unwrap();
        archive.into_inner().unwrap()
    };
    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    bomb.write_all(&tar("unread.bin", &" ".repeat(9 << 20)))
        .unwrap();
    for (archive, cause) in [
        (bomb.finish().unwrap(), "unpacks to more than"),
        (tar(&"a".repeat(5000), ""), "a name is longer"),
        (tar(&"a".repeat(2 << 20), ""), "a header is larger"),
    ] {
        let error = first_error(archive);
        assert!(error.contains(cause), "{error}");
    }
}
