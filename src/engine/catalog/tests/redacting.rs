use super::*;

const SECRET: &str = "hunter2-Zx9";

#[test]
fn no_exit_shows_a_secret() {
    let more = "with: {events: events, log: log, secret: secret}\nwhen: 'true'\nkey: object.note\n\
        evidence: {whole: object, events: events, log: log, secret: secret, password: object.plain,\n\
          \x20 error: 'object[object.note]'}";
    let blame =
        "when: 'true'\nculprit: \"{'apiVersion': 'v1', 'kind': 'Pod', 'name': object.note}\"";
    let rules = query("events", "events: {}")
        + &query("log", "logs: {}")
        + &query(
            "secret",
            "get: {apiVersion: v1, kind: Secret, name: \"'s'\"}",
        )
        + &detection("d", "Pod", more)
        + &diagnosis("c", "d", blame);
    let note = format!("postgres://app:{SECRET}@db/shop");
    let applied =
        json!({"annotations": {"kubectl.kubernetes.io/last-applied-configuration": SECRET}});
    let spec = json!({"containers": [{"env": [{"name": "DB_PASSWORD", "value": SECRET}]}]});
    let objects = [
        object(
            "Pod",
            "a/p",
            json!({"note": note, "spec": spec, "metadata": applied, "plain": "own-Zx9"}),
        ),
        object(
            "Secret",
            "a/s",
            json!({"data": {"k": SECRET}, "metadata": applied}),
        ),
        object(
            "Event",
            "a/e",
            json!({"involvedObject": {"kind": "Pod", "name": "p"}, "message": note}),
        ),
    ];
    let reader = Canned {
        log: Some("rootPassword: 'hunter2-Zx9' for rbac.authorization.k8s.io/v1"),
        ..Canned::default()
    };

    let catalog = catalog(&rules);
    let catalog = catalog.explaining("d").unwrap();
    let report = to_json(&examine_with(&catalog, &objects, &reader));
    assert!(!report.to_string().contains(SECRET), "{report:#}");
    let evidence = &report["findings"][0]["evidence"];
    assert_eq!(
        evidence["log"],
        json!(["rootPassword: '[REDACTED]' for rbac.authorization.k8s.io/v1"])
    );
    assert_eq!(
        evidence["events"][0]["message"],
        "postgres://app:[REDACTED]@db/shop"
    );
    assert_eq!(
        (&evidence["password"], &evidence["secret"]["kind"]),
        (&json!("[REDACTED]"), &json!("Secret"))
    );
    assert!(
        report["errors"][0]["message"]
            .as_str()
            .unwrap()
            .contains("no such key")
    );
}

#[test]
fn a_rule_cannot_test_for_a_secret_in_a_log() {
    let rules = query("log", "logs: {}")
        + &detection(
            "d",
            "Pod",
            "with: {log: log}\nwhen: log.exists(l, l.contains('hunter'))",
        );
    let reader = Canned {
        log: Some("password=hunter2-Zx9"),
        ..Canned::default()
    };
    let report = examine_with(
        &catalog(&rules),
        &[object("Pod", "a/p", json!({}))],
        &reader,
    );
    assert_eq!(
        (
            reader.asked().len(),
            report.findings().len(),
            report.errors().len()
        ),
        (1, 0, 0)
    );
}

#[test]
fn a_packs_own_patterns_reach_other_packs_only_if_the_admin_says() {
    let shows = detection("d", "Pod", "when: 'true'\nevidence: {note: object.note}");
    let hides = shows.clone() + "---\n{kind: Redaction, name: licence, pattern: 'LIC-[0-9]+'}";
    for (redact_all, theirs) in [(false, "key LIC-42"), (true, "key [REDACTED]")] {
        let own = compile(
            "p",
            &hides,
            &PackOptions {
                redact_all,
                ..PackOptions::default()
            },
        );
        let catalog = link([own, compile("q", &shows, &PackOptions::default())]);
        let report = to_json(&examine(
            &catalog,
            &[object("Pod", "a/p", json!({"note": "key LIC-42"}))],
        ));
        let notes = [0, 1].map(|at| report["findings"][at]["evidence"]["note"].clone());
        assert_eq!(notes, ["key [REDACTED]", theirs]);
    }
}

#[test]
fn evidence_is_cut_to_size() {
    let catalog = catalog(&detection(
        "d",
        "Pod",
        "when: 'true'\nkey: object.text\nevidence: {text: object.text}",
    ));
    let report = examine(
        &catalog,
        &[object(
            "Pod",
            "a/p",
            json!({"text": "word ".repeat(100_000)}),
        )],
    );
    assert!((4000..6000).contains(&to_json(&report).to_string().len()));
}
