//! Silences, from the config and from annotations.

use super::linking::{RECENTLY, WIDGETS, widget};
use super::*;
use crate::engine::report::{Finding, Memory};
use crate::engine::select::Silences;

fn silencing(rules: &str, entries: Value) -> Catalog {
    let silences = Silences {
        entries: serde_json::from_value(entries).unwrap(),
        disregards_annotation: false,
    };
    let pack = compile("p", rules, &PackOptions::unrestricted()).unwrap();
    Catalog::builder()
        .pack(pack)
        .silences(silences)
        .build()
        .unwrap()
}

fn names(findings: &[Finding]) -> Vec<&str> {
    findings.iter().map(|it| it.object().name()).collect()
}

#[test]
fn a_silence_takes_what_matches_all_its_keys() {
    let pods = [
        object("Pod", "a/one", owned_by("Deployment", "web")),
        object(
            "Pod",
            "a/two",
            json!({"metadata": {"labels": {"app": "db"}}}),
        ),
        object("Pod", "b/three", json!({})),
    ];
    for (entry, silenced) in [
        (json!({"rule": "p/d"}), &["one", "two", "three"][..]),
        (json!({"rule": "d", "name": "two"}), &["two"]),
        (json!({"rule": "p/*", "namespace": "b"}), &["three"]),
        (json!({"rule": "q/d"}), &[]),
        (json!({"kind": "Deployment", "name": "web"}), &["one"]),
        (json!({"kind": "Pod", "name": "web"}), &[]),
        (json!({"selector": "app=db"}), &["two"]),
        (
            json!({"name": "one", "until": "2026-01-01T00:00:01Z"}),
            &["one"],
        ),
        (json!({"name": "one", "until": "2026-01-01T00:00:00Z"}), &[]),
        (json!({"reason": "It names nothing."}), &[]),
    ] {
        let catalog = silencing(&detection("d", "Pod", "when: 'true'"), json!([entry]));
        let report = examine(&catalog, &pods);
        assert_eq!(names(report.silenced()), silenced, "{entry}");
        assert_eq!(report.findings().len(), 3 - silenced.len(), "{entry}");
    }
}

#[test]
fn objects_keep_only_the_annotation_and_the_labels_that_silences_read() {
    let catalog = silencing(
        &detection("d", "Pod", "when: 'true'"),
        json!([{"selector": "app=db"}]),
    );
    let annotations = json!({"celpack.dev/ignore": "q/other, p/d", "note": "x"});
    let metadata = json!({"annotations": annotations, "labels": {"app": "web", "tier": "x"}});
    let pod = [object("Pod", "a/p", json!({"metadata": metadata}))];
    let kept = &project(&catalog, &pod)[0].to_json()["metadata"];
    assert_eq!(kept["labels"], json!({"app": "web"}));
    assert_eq!(
        kept["annotations"],
        json!({"celpack.dev/ignore": "q/other, p/d"})
    );

    let report = to_json(&examine(&catalog, &pod));
    assert_eq!(
        report["silenced"][0]["silence"],
        json!({"by": "annotation"})
    );
}

#[test]
fn the_symptoms_of_a_silenced_root_are_shown_and_get_no_plan() {
    let fixable =
        |name, needs| widget(name, "broken", json!({"needs": needs, "spec": {"size": 1}}));
    let widgets = [fixable("app", json!(["db"])), fixable("db", json!([]))];
    assert_eq!(examine(&catalog(WIDGETS), &widgets).plans().count(), 1);

    let report = examine(&silencing(WIDGETS, json!([{"name": "db"}])), &widgets);
    assert_eq!(
        (names(report.findings()), names(report.silenced())),
        (vec!["app"], vec!["db"])
    );
    let (app, db) = (&report.findings()[0], &report.silenced()[0]);
    assert_eq!(Vec::from_iter(app.symptom_of()), [db.id()]);
    assert_eq!(report.problems()[0].cause(), "DependencyFailed");
    for finding in [app, db] {
        assert!(finding.diagnoses().iter().all(|it| it.plan().is_none()));
        assert!(finding.diagnoses().iter().any(|it| it.refused().is_some()));
    }
}

#[test]
fn a_silenced_symptom_opens_no_root() {
    let widgets = [
        widget("app", "broken", json!({"needs": ["db"]})),
        widget("db", "broken", json!({"since": RECENTLY})),
    ];
    let report = examine(&silencing(WIDGETS, json!([{"name": "app"}])), &widgets);
    assert_eq!(names(report.pending()), ["db"]);
    assert!(report.problems().is_empty());
}

#[test]
fn a_for_runs_on_under_a_silence() {
    let rules = detection("d", "Pod", "when: 'true'\nfor: 5m");
    let catalog = silencing(
        &rules,
        json!([{"rule": "d", "until": "2026-01-01T00:10:00Z"}]),
    );
    let pods = project(&catalog, &[object("Pod", "a/p", json!({}))]);
    let mut memory = Memory::default();
    let mut look = |time| {
        let report = catalog.examine_with_memory(&pods, &(), time, &mut memory);
        report.now_or_never().unwrap()
    };
    let end = now() + Duration::from_mins(10);
    assert_eq!(look(now()).look_again_at(), Some(end));
    assert_eq!(found(&look(end)), ["p/d p"]);
}
