use super::*;
use crate::engine::scope::Access;

/// A catalog in which every `kind` gets a finding, with the value of `shown` as its evidence.
fn showing(kind: &str, form: &str, shown: &str, options: &PackOptions) -> Catalog {
    let more = format!("with: {{q: q}}\nwhen: q == q || true\nevidence:\n  q: {shown}");
    link([compile(
        "p",
        &(query("q", form) + &detection("d", kind, &more)),
        options,
    )])
}

/// The names of what a query gives for the first object.
#[track_caller]
fn names(form: &str, objects: &[Value]) -> Value {
    let shown = if form.starts_with("get") || form.starts_with("owner") {
        "q.optMap(o, [o.metadata.name]).orValue([])"
    } else {
        "q.map(o, o.metadata.name)"
    };
    let catalog = showing(
        objects[0]["kind"].as_str().unwrap(),
        form,
        shown,
        &PackOptions::unrestricted(),
    );
    let report = to_json(&examine(&catalog, objects));
    assert_eq!(
        (&report["errors"], &report["skipped"]),
        (&json!([]), &json!([])),
        "{form}"
    );
    report["findings"][0]["evidence"]["q"].clone()
}

fn labelled(path: &str, labels: Value) -> Value {
    object("Pod", path, json!({"metadata": {"labels": labels}}))
}

#[test]
fn selectors_mean_what_they_do_in_kubernetes() {
    let objects = [
        object("Service", "a/s", json!({})),
        labelled("a/db", json!({"app": "db"})),
        labelled("a/web", json!({"app": "web", "tier": "front"})),
        labelled("a/bare", json!(null)),
        labelled("b/far", json!({"app": "web"})),
    ];
    let expression = |text| format!("selector: \"{{'matchExpressions': [{{'key': {text}}}]}}\"");
    let cases = [
        ("labels: \"{'app': 'web'}\"".to_owned(), json!(["web"])),
        (
            "labels: \"{'app': 'db', 'tier': 'front'}\"".to_owned(),
            json!([]),
        ),
        ("labels: '{}'".to_owned(), json!([])),
        ("selector: '{}'".to_owned(), json!(["bare", "db", "web"])),
        ("selector: object.?spec.?selector".to_owned(), json!([])),
        (
            "labels: \"{'app': 'web'}\", namespace: \"''\"".to_owned(),
            json!(["web", "far"]),
        ),
        (
            expression("'app', 'operator': 'In', 'values': ['web', 'db']"),
            json!(["db", "web"]),
        ),
        (
            expression("'app', 'operator': 'NotIn', 'values': ['web']"),
            json!(["bare", "db"]),
        ),
        (expression("'tier', 'operator': 'Exists'"), json!(["web"])),
        (
            expression("'app', 'operator': 'DoesNotExist'"),
            json!(["bare"]),
        ),
    ];
    for (fields, expected) in cases {
        assert_eq!(
            names(
                &format!("list: {{apiVersion: v1, kind: Pod, {fields}}}"),
                &objects
            ),
            expected,
            "{fields}"
        );
    }
}

#[test]
fn an_indexed_where_gives_what_a_plain_one_does() {
    let values = [
        json!("n"),
        json!("m"),
        json!(1),
        json!(["n", 2]),
        json!({"n": 1}),
        json!([]),
        json!(null),
    ];
    let choices = proptest::array::uniform4(0..values.len());
    crate::base::generated::check(40, choices, |choices| {
        let pod = |n: usize| object("Pod", &format!("a/p{n}"), json!({"on": values[choices[n]]}));
        let objects: Vec<_> = [object("Node", "n", json!({}))]
            .into_iter()
            .chain((0..4).map(pod))
            .collect();
        for term in [
            "candidate.on == object.metadata.name",
            "object.metadata.name in candidate.on",
            "candidate.?on == optional.of('n')",
        ] {
            let [indexed, plain] =
                [term.to_owned(), format!("!!!!({term}) || false")].map(|filter| {
                    let form =
                        format!("list:\n  apiVersion: v1\n  kind: Pod\n  where: \"{filter}\"");
                    let report = to_json(&examine(
                        &showing(
                            "Node",
                            &form,
                            "q.map(o, o.metadata.name)",
                            &PackOptions::default(),
                        ),
                        &objects,
                    ));
                    (
                        report["findings"][0]["evidence"].clone(),
                        report["errors"] == json!([]),
                    )
                });
            assert_eq!(indexed, plain, "{term} over {objects:?}");
        }
    });
}

