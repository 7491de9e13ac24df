use super::*;

fn causes(report: &Report) -> Vec<Vec<&str>> {
    let findings = report.findings().iter();
    findings
        .map(|finding| finding.diagnoses().iter().map(|it| it.rule()).collect())
        .collect()
}

#[test]
fn unless_replaces_a_cause_item_by_item() {
    let rules = detection(
        "d",
        "Pod",
        "forEach: '[1, 2]'\nlet: {double: item * 2}\nwhen: 'true'",
    ) + &diagnosis("general", "d", "when: 'true'\nunless: [special]")
        + &diagnosis("special", "d", "when: double == 4");
    let report = examine(&catalog(&rules), &[object("Pod", "a/p", json!({}))]);
    assert_eq!(causes(&report), [["p/general"], ["p/special"]]);
}

#[test]
fn findings_are_grouped_by_culprit_and_else_by_owner() {
    let culprit =
        "culprit: \"{'apiVersion': 'acme.example/v1', 'kind': 'ClusterIssuer', 'name': 'ca'}\"";
    let rules = detection("widget", "Widget", "when: 'true'")
        + &diagnosis("c", "widget", &format!("when: 'true'\n{culprit}"))
        + &detection("pod", "Pod", "when: 'true'")
        + &detection("set", "ReplicaSet", "when: 'false'");
    let widgets = (0..200).map(|n| object("Widget", &format!("n{n}/w"), json!({})));
    let pods = (0..20).map(|n| {
        object(
            "Pod",
            &format!("a/p{n}"),
            owned_by("ReplicaSet", ["old", "new"][n % 2]),
        )
    });
    let sets =
        ["a/old", "a/new"].map(|name| object("ReplicaSet", name, owned_by("Deployment", "web")));

    let report = examine(
        &catalog(&rules),
        &widgets.chain(pods).chain(sets).collect::<Vec<_>>(),
    );
    let problems: Vec<_> = report
        .problems()
        .iter()
        .map(|it| (it.subject().to_string(), it.findings().len()))
        .collect();
    assert_eq!(
        problems,
        [
            ("Deployment a/web".to_owned(), 20),
            ("ClusterIssuer ca".to_owned(), 200)
        ]
    );
}

#[test]
fn a_diagnosis_from_another_pack_has_its_own_settings_and_grants() {
    let host = query("log", "logs: {}")
        + &detection(
            "d",
            "Pod",
            "with: {log: log}\nlet: {theirs: settings.factor}\nwhen: 'true'",
        );
    let guest = diagnosis("nosy", "p/d", "when: log != []")
        + &diagnosis("c", "p/d", "when: theirs == 2.0 && settings.factor == 3.0");
    let settings = [("factor".to_owned().into(), json!(3).into())]
        .into_iter()
        .collect();
    let catalog = link([
        compile("p", &host, &PackOptions::unrestricted()),
        compile(
            "q",
            &guest,
            &PackOptions {
                settings,
                ..PackOptions::default()
            },
        ),
    ]);
    let reader = Canned {
        log: Some("private"),
        ..Canned::default()
    };
    let report = examine_with(&catalog, &[object("Pod", "a/p", json!({}))], &reader);
    assert_eq!(causes(&report), [["q/c"]]);
    assert_eq!(
        (report.skipped()[0].rule(), reader.asked().len()),
        ("q/nosy", 0)
    );
}

#[test]
fn one_pack_cannot_break_another() {
    let guest = diagnosis("misfit", "p/d", "when: undeclared")
        + &diagnosis("orphan", "gone/d", "when: 'true'")
        + &diagnosis("failing", "p/d", "when: object.nope");
    let host = detection("d", "Pod", "when: 'true'") + &diagnosis("c", "d", "when: 'true'");
    let catalog = link(
        [("q", guest), ("p", host)]
            .map(|(name, rules)| compile(name, &rules, &PackOptions::default())),
    );
    let report = examine(&catalog, &[object("Pod", "a/p", json!({}))]);
    assert_eq!(causes(&report), [["p/c"]]);
    assert_eq!(
        report
            .skipped()
            .iter()
            .map(|it| it.rule())
            .collect::<Vec<_>>(),
        ["q/misfit", "q/orphan"]
    );
    assert_eq!(
        report.errors()[0].rules().collect::<Vec<_>>(),
        ["q/failing"]
    );
}

#[test]
fn a_culprit_reads_only_what_names_it() {
    let objects = [object(
        "Widget",
        "a/w",
        json!({"spec": {"ref": {"apiVersion": "v1", "kind": "Pod", "name": "p"}}}),
    )];
    for (culprit, fields, blamed) in [
        ("object", "", "Widget a/w"),
        ("object.spec.ref", "spec.ref", "Pod a/p"),
        (
            "{'apiVersion': 'v1', 'kind': 'Pod', 'name': object.spec.ref.name}",
            "spec.ref.name",
            "Pod a/p",
        ),
    ] {
        let rules = detection("d", "Widget", "when: 'true'")
            + &diagnosis("c", "d", &format!("when: 'true'\nculprit: \"{culprit}\""));
        let pack = compile("p", &rules, &PackOptions::default()).unwrap();
        let catalog = link([Ok(pack.clone())]);
        let read: String = catalog.summary(&pack).reads()[0].fields().collect();
        let subject = examine(&catalog, &objects).problems()[0]
            .subject()
            .to_string();
        assert_eq!((read.as_str(), subject.as_str()), (fields, blamed));
    }
}
