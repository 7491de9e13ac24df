//! Symptoms, roots and problems.

use super::*;
use crate::engine::action::Reason;
use crate::engine::query::ObjectRef;
use crate::engine::report::Finding;

/// A Widget is at fault as its `fault` says, follows from those in `needs`, and blames `blames`.
pub(super) const WIDGETS: &str = "
kind: Function
name: named
params: [name]
returns: \"{'apiVersion': 'acme.example/v1', 'kind': 'Widget', 'name': name}\"
---
kind: Detection
name: broken
resource: {apiVersion: acme.example/v1, kind: Widget}
when: object.fault == 'broken'
for: 10m
since: object.?since.optMap(it, timestamp(it))
severity: warning
reason: Broken
summary: It is broken.
---
kind: Detection
name: down
resource: {apiVersion: acme.example/v1, kind: Widget}
when: object.?fault.orValue('') == 'down'
symptomOf: {objects: 'object.?after.orValue([]).map(it, named(it))'}
severity: critical
reason: Down
summary: It is down.
---
kind: Detection
name: dusty
resource: {apiVersion: acme.example/v1, kind: Widget}
when: object.?fault.orValue('') == 'dusty'
severity: info
reason: Dusty
summary: It is dusty.
---
kind: Diagnosis
name: follows
explains: [broken]
when: has(object.needs)
cause: DependencyFailed
summary: What it needs has failed.
symptomOf: {objects: 'object.needs.map(it, named(it))'}
---
kind: Diagnosis
name: blames
explains: [broken]
unless: [follows]
when: has(object.blames)
cause: Blamed
summary: Another is to blame.
culprit: named(object.blames)
---
kind: Diagnosis
name: small
explains: [broken]
when: has(object.spec)
cause: TooSmall
summary: It is too small.
propose: {action: grow, params: {to: '5'}}
---
kind: Action
name: grow
resource: {apiVersion: acme.example/v1, kind: Widget}
params: {type: object, properties: {to: {type: integer}}}
patch: [setInteger: {path: spec.size, value: $to, min: 1, max: 9}]
";

pub(super) const RECENTLY: &str = "2025-12-31T23:59:00Z";

pub(super) fn widget(name: &str, fault: &str, mut fields: Value) -> Value {
    fields["fault"] = fault.into();
    if fields.get("since").is_none() {
        fields["since"] = "2025-12-31T00:00:00Z".into();
    }
    object("Widget", &format!("a/{name}"), fields)
}

fn broken(name: &str, needs: &[&str]) -> Value {
    widget(name, "broken", json!({"needs": needs}))
}

fn fixable(name: &str, needs: &[&str]) -> Value {
    widget(name, "broken", json!({"needs": needs, "spec": {"size": 1}}))
}

fn down(name: &str) -> Value {
    widget(name, "down", json!({}))
}

/// Each problem as `roots < symptoms`.
fn problems(report: &Report) -> Vec<String> {
    let names = |positions: &[usize]| {
        let names = positions
            .iter()
            .map(|&at| report.findings()[at].object().name());
        names.collect::<Vec<_>>().join(" ")
    };
    let problems = report.problems().iter();
    problems
        .map(|it| match it.findings().split_at(it.roots().len()) {
            (roots, []) => names(roots),
            (roots, symptoms) => format!("{} < {}", names(roots), names(symptoms)),
        })
        .collect()
}

fn on<'r>(report: &'r Report, name: &str) -> &'r Finding {
    let mut all = report.findings().iter().chain(report.pending());
    all.find(|it| it.object().name() == name && it.rule().starts_with("p/"))
        .unwrap()
}

fn causes(finding: &Finding) -> Vec<&str> {
    finding.diagnoses().iter().map(|it| it.cause()).collect()
}

fn is_withheld(finding: &Finding) -> bool {
    let mut refusals = finding.diagnoses().iter().filter_map(|it| it.refused());
    refusals.any(|it| it.reason() == Reason::Withheld)
}

fn scan(objects: &[Value]) -> Report {
    examine(&catalog(WIDGETS), objects)
}