#[test]
fn a_join_does_not_look_at_every_candidate() {
    let form = "list: {apiVersion: v1, kind: Pod, where: candidate.node == object.metadata.name}";
    let limits = crate::language::cel::Limits::default().with_cost(1000);
    let catalog = showing(
        "Node",
        form,
        "q.size()",
        &PackOptions {
            limits,
            ..PackOptions::default()
        },
    );
    let pods = (0..2000).map(|n| {
        object(
            "Pod",
            &format!("a/p{n}"),
            json!({"node": format!("n{}", n / 2)}),
        )
    });
    let objects: Vec<_> = pods.chain([object("Node", "n7", json!({}))]).collect();
    assert_eq!(
        to_json(&examine(&catalog, &objects))["findings"][0]["evidence"]["q"],
        2
    );
}

#[test]
fn an_owner_is_followed_by_uid() {
    let form = "owner: {apiVersion: apps/v1, kind: Deployment}";
    let mut objects = [
        object("Pod", "a/p", owned_by("ReplicaSet", "web-1")),
        object("ReplicaSet", "a/web-1", owned_by("Deployment", "web")),
        object("Deployment", "a/web", json!({})),
    ];
    assert_eq!(names(form, &objects), json!(["web"]));
    objects[2]["metadata"]["uid"] = "made-again".into();
    assert_eq!(names(form, &objects), json!([]));
}

#[test]
fn a_cycle_of_owners_is_an_error() {
    let catalog = showing(
        "Pod",
        "owner: {apiVersion: apps/v1, kind: Deployment}",
        "q",
        &PackOptions::default(),
    );
    let objects = [
        object("Pod", "a/p", owned_by("ReplicaSet", "r")),
        object("ReplicaSet", "a/r", owned_by("ReplicaSet", "r")),
    ];
    assert!(
        examine(&catalog, &objects).errors()[0]
            .message()
            .contains("cycle")
    );
}

#[test]
fn events_come_newest_first_and_only_for_this_incarnation() {
    let event = |name: &str, uid, mut fields: Value| {
        fields["involvedObject"] =
            json!({"kind": "Pod", "namespace": "a", "name": "p", "uid": uid});
        object("Event", &format!("a/{name}"), fields)
    };
    let objects = [
        object("Pod", "a/p", json!({})),
        event("old", "p", json!({"lastTimestamp": "2025-01-01T00:00:00Z"})),
        event(
            "recent",
            "p",
            json!({"eventTime": "2025-01-01T00:00:00.5Z"}),
        ),
        event(
            "predecessor",
            "other",
            json!({"lastTimestamp": "2025-06-01T00:00:00Z"}),
        ),
    ];
    assert_eq!(names("events: {}", &objects), json!(["recent", "old"]));
}

#[test]
fn each_grant_opens_its_own_door() {
    let elsewhere = "{'kind': 'Pod', 'metadata': {'namespace': 'b', 'name': 'x'}}";
    let cases = [
        ("logs: {}".to_owned(), Access::Logs),
        (
            "get: {apiVersion: v1, kind: Secret, name: \"'s'\"}".to_owned(),
            Access::SecretMetadata,
        ),
        (
            "get: {apiVersion: v1, kind: Pod, name: \"'x'\", namespace: \"'b'\"}".to_owned(),
            Access::OtherNamespaces,
        ),
        (
            "list: {apiVersion: v1, kind: Pod, namespace: \"''\"}".to_owned(),
            Access::OtherNamespaces,
        ),
        (
            format!("events: {{of: \"{elsewhere}\"}}"),
            Access::OtherNamespaces,
        ),
        (
            format!("logs: {{of: \"{elsewhere}\"}}"),
            Access::OtherNamespaces,
        ),
        (
            format!("owner: {{apiVersion: apps/v1, kind: Deployment, of: \"{elsewhere}\"}}"),
            Access::OtherNamespaces,
        ),
    ];
    for (form, needed) in cases {
        let run = |grants: Vec<_>| {
            let reader = Canned {
                log: Some(""),
                ..Canned::default()
            };
            let catalog = showing(
                "Pod",
                &form,
                "q",
                &PackOptions {
                    grants,
                    ..PackOptions::default()
                },
            );
            (
                examine_with(&catalog, &[object("Pod", "a/p", json!({}))], &reader),
                reader.asked(),
            )
        };
        let (report, asked) = run(Access::ALL.into_iter().filter(|it| *it != needed).collect());
        assert_eq!(
            report.skipped()[0].why(),
            format!("the pack has no `{needed}` grant"),
            "{form}"
        );
        assert!(report.findings().is_empty() && asked.is_empty(), "{form}");
        assert_eq!(found(&run(Access::ALL.to_vec()).0), ["p/d p"], "{form}");
    }
}

