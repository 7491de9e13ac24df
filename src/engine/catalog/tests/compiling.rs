use super::*;

/// The message, the underlined text and the hint of the error that `rules` get.
#[track_caller]
pub(super) fn refusal(rules: &str) -> (String, String, String) {
    let error = compile("p", rules, &PackOptions::default()).unwrap_err();
    let underlined = error
        .location()
        .and_then(|at| at.underlined())
        .unwrap_or_default();
    (
        error.message().to_owned(),
        underlined.to_owned(),
        error.hint().unwrap_or_default().to_owned(),
    )
}

#[test]
fn an_error_inside_folded_cel_names_its_file_and_line() {
    let rules = detection("d", "Pod", "when: >-\n  true &&\n  objekt.kind == 'Pod'");
    let error = compile("p", &rules, &PackOptions::default()).unwrap_err();
    let at = error.location().unwrap();
    assert_eq!(
        (at.file(), at.line(), at.underlined()),
        ("p/rules.yaml", 10, Some("objekt"))
    );
    assert_eq!(error.hint(), Some("did you mean `object`?"));
}

#[test]
fn mistakes_are_underlined() {
    let pod = |more| detection("d", "Pod", more);
    let cases = [
        (pod("wen: 'true'"), "wen", "unknown"),
        (pod("when: item.name == ''"), "item", "item"),
        (pod("when: a\nlet: {a: b, b: a}"), "a", "depends on itself"),
        (pod("when: 'true'\nlet: {now: '1'}"), "now", "is taken"),
        (
            pod("when: 'true'\nforEach: x\nlet: {x: '[item]'}"),
            "x",
            "cannot depend on `item`",
        ),
        (pod("when: 'true'\nsince: now"), "now", "without `for`"),
        (
            pod("when: 'true'\nwith: {q: nope}"),
            "nope",
            "no query named",
        ),
        (
            pod("when: 'true'") + &pod("when: 'false'"),
            "d",
            "another rule",
        ),
        (
            pod("when: 'true'").replace("Broken", "not camel"),
            "not camel",
            "CamelCase",
        ),
        (
            pod("when: 'true'").replace("'v1'", "apps"),
            "apps",
            "not an API version",
        ),
        (
            pod("when: 'true'").replace("'Pod'", "'*'"),
            "'*'",
            "custom resources only",
        ),
        (
            diagnosis("c", "nope", "when: 'true'"),
            "nope",
            "no detection named",
        ),
        (diagnosis("c", "other/d", "when: 1 + )"), ")", "expected"),
        (query("q", "events: {}\nlogs: {}"), "q", "exactly one"),
        ("kind: Detecton".to_owned(), "Detecton", "unknown kind"),
    ];
    for (rules, underlined, message) in cases {
        let refusal = refusal(&rules);
        assert!(
            refusal.0.contains(message) && refusal.1 == underlined,
            "{rules}\n{refusal:?}"
        );
    }
}

#[test]
fn diagnoses_cannot_replace_each_other() {
    let rules = detection("d", "Pod", "when: 'true'")
        + &diagnosis("a", "d", "when: 'true'\nunless: [b]")
        + &diagnosis("b", "d", "when: 'true'\nunless: [p/a]");
    assert!(refusal(&rules).0.contains("replace each other"));
}

#[test]
fn the_admin_cannot_misspell_a_rule_or_a_setting() {
    let rules = detection("crash", "Pod", "when: 'true'");
    let disable = vec!["crahs".to_owned().into()];
    let error = compile(
        "p",
        &rules,
        &PackOptions {
            disable,
            ..PackOptions::default()
        },
    )
    .unwrap_err();
    assert_eq!(error.hint(), Some("did you mean `crash`?"));

    for (name, value) in [("factr", 1), ("factor", 4)] {
        let settings = [(name.to_owned().into(), json!(value).into())]
            .into_iter()
            .collect();
        let error = compile(
            "p",
            &rules,
            &PackOptions {
                settings,
                ..PackOptions::default()
            },
        )
        .unwrap_err();
        assert!(error.message().contains(name), "{error}");
    }
}

#[test]
fn two_packs_cannot_share_a_name() {
    let pack = compile("p", "", &PackOptions::default()).unwrap();
    let error = Catalog::builder()
        .pack(pack.clone())
        .pack(pack)
        .build()
        .unwrap_err();
    assert_eq!(error.message(), "two packs are named `p`");
}

#[test]
fn a_summary_shows_what_is_read_and_not_what_is_merely_declared() {
    let rules = query("log", "logs: {}")
        + &query("unused", "list: {apiVersion: v1, kind: Secret}")
        + &query(
            "node",
            "get: {apiVersion: v1, kind: Node, name: object.spec.nodeName}",
        )
        + &detection(
            "d",
            "Pod",
            "with: {n: node, l: log, u: unused}\nwhen: n.?spec.?unschedulable.orValue(false) && l != []",
        );
    let catalog = link([compile("p", &rules, &PackOptions::default())]);
    let summary = json!(catalog.summary(&catalog.packs()[0]));
    let reads = json!([
        {"apiVersion": "v1", "kind": "Node", "fields": ["spec.unschedulable"]},
        {"apiVersion": "v1", "kind": "Pod", "fields": ["spec.nodeName"]},
    ]);
    assert_eq!(
        (&summary["reads"], &summary["grants"]),
        (&reads, &json!({"logs": false}))
    );
    assert!(!catalog.reads_logs());
}

#[test]
fn a_long_chain_of_variables_is_an_error_and_not_a_crash() {
    let nested = |inner: String| "[".repeat(40) + &inner + &"][0]".repeat(40);
    let lets: String = (0..60)
        .map(|n| format!("  v{n}: '{}'\n", nested(format!("v{}", n + 1))))
        .collect();
    let catalog = catalog(&detection(
        "d",
        "Pod",
        &format!("when: v0\nlet:\n{lets}  v60: object.kind == 'Pod'"),
    ));
    let report = examine(&catalog, &[object("Pod", "a/p", json!({}))]);
    assert!(
        report.errors()[0].message().contains("nests too deeply"),
        "{report:?}"
    );
}