/// A pack that finds fault with each Widget that has the field `mark`.
fn other_pack(mark: &str, more: &str, is_builtin: bool) -> Result<Pack, Error> {
    let options = PackOptions {
        is_builtin,
        ..PackOptions::unrestricted()
    };
    let rules = detection("marked", "Widget", &format!("when: has(object.{mark})")) + more;
    compile("q", &rules, &options)
}

#[test]
fn a_chain_is_one_problem_with_its_root_first() {
    let report = scan(&[
        broken("app", &["db"]),
        broken("db", &["disk"]),
        widget("disk", "broken", json!({})),
    ]);
    assert_eq!(problems(&report), ["disk < db app"]);
    assert_eq!(
        Vec::from_iter(on(&report, "app").symptom_of()),
        [on(&report, "db").id()]
    );

    let json = to_json(&report);
    assert_eq!(json["time"], "2026-01-01T00:00:00Z");
    assert_eq!(
        json["findings"][0]["symptomOf"],
        json!([on(&report, "db").id()])
    );
    assert_eq!(json["problems"][0]["subject"]["name"], "disk");
    assert_eq!(json["problems"][0]["cause"], "Broken");
}

#[test]
fn a_diagnosis_whose_link_finds_no_root_is_dropped() {
    for root in [
        widget("db", "dusty", json!({})),
        widget("db", "", json!({})),
        down("other"),
    ] {
        let report = scan(&[fixable("app", &["db"]), root]);
        assert_eq!(causes(on(&report, "app")), ["TooSmall"]);
        assert_eq!(report.plans().count(), 1);
    }
}

#[test]
fn a_detection_stays_whether_or_not_its_link_finds_a_root() {
    let symptom = widget("app", "down", json!({"after": ["db"]}));
    assert_eq!(problems(&scan(std::slice::from_ref(&symptom))), ["app"]);
    assert_eq!(problems(&scan(&[symptom, down("db")])), ["db < app"]);
}

#[test]
fn reasons_narrow_a_link() {
    let rules = WIDGETS.replace(
        "needs.map(it, named(it))'",
        "needs.map(it, named(it))', reasons: [Down]",
    );
    let objects = [
        broken("app", &["db", "disk"]),
        down("db"),
        broken("disk", &[]),
    ];
    assert_eq!(
        problems(&examine(&catalog(&rules), &objects)),
        ["db < app", "disk"]
    );
}

#[test]
fn a_culprit_is_followed_for_grouping_alone() {
    let app = widget(
        "app",
        "broken",
        json!({"blames": "db", "spec": {"size": 1}}),
    );
    let report = scan(&[app.clone(), broken("db", &["disk"]), down("disk")]);
    assert_eq!(problems(&report), ["disk < db app"]);
    assert_eq!(report.plans().count(), 1);

    let report = scan(&[app, widget("db", "broken", json!({"since": RECENTLY}))]);
    assert_eq!(report.pending().len(), 1, "it opens nothing");
    assert_eq!(report.problems()[0].subject().name(), "db");
}

#[test]
fn a_culprit_that_owns_the_object_is_no_cause() {
    let mut fields = owned_by("Widget", "set");
    fields["blames"] = "set".into();
    let report = scan(&[widget("app", "broken", fields), down("set")]);
    assert_eq!(on(&report, "app").symptom_of().count(), 0);
    assert_eq!(problems(&report), ["app set"], "the diagnosed root leads");
    assert_eq!(report.problems()[0].cause(), "Blamed");
    assert_eq!(report.problems()[0].subject().name(), "set");
}

#[test]
fn an_owner_of_an_owner_is_no_cause_either() {
    let more = "with: {top: top}\nwhen: top.hasValue()\nculprit: top";
    let rules = [
        query("top", "owner: {apiVersion: acme.example/v1, kind: Widget}"),
        detection("pod", "Pod", "when: 'true'"),
        detection("widget", "Widget", "when: 'true'"),
        diagnosis("c", "pod", more),
    ];
    let objects = [
        object("Pod", "a/pod", owned_by("ReplicaSet", "set")),
        object("ReplicaSet", "a/set", owned_by("Deployment", "web")),
        object("Deployment", "a/web", owned_by("Widget", "top")),
        object("Widget", "a/top", json!({})),
    ];
    assert_eq!(
        problems(&examine(&catalog(&rules.concat()), &objects)),
        ["pod top"]
    );
}