#[test]
fn blindness_is_never_absence_and_is_named_once() {
    let lonely = |name| {
        detection(
            name,
            "Service",
            "with: {pods: pods}\nwhen: pods.size() == 0 || true",
        )
    };
    let catalog = catalog(
        &(query("pods", "list: {apiVersion: v1, kind: Pod}") + &lonely("one") + &lonely("two")),
    );
    let services = [
        object("Service", "a/s", json!({})),
        object("Service", "b/s", json!({})),
    ];

    let report = examine_with(
        &catalog,
        &services,
        &Canned {
            forbidden: Some("Pod"),
            ..Canned::default()
        },
    );
    let [error] = report.errors() else {
        panic!("{report:?}")
    };
    assert_eq!(
        (error.message(), error.rules().collect()),
        ("Pod is forbidden", vec!["p/one", "p/two"])
    );
    assert!(report.findings().is_empty());

    let objects = project(&catalog, &services);
    let partial = Snapshot::from_iter(objects.clone());
    for report in [
        catalog
            .examine(&objects, &partial, now())
            .now_or_never()
            .unwrap(),
        catalog.detect(&objects[0], now()),
    ] {
        assert_eq!(
            (
                report.findings().len(),
                report.skipped().len(),
                report.errors().len()
            ),
            (0, 2, 0)
        );
    }
    assert_eq!(examine(&catalog, &services).findings().len(), 4);
}

#[test]
fn an_optional_query_forgives_a_missing_source_but_not_a_failed_one() {
    let rules = query("pods", "list: {apiVersion: v1, kind: Pod}\noptional: true")
        + &query(
            "node",
            "get: {apiVersion: v1, kind: Node, name: \"'n'\"}\noptional: true",
        )
        + &detection(
            "d",
            "Service",
            "with: {pods: pods, node: node}\nwhen: pods.size() == 0 && !node.hasValue()",
        );
    let catalog = catalog(&rules);
    let services = [object("Service", "a/s", json!({}))];

    let alone = catalog.detect(&project(&catalog, &services)[0], now());
    assert_eq!((alone.findings().len(), alone.skipped().len()), (1, 0));

    let reader = Canned {
        forbidden: Some("Pod"),
        ..Canned::default()
    };
    let blind = examine_with(&catalog, &services, &reader);
    assert_eq!((blind.findings().len(), blind.errors().len()), (0, 1));
}

#[test]
fn a_query_in_evidence_loses_only_its_field() {
    let rules = query("log", "logs: {}")
        + &detection(
            "d",
            "Pod",
            "with: {log: log}\nwhen: 'true'\nevidence: {log: log, n: '1'}",
        );
    let report = to_json(&examine(
        &catalog(&rules),
        &[object("Pod", "a/p", json!({}))],
    ));
    assert_eq!(
        (&report["findings"][0]["evidence"], &report["skipped"]),
        (&json!({"n": 1}), &json!([]))
    );
}

#[test]
fn many_objects_cost_one_request() {
    let rules = query("pods", "list: {apiVersion: v1, kind: Pod}")
        + &query(
            "up",
            "promql: {template: up, match: {service: object.metadata.name}, required: true}",
        )
        + &detection(
            "d",
            "Service",
            "with: {pods: pods, up: up}\nwhen: pods == [] && up[0].value == 0.0",
        );
    let sample = |name: &str, value| Sample::new([("service".to_owned(), name.to_owned())], value);
    let reader = Canned {
        samples: Some(vec![sample("s1", 0.0), sample("s2", 1.0)]),
        ..Canned::default()
    };
    let services: Vec<_> = (0..300)
        .map(|n| object("Service", &format!("n{n}/s{n}"), json!({})))
        .collect();

    let report = examine_with(&catalog(&rules), &services, &reader);
    assert_eq!(reader.asked(), ["Pod in all", "up"]);
    assert_eq!(
        (found(&report), report.skipped().len()),
        (vec!["p/d s1".to_owned()], 1)
    );
}

#[test]
fn an_integer_is_never_rounded_on_its_way_into_promql() {
    let form = "promql: {template: 'up{id=$id}', params: {id: object.id}}";
    let catalog = showing("Pod", form, "q", &PackOptions::unrestricted());
    for (id, asked, errors) in [(1_i64 << 53, 1, 0), ((1 << 53) + 1, 0, 1)] {
        let reader = Canned::default();
        let report = examine_with(
            &catalog,
            &[object("Pod", "a/p", json!({"id": id}))],
            &reader,
        );
        assert_eq!(
            (reader.asked().len(), report.errors().len()),
            (asked, errors)
        );
    }
}

