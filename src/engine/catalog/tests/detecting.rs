use super::*;
use crate::engine::report::Severity;
use crate::engine::rule::{Module, NativeDetection, NativeDiagnosis, Observation};

#[test]
fn a_finding_has_the_documented_json() {
    let more = "forEach: object.spec.parts\nkey: item.name\nwhen: item.size > 1\n\
                evidence: {scaled: double(item.size) * settings.factor, absent: item.?nope}";
    let catalog = catalog(&detection("d", "Pod", more));
    let parts = json!({"spec": {"parts": [{"name": "a", "size": 1}, {"name": "b", "size": 3}]}});
    let report = to_json(&examine(&catalog, &[object("Pod", "shop/web", parts)]));
    let finding = json!({
        "id": "f38cc22b6efb7fdd006bd062345355f1", "rule": "p/d", "reason": "Broken", "severity": "warning", "summary": "It is broken.",
        "object": {"apiVersion": "v1", "kind": "Pod", "namespace": "shop", "name": "web", "uid": "web"},
        "key": "b", "evidence": {"scaled": 6.0}, "packDigest": catalog.packs()[0].content_digest().to_string(),
        "diagnoses": [],
    });
    assert_eq!(
        (&report["objects"], &report["findings"]),
        (&json!(1), &json!([finding]))
    );
}

#[test]
fn one_bad_item_or_object_does_not_hide_the_others() {
    let catalog = catalog(&detection(
        "d",
        "Pod",
        "forEach: object.spec.parts\nwhen: item.size > 1",
    ));
    let mixed = object(
        "Pod",
        "a/mixed",
        json!({"spec": {"parts": [{}, {"size": 2}]}}),
    );
    let report = examine(&catalog, &[object("Pod", "a/bare", json!({})), mixed]);
    assert_eq!(found(&report), ["p/d mixed 1"]);
    let errors: Vec<_> = report.errors().iter().map(ToString::to_string).collect();
    assert_eq!(
        errors,
        [
            "p/d on Pod a/bare: p/rules.yaml:8: no such key: spec, in `object.spec`",
            "p/d on Pod a/mixed: p/rules.yaml:9: no such key: size, in `item.size`",
        ]
    );
}

#[test]
fn a_rule_over_its_budget_does_not_stop_the_next() {
    let greedy = "when: lists.range(9999).all(a, lists.range(9999).all(b, object.kind != string(a + b))) || true";
    let limits = crate::language::cel::Limits::default().with_cost(50_000);
    let rules = detection("greedy", "Pod", greedy) + &detection("d", "Pod", "when: 'true'");
    let catalog = link([compile(
        "p",
        &rules,
        &PackOptions {
            limits,
            ..PackOptions::default()
        },
    )]);
    let report = examine(&catalog, &[object("Pod", "a/p", json!({}))]);
    assert_eq!(found(&report), ["p/d p"]);
    assert!(
        report.errors()[0].message().contains("cost limit"),
        "{report:?}"
    );
}

#[test]
fn a_finding_is_pending_until_its_time() {
    let catalog = catalog(&detection(
        "d",
        "Pod",
        "when: 'true'\nfor: 10m\nsince: object.?at.optMap(t, timestamp(t))",
    ));
    let since = |name, at: Option<&str>| object("Pod", name, json!({ "at": at }));
    let pods = [
        since("a/due", Some("2025-12-31T23:50:00Z")),
        since("a/soon", Some("2025-12-31T23:53:00Z")),
        since("a/unknown", None),
    ];
    let report = examine(&catalog, &pods);
    assert_eq!(found(&report), ["p/d due"]);
    let waits = report.pending().iter().map(|it| {
        it.due_at()
            .unwrap()
            .duration_since(now())
            .unwrap()
            .as_secs()
    });
    assert_eq!(waits.collect::<Vec<_>>(), [180, 600]);
    assert_eq!(to_json(&report)["lookAgainAt"], "2026-01-01T00:03:00Z");
}

#[test]
fn a_fallback_sees_custom_resources_that_no_other_rule_reports() {
    let rules = detection("any", "*", "when: 'true'\nfallback: true")
        + &detection("later", "*", "when: 'true'\nfallback: true")
        + &detection("own", "Widget", "when: has(object.bad)");
    let objects = [
        object("Pod", "a/pod", json!({})),
        object("Widget", "a/bad", json!({"bad": 1})),
        object("Widget", "a/other", json!({})),
    ];
    assert_eq!(
        found(&examine(&catalog(&rules), &objects)),
        ["p/own bad", "p/any other"]
    );

    let pack = compile("p", &rules, &PackOptions::default()).unwrap();
    let narrowed = Catalog::builder()
        .pack(pack)
        .generic_groups(["keda.sh"])
        .build()
        .unwrap();
    assert_eq!(found(&examine(&narrowed, &objects)), ["p/own bad"]);
}