#[test]
fn unless_waits_for_the_link_and_drops_the_links_of_what_it_replaces() {
    let app = widget("app", "broken", json!({"needs": ["db"], "blames": "cache"}));
    let report = scan(&[app.clone(), down("cache")]);
    assert_eq!(causes(on(&report, "app")), ["Blamed"]);
    assert_eq!(problems(&report), ["cache < app"]);

    let report = scan(&[app, down("cache"), down("db")]);
    assert_eq!(causes(on(&report, "app")), ["DependencyFailed"]);
    assert_eq!(problems(&report), ["db < app", "cache"]);
}

#[test]
fn a_root_outside_the_scope_is_examined() {
    let catalog = catalog(WIDGETS);
    let all = [
        fixable("app", &["db"]),
        broken("db", &["disk"]),
        down("disk"),
        down("other"),
    ];
    let all = project(&catalog, &all);
    let reader = Snapshot::from_iter(all.clone());
    let report = catalog
        .examine(&all[..1], &reader, now())
        .now_or_never()
        .unwrap();
    assert_eq!(problems(&report), ["disk < db app"]);
    assert_eq!(report.objects(), 1);
}

#[test]
fn a_plan_is_withheld_while_its_root_stands_or_cannot_be_examined() {
    assert!(is_withheld(on(
        &scan(&[fixable("app", &["db"]), down("db")]),
        "app"
    )));

    // `broken` fails on a Widget that has no `fault`.
    let report = scan(&[fixable("app", &["db"]), object("Widget", "a/db", json!({}))]);
    assert!(is_withheld(on(&report, "app")));

    let catalog = catalog(WIDGETS);
    let app = project(&catalog, &[fixable("app", &["db"])]);
    assert!(is_withheld(on(&catalog.detect(&app[0], now()), "app")));
    let reader = Canned {
        forbidden: Some("Widget"),
        ..Canned::default()
    };
    let report = catalog
        .examine(&app, &reader, now())
        .now_or_never()
        .unwrap();
    assert!(is_withheld(on(&report, "app")));
    assert_eq!(
        report.errors()[0].to_string(),
        "p/follows: Widget is forbidden"
    );

    let unreadable = widget("app", "broken", json!({"needs": 7, "spec": {"size": 1}}));
    assert!(is_withheld(on(&scan(&[unreadable]), "app")));
}

#[test]
fn a_withheld_plan_does_not_make_another_a_duplicate() {
    let rules = WIDGETS.replace(
        "propose: {action: grow,",
        "with: {set: set}\npropose: {action: grow, target: set,",
    ) + &query(
        "set",
        "get: {apiVersion: acme.example/v1, kind: Widget, name: \"'set'\"}",
    );
    let set = widget("set", "", json!({"spec": {"size": 1}}));
    let report = examine(
        &catalog(&rules),
        &[fixable("a", &["db"]), fixable("b", &[]), down("db"), set],
    );
    assert!(is_withheld(on(&report, "a")));
    assert!(on(&report, "b").diagnoses()[0].plan().is_some());
}

#[test]
fn a_cycle_is_one_problem_and_keeps_its_plans() {
    let report = scan(&[
        fixable("a", &["b"]),
        fixable("b", &["a"]),
        fixable("c", &["a"]),
    ]);
    assert_eq!(report.problems().len(), 1);
    assert_eq!(report.problems()[0].roots().len(), 2);
    assert_eq!(
        Vec::from_iter(report.plans().map(|it| it.target().name())),
        ["a", "b"]
    );
}

#[test]
fn a_symptom_of_two_problems_goes_under_the_first() {
    let objects = [
        broken("app", &["x", "y"]),
        down("x"),
        down("y"),
        broken("job", &["y"]),
    ];
    assert_eq!(problems(&scan(&objects)), ["y < app job", "x"]);
}