#[test]
fn logs_are_fetched_under_a_budget() {
    let catalog = showing("Pod", "logs: {}", "q", &PackOptions::unrestricted());
    let pods: Vec<_> = (0..210)
        .map(|n| object("Pod", &format!("a/p{n}"), json!({})))
        .collect();
    let reader = Canned {
        log: Some("line"),
        ..Canned::default()
    };
    let report = examine_with(&catalog, &pods, &reader);
    assert_eq!(
        (
            reader.asked().len(),
            report.findings().len(),
            report.errors().len()
        ),
        (200, 200, 1)
    );
}

#[test]
fn a_pack_that_spends_its_budget_takes_nothing_from_another() {
    let pack = |name, logs, when| {
        let rules = query("log", logs)
            + &detection("d", "Pod", &format!("with: {{log: log}}\nwhen: {when}"));
        compile(name, &rules, &PackOptions::unrestricted())
    };
    let catalog = link([
        pack("greedy", "logs: {}", "log != []"),
        // It wants a log that the other pack is refused, and one that comes after all of those.
        pack(
            "same",
            "logs: {}",
            "object.metadata.name == 'p209' && log != []",
        ),
        pack(
            "later",
            "logs: {previous: true}",
            "object.metadata.name == 'p208' && log != []",
        ),
    ]);
    let pods: Vec<_> = (0..210)
        .map(|n| object("Pod", &format!("a/p{n:03}"), json!({})))
        .collect();
    let reader = Canned {
        log: Some("line"),
        ..Canned::default()
    };

    let report = examine_with(&catalog, &pods, &reader);
    let mut others = found(&report);
    others.retain(|line| !line.starts_with("greedy/"));
    assert_eq!(others, ["later/d p208", "same/d p209"]);
    assert_eq!(reader.asked().len(), 202);
    assert_eq!(
        Vec::from_iter(report.errors().iter().flat_map(|it| it.rules())),
        ["greedy/d"]
    );
}

#[test]
fn text_that_no_name_can_be_never_reaches_a_reader() {
    let pod = [object("Pod", "a/p", json!({"text": "../../secrets"}))];
    for form in [
        "logs: {container: object.text}",
        "list: {apiVersion: v1, kind: Pod, namespace: object.text}",
    ] {
        let reader = Canned::default();
        examine_with(
            &showing("Pod", form, "q", &PackOptions::unrestricted()),
            &pod,
            &reader,
        );
        assert!(reader.asked().is_empty(), "{form}");
    }
}

#[test]
fn no_query_sees_into_an_excluded_namespace() {
    let about_node = json!({"involvedObject": {"kind": "Node", "name": "n"}});
    let objects = [
        object("Node", "n", json!({})),
        object("Pod", "shop/open", json!({})),
        object("Pod", "system/hidden", json!({})),
        object("Event", "shop/open", about_node.clone()),
        object("Event", "system/hidden", about_node),
    ];
    let report = |form: &str| {
        let more = "with: {q: q}\nwhen: q == q\nevidence: {q: 'q.map(o, o.metadata.name)'}";
        let rules = query("q", form) + &detection("d", "Node", more);
        let pack = compile("p", &rules, &PackOptions::unrestricted()).unwrap();
        let catalog = Catalog::builder().pack(pack).exclude_namespaces(["system"]);
        to_json(&examine(&catalog.build().unwrap(), &objects))
    };

    for form in ["list: {apiVersion: v1, kind: Pod}", "events: {}"] {
        let shown = &report(form)["findings"][0]["evidence"]["q"];
        assert_eq!(shown, &json!(["open"]), "{form}");
    }
    for form in [
        "list: {apiVersion: v1, kind: Pod, namespace: \"'system'\"}",
        "get: {apiVersion: v1, kind: Pod, namespace: \"'system'\", name: \"'hidden'\"}",
        "logs: {of: \"{'kind': 'Pod', 'metadata': {'namespace': 'system', 'name': 'hidden'}}\"}",
    ] {
        let why = report(form)["skipped"][0]["why"].to_string();
        assert!(why.contains("excluded"), "{form}: {why}");
    }
}

#[test]
fn of_takes_an_embedded_object_and_refuses_a_reference() {
    let spec = json!({
        "embedded": {"kind": "Pod", "metadata": {"namespace": "a", "name": "p"}},
        "reference": {"kind": "Pod", "name": "p"},
    });
    let about_pod = json!({"involvedObject": {"kind": "Pod", "name": "p"}});
    let objects = [
        object("Widget", "a/w", json!({"spec": spec})),
        object("Event", "a/e", about_pod),
    ];
    assert_eq!(
        names("events: {of: object.spec.embedded}", &objects),
        json!(["e"])
    );

    let form = "events: {of: object.spec.reference}";
    let catalog = showing("Widget", form, "q", &PackOptions::default());
    let errors = to_json(&examine(&catalog, &objects))["errors"].to_string();
    assert!(errors.contains("a reference, not an object"), "{errors}");
}
