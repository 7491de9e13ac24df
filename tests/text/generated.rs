//! YAML, JUnit and new packs mean what they were made from. `tests/actions` tries generated CEL.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::site::{Site, spoilt};
use crate::support::Run;
use crate::{HOSTILE, assert_inert};

/// Text that YAML, in one version or another, would take for something else.
#[rustfmt::skip]
const LOOKALIKES: &[&str] = &[
    "", " ", "~", "null", "y", "N", "on", "Off", "true", "=", "<<", "1", "-1", "+1", "010", "0o7",
    "0x1F", "0b1", "1_000", "1e3", "1.", ".5", "-.inf", ".NaN", "12:30", "1:2:3.4", "2026-01-01",
    "2026-01-01T00:00:00Z", "2026-1-1 0:00:00", "- a", "-", "? a", "a: b", "a:", "a #b", "#a", "&a",
    "*a", "!a", "!!binary YQ==", "|", ">", "%a", "@a", "`a", "'", "\"", "\\", "[a", "{a", ",", "---",
    "...", "a\n---\nkind: Secret", "a\n...\n", "\n", "\n\n", " a\nb", "a\n b", "\n a", "a \nb ",
    "a\n\n", "a\tb", "\ta\nb", "a\r\nb", "a\u{a0}", "\x1b", "\0", "\u{1f600}",
];

/// A report in JSON and in YAML, whose evidence has `texts` as values and as keys.
fn report_of(site: &Site, texts: &[String]) -> (Value, String) {
    let rule = json!({
        "kind": "Detection", "name": "d", "resource": {"apiVersion": "v1", "kind": "Pod"},
        "forEach": "object.texts", "when": "true", "severity": "info", "reason": "A",
        "summary": "A.", "evidence": {"plain": "item", "nested": "[{item: [item]}]"},
    });
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "texts": texts});
    site.write("pack/rules.yaml", &json!([rule]));
    site.write("pod.json", &json!([pod]));
    let scan = |format| {
        site.run(&format!(
            "scan --pack @pack @pod.json --now 2026-01-01T00:00:00Z -o {format}"
        ))
        .exits(0)
    };
    let report = scan("json").json();
    assert_eq!(report["findings"].as_array().unwrap().len(), texts.len());
    (report, scan("yaml").stdout)
}

fn reports(site: &Site) -> [(Value, String); 2] {
    let mut texts = Vec::from_iter(LOOKALIKES.iter().map(|text| (*text).to_owned()));
    // Long text may be folded.
    texts.extend(["word  word ", " word", "a: b # c\n"].map(|part| part.repeat(20)));
    [
        report_of(site, &texts),
        report_of(site, &[HOSTILE.to_owned()]),
    ]
}

#[test]
fn yaml_says_what_json_says() {
    for (json, yaml) in reports(&Site::new()) {
        assert_eq!(serde_saphyr::from_str::<Value>(&yaml).unwrap(), json);
    }
}

#[test]
#[ignore = "needs kubectl"]
fn kubectl_reads_the_yaml_alike() {
    for (json, yaml) in reports(&Site::new()) {
        let body = yaml.replace('\n', "\n  ");
        let object =
            format!("apiVersion: a.example/v1\nkind: A\nmetadata: {{name: a}}\nspec:\n  {body}");
        let mut kubectl = Command::new("kubectl");
        kubectl.args("label --local -f - -o json a=b".split(' '));
        let read = kubectl.feed(object).exits(0).json();
        assert_eq!(read["spec"]["findings"], json["findings"]);
    }
}

#[test]
fn junit_has_only_its_own_elements() {
    let site = Site::new();
    site.run("test @pack --junit @results.xml").exits(1);
    let xml = fs::read_to_string(site.path("results.xml")).unwrap();
    let own = r#"</?(\?xml|testsuites|testsuite|testcase|failure)( \w+="[^"<>]*")*[/?]?>"#;
    let text = regex::Regex::new(own).unwrap().replace_all(&xml, "");
    assert!(text.contains("&lt;/failure&gt;]]&gt;&amp;"), "{xml}");
    assert!(!text.contains(['<', '>', '"']), "{xml}");
    assert_eq!(
        xml.matches("<failure ").count(),
        xml.matches("</failure>").count()
    );
}

#[test]
fn a_crd_gives_a_sound_pack_or_none() {
    let site = Site::new();
    let crd = site.documents("crd.yaml");
    let mut copies = spoilt(crd, "\nFORGED: '%RULE%");
    for (from, to) in [
        ("Widget", "No"),
        ("Widget", ".."),
        ("Widget", "1.0"),
        ("a.example", "-"),
    ] {
        copies.push(crd.to_string().replace(from, to).parse().unwrap());
    }
    let mut made = 0;
    for (number, copy) in copies.iter().enumerate() {
        site.write("crd.yaml", copy);
        let name = format!("new-{number}");
        let outcome = site.run(&format!("new @{name} --crd @crd.yaml"));
        assert_inert(&outcome, &copy.to_string());
        if outcome.code != 0 {
            assert!(!site.path(&name).exists(), "{copy}");
            continue;
        }
        made += 1;
        site.run(&format!("test @{name}")).exits(0);
        for file in [
            "pack.yaml",
            "rules.yaml",
            "tests.yaml",
            "fixtures/objects.yaml",
            "README.md",
        ] {
            let text = fs::read_to_string(site.path(&name).join(file)).unwrap();
            assert!(!text.contains("FORGED"), "{text}");
        }
    }
    assert!(0 < made && made < copies.len());
}