#[test]
fn problems_are_ordered_by_severity_then_reach_then_age() {
    let since = |name, time| widget(name, "broken", json!({"since": time}));
    let created = |name, time| {
        widget(
            name,
            "down",
            json!({"metadata": {"creationTimestamp": time}}),
        )
    };
    let objects = [
        since("a-old", "2025-01-01T00:00:00Z"),
        since("b-new", "2025-06-01T00:00:00Z"),
        since("c-wide", "2024-01-01T00:00:00Z"),
        broken("app", &["c-wide"]),
        created("d-old", "2023-01-01T00:00:00Z"),
        created("e-new", "2023-06-01T00:00:00Z"),
    ];
    assert_eq!(
        problems(&scan(&objects)),
        ["e-new", "d-old", "c-wide < app", "b-new", "a-old"]
    );
}

#[test]
fn a_problem_keeps_its_id_when_pods_are_replaced() {
    let id = |name, owner| {
        scan(&[widget(name, "down", owned_by("Widget", owner))]).problems()[0]
            .id()
            .to_owned()
    };
    assert_eq!(id("web-1", "web"), id("web-2", "web"));
    assert_ne!(id("web-1", "web"), id("web-1", "db"));
}

#[test]
fn a_pending_finding_is_diagnosed_but_gets_no_plan() {
    let young = [widget(
        "db",
        "broken",
        json!({"since": RECENTLY, "spec": {"size": 1}}),
    )];
    let report = scan(&young);
    assert_eq!(causes(&report.pending()[0]), ["TooSmall"]);
    assert!(is_withheld(&report.pending()[0]));

    let report = examine(
        &catalog(WIDGETS).without_waiting(),
        &[young[0].clone(), fixable("old", &[])],
    );
    assert_eq!(found(&report), ["p/broken db", "p/broken old"]);
    assert_eq!(
        Vec::from_iter(report.plans().map(|it| it.target().name())),
        ["old"]
    );
}

#[test]
fn an_open_symptom_opens_its_pending_roots() {
    let db = widget(
        "db",
        "broken",
        json!({"since": RECENTLY, "needs": ["disk"]}),
    );
    let disk = widget(
        "disk",
        "broken",
        json!({"since": RECENTLY, "spec": {"size": 1}}),
    );
    assert_eq!(scan(&[db.clone(), disk.clone()]).pending().len(), 2);

    let report = scan(&[broken("app", &["db"]), db, disk]);
    assert_eq!(problems(&report), ["disk < db app"]);
    assert!(is_withheld(on(&report, "disk")));
    assert_eq!(report.look_again_at(), Some(now() + Duration::from_mins(9)));
}

#[test]
fn another_packs_root_groups_a_finding_and_does_no_more() {
    let app = widget(
        "app",
        "broken",
        json!({"needs": ["db"], "blames": "cache", "spec": {"size": 1}}),
    );
    let objects = [app, widget("db", "", json!({"mark": 1}))];
    let with = |is_builtin| {
        let own = compile("p", WIDGETS, &PackOptions::unrestricted());
        examine(&link([own, other_pack("mark", "", is_builtin)]), &objects)
    };
    let report = with(false);
    assert_eq!(problems(&report), ["db < app"]);
    assert_eq!(
        causes(on(&report, "app")),
        ["DependencyFailed", "Blamed", "TooSmall"]
    );
    assert_eq!(report.plans().count(), 1);

    let report = with(true);
    assert_eq!(causes(on(&report, "app")), ["DependencyFailed", "TooSmall"]);
    assert_eq!(report.plans().count(), 0);
}

#[test]
fn another_packs_link_neither_stops_nor_starts_a_plan() {
    let theirs = diagnosis(
        "theirs",
        "p/broken",
        "when: has(object.theirs)\nsymptomOf: {objects: \"{'apiVersion': object.apiVersion, 'kind': 'Widget', 'name': object.theirs}\"}",
    );
    let own = compile("p", WIDGETS, &PackOptions::unrestricted());
    let catalog = link([own, other_pack("mark", &theirs, false)]);

    let app = widget(
        "app",
        "broken",
        json!({"theirs": "db", "spec": {"size": 1}}),
    );
    let report = examine(&catalog, &[app, down("db")]);
    assert_eq!(problems(&report), ["db < app"]);
    assert_eq!(report.plans().count(), 1);

    let closing_a_cycle = widget("db", "broken", json!({"theirs": "app"}));
    let report = examine(&catalog, &[fixable("app", &["db"]), closing_a_cycle]);
    assert_eq!(report.problems()[0].roots().len(), 2);
    assert_eq!(report.plans().count(), 0);
}