#[test]
fn excluded_namespaces_and_disabled_rules_give_nothing() {
    let rules = detection("on", "Pod", "when: 'true'") + &detection("off", "Pod", "when: 'true'");
    let pack = compile(
        "p",
        &rules,
        &PackOptions {
            disable: vec!["off".to_owned().into()],
            ..PackOptions::default()
        },
    );
    let catalog = Catalog::builder()
        .pack(pack.unwrap())
        .exclude_namespaces(["system"])
        .build()
        .unwrap();
    let pods = [
        object("Pod", "system/a", json!({})),
        object("Pod", "shop/b", json!({})),
    ];
    assert_eq!(found(&examine(&catalog, &pods)), ["p/on b"]);
}

#[test]
fn an_object_that_lacks_fields_is_refused_and_not_taken_for_healthy() {
    let narrow = catalog(&detection("d", "Pod", "when: has(object.a)"));
    let wide = catalog(&detection(
        "d",
        "Pod",
        "when: has(object.a) || has(object.b)",
    ));
    let pod = [object("Pod", "a/p", json!({"a": 1, "b": 1}))];
    let report = wide.detect(&project(&narrow, &pod)[0], now());
    assert!(report.findings().is_empty() && report.errors()[0].message().contains("fewer fields"));
    assert_eq!(
        found(&narrow.detect(&project(&wide, &pod)[0], now())),
        ["p/d p"]
    );
}

#[test]
fn an_explanation_shows_each_part() {
    use crate::engine::query::Part;
    use crate::engine::report::explanation::RuleResult;

    let more = "let: {big: 'object.sizes.filter(n, n > 2)'}\nwhen: big.size() > 1 && object.spec.password.lowerAscii() != ''";
    let catalog = catalog(&detection("d", "Pod", more))
        .explaining("d")
        .unwrap();
    let pod = object(
        "Pod",
        "a/p",
        json!({"sizes": [1, 3], "spec": {"password": "Hunter2"}}),
    );
    let report = examine(&catalog, &[pod]);
    assert_eq!(report.explanations()[0].verdict(), RuleResult::Quiet);

    fn lines(part: &Part) -> Vec<String> {
        let own = format!("{} => {}", part.expression(), part.value().unwrap());
        [own]
            .into_iter()
            .chain(part.parts().iter().flat_map(lines))
            .collect()
    }
    let lines = lines(report.explanations()[0].condition());
    for wanted in [
        "big.size() > 1 => false",
        "object.sizes.filter(n, n > 2) => [3]",
        "n > 2 => true",
    ] {
        assert!(lines.iter().any(|line| line == wanted), "{lines:#?}");
    }
    assert!(
        !lines.concat().to_lowercase().contains("hunter2"),
        "{lines:#?}"
    );
}

#[test]
fn a_module_reports_exactly_as_a_pack_does() {
    let detect = |object: &Value, _| {
        assert!(object.get("undeclared").is_none());
        Ok(vec![
            Observation::default().with_evidence("note", object["note"].clone()),
        ])
    };
    let diagnose =
        |_: &Value, _: Option<&Value>, _| Ok(Some(Observation::default().with_evidence("n", 1)));
    let native = NativeDetection::new(
        "d",
        Severity::Warning,
        "Broken",
        "It is broken.",
        &["note"],
        detect,
    );
    let module = Module::new("p", "1.0.0")
        .with_detection(native.on("v1", "Pod"))
        .with_diagnosis(NativeDiagnosis::new("c", "Cause", "Why.", &[], diagnose).explains("d"));
    let neighbour = compile(
        "q",
        &detection("d", "Pod", "when: object.undeclared == 0"),
        &PackOptions::default(),
    );
    let rules = detection("d", "Pod", "when: 'true'\nevidence: {note: object.note}")
        + &diagnosis("c", "d", "when: 'true'\nevidence: {n: '1'}");

    let pod = [object(
        "Pod",
        "a/p",
        json!({"note": "token=s3cr3t-value", "undeclared": 1}),
    )];
    let [from_rust, from_yaml] = [
        link([Pack::from_module(module), neighbour]),
        catalog(&rules),
    ]
    .map(|catalog| {
        let mut report = to_json(&examine(&catalog, &pod));
        report["findings"][0]["packDigest"].take();
        report
    });
    assert_eq!(from_rust, from_yaml);
    assert_eq!(
        from_rust["findings"][0]["evidence"]["note"],
        "token=[REDACTED]"
    );
}

#[test]
fn an_excluded_namespace_is_listed_as_skipped() {
    let pack = compile(
        "p",
        &detection("d", "Pod", "when: 'true'"),
        &PackOptions::default(),
    );
    let builder = Catalog::builder().pack(pack.unwrap());
    let catalog = builder.exclude_namespaces(["vault"]).build().unwrap();
    let skipped =
        |name| to_json(&examine(&catalog, &[object("Pod", name, json!({}))]))["skipped"].clone();
    let why = "no rule looks into the excluded namespaces: vault";
    assert_eq!(skipped("vault/p"), json!([{"rule": "*", "why": why}]));
    assert_eq!(skipped("shop/p"), json!([]));
}