#[test]
fn a_link_into_another_namespace_needs_the_grant() {
    let rules = WIDGETS.replace("'name': name}", "'name': name, 'namespace': 'b'}");
    let objects = [
        broken("app", &["db"]),
        object("Widget", "b/db", json!({"fault": "down"})),
    ];
    assert_eq!(problems(&examine(&catalog(&rules), &objects)), ["db < app"]);

    let report = examine(
        &link([compile("p", &rules, &PackOptions::default())]),
        &objects,
    );
    assert_eq!(problems(&report), ["db", "app"]);
    assert_eq!(
        report.skipped()[0].why(),
        "the pack has no `otherNamespaces` grant"
    );
}

#[test]
fn a_cluster_scoped_owner_is_given_no_namespace() {
    let catalog = catalog(&detection("d", "Pod", "when: 'true'"));
    let pod = |name| object("Pod", name, owned_by("Widget", "main"));
    for objects in [
        [pod("a/p"), pod("b/p")],
        [pod("a/p"), object("Widget", "main", json!({}))],
    ] {
        let report = examine(&catalog, &objects);
        assert_eq!(report.problems().len(), 1);
        assert_eq!(report.problems()[0].subject().to_string(), "Widget main");
    }
    let report = examine(
        &catalog,
        &[object("Pod", "a/p", owned_by("Namespace", "main"))],
    );
    assert_eq!(report.problems()[0].subject().to_string(), "Namespace main");
    let report = examine(&catalog, &[pod("a/p")]);
    assert_eq!(report.problems()[0].subject().to_string(), "Widget a/main");
}

#[test]
fn a_chain_or_a_ring_of_a_hundred_thousand_is_one_problem() {
    const LENGTH: usize = 100_000;

    // Copies of one real finding, since evaluating as many takes a debug build a minute.
    let catalog = catalog(WIDGETS);
    let app = project(&catalog, &[widget("app", "down", json!({"after": ["db"]}))]);
    let model = catalog.detect(&app[0], now()).findings()[0].clone();
    for (ring, roots) in [(LENGTH + 1, 1), (LENGTH, LENGTH)] {
        let mut report = catalog.report(now());
        report.findings.extend((0..LENGTH).map(|at| {
            let mut finding = model.clone();
            let (version, (_, kind, namespace, _)) =
                (model.object.api_version(), model.object.identity());
            let named = |at: usize| ObjectRef::new(version, kind, namespace, &at.to_string(), None);
            (finding.id, finding.object) = (at.to_string(), named(at));
            finding.leads.link.as_mut().unwrap().objects[0] = named((at + 1) % ring);
            finding
        }));
        let report = report.finish();
        assert_eq!(report.problems().len(), 1);
        assert_eq!(report.problems()[0].findings().len(), LENGTH);
        assert_eq!(report.problems()[0].roots().len(), roots);
    }
}

#[test]
fn another_pack_does_not_start_a_plan_by_displacing_a_fallback() {
    let rules = WIDGETS.replace("reason: Down", "reason: Down\nfallback: true");
    let catalog = link([
        compile("p", &rules, &PackOptions::unrestricted()),
        other_pack("mark", "", false),
    ]);
    let with = |fault| {
        examine(
            &catalog,
            &[
                fixable("app", &["db"]),
                widget("db", fault, json!({"mark": 1})),
            ],
        )
    };
    assert!(is_withheld(on(&with("down"), "app")));
    assert_eq!(with("").plans().count(), 1, "nor does it stop one");
}

#[test]
fn a_plan_is_withheld_if_its_root_may_be_what_could_not_be_read() {
    let catalog = catalog(WIDGETS);
    let plans = |more: &str| {
        let lines = format!("{}\n{more}\n", fixable("app", &["db"]));
        let scan = crate::runtime::scan::Scan::new(&catalog, now());
        let report = scan.run(vec![crate::runtime::scan::Input::bytes("dump", lines)], &());
        report.now_or_never().unwrap().unwrap().plans().count()
    };
    assert_eq!((plans(""), plans(r#"{"kind": "Widget", oops}"#)), (1, 0));
}
