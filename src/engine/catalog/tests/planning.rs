use super::*;
use crate::engine::action::Reason;
use crate::engine::check::{State, Status};

const SCALE: &str = "---
kind: Action
name: scale
resource: {apiVersion: apps/v1, kind: Deployment}
params: {type: object, properties: {to: {type: integer}, note: {type: string}}}
when: '!has(object.spec.paused)'
patch: [setInteger: {path: spec.replicas, value: $to, min: 1, max: 9}]
check: up
---
kind: Check
name: up
capture: {started: now, was: object.spec.replicas}
succeeds: >-
  object.?status.?conditions.orValue([]).exists(c, c.status == 'True') &&
  started == appliedAt && was == before.spec.replicas && params.to > was
fails: has(object.broken)
stableFor: 2m
timeout: 10m
";

fn proposing(more: &str, params: &str) -> String {
    let propose = format!(
        "with: {{owner: owner}}\nwhen: 'true'\n{more}\npropose: {{action: scale, target: owner, params: {params}}}"
    );
    query("owner", "owner: {apiVersion: apps/v1, kind: Deployment}")
        + &detection("d", "Pod", "when: 'true'")
        + &diagnosis("c", "d", &propose)
        + SCALE
}

fn deployment(generation: i64, mut fields: Value) -> Value {
    fields["metadata"]["generation"] = generation.into();
    fields["spec"]["replicas"] = 2.into();
    object("Deployment", "a/web", fields)
}

/// What became of the proposal for each of two pods.
fn proposals(catalog: &Catalog, fields: Value) -> Vec<Result<Value, Reason>> {
    let pod = |name| object("Pod", name, owned_by("Deployment", "web"));
    let report = examine(catalog, &[pod("a/p1"), pod("a/p2"), deployment(1, fields)]);
    let diagnoses = report
        .findings()
        .iter()
        .map(|finding| &finding.diagnoses()[0]);
    diagnoses
        .map(|it| {
            it.plan()
                .map(|plan| plan.patch())
                .ok_or_else(|| it.refused().unwrap().reason())
        })
        .collect()
}

#[test]
fn there_is_one_plan_for_each_target_and_field() {
    let patch = json!([{"op": "replace", "path": "/spec/replicas", "value": 3}]);
    assert_eq!(
        proposals(&catalog(&proposing("", "{to: '3'}")), json!({})),
        [Ok(patch), Err(Reason::Duplicate)]
    );
}

#[test]
fn a_plan_is_withheld_and_the_cause_kept() {
    let doubt = query("up", "promql: {template: up}")
        + &diagnosis("leak", "d", "with: {up: up}\nwhen: up != []");
    let plain = proposing("", "{to: '3'}");
    let cases = [
        (
            catalog(&(proposing("unless: [leak]", "{to: '3'}") + &doubt)),
            json!({}),
            Reason::Withheld,
        ),
        (
            catalog(&proposing("unless: [absent/rule]", "{to: '3'}")),
            json!({}),
            Reason::Withheld,
        ),
        (
            catalog(&proposing("", "{to: '30'}")),
            json!({}),
            Reason::Bound,
        ),
        (
            catalog(&proposing("", "{to: object.nope}")),
            json!({}),
            Reason::Unevaluated,
        ),
        (
            catalog(&proposing("", "{to: '3', note: \"'password=hunter2'\"}")),
            json!({}),
            Reason::Schema,
        ),
        (
            catalog(&plain),
            json!({"spec": {"paused": true}}),
            Reason::Precondition,
        ),
        (
            link([compile("p", &plain, &PackOptions::default())]),
            json!({}),
            Reason::NotGranted,
        ),
    ];
    for (catalog, fields, reason) in cases {
        assert_eq!(proposals(&catalog, fields)[0], Err(reason));
    }
}

/// Scales generation 1, and gives the status after each look, at so many minutes. The state is
/// stored and read back in between.
fn statuses(looks: &[(u64, Value)]) -> Vec<Status> {
    let catalog = catalog(SCALE);
    let read = |object: Value| project(&catalog, &[object]).remove(0);
    let before = read(deployment(1, json!({})));
    let plan = catalog
        .plan("p/scale", &before, &json!({"to": 3}), &(), now())
        .now_or_never()
        .unwrap();
    let started = catalog
        .start_check(&plan.unwrap(), &before, &(), now())
        .now_or_never()
        .unwrap();
    let mut state = started.unwrap().unwrap();
    state.patched(&read(deployment(2, json!({}))));

    let look = |(minutes, object): &(u64, Value)| {
        state = serde_json::from_str::<State>(&json!(state).to_string()).unwrap();
        let at = now() + Duration::from_secs(minutes * 60);
        catalog
            .check(&mut state, &read(object.clone()), &(), at)
            .now_or_never()
            .unwrap()
    };
    looks.iter().map(look).collect()
}

fn ready(generation: i64, observed: i64) -> Value {
    let condition = json!({"type": "Ready", "status": "True", "observedGeneration": observed});
    deployment(generation, json!({"status": {"conditions": [condition]}}))
}

#[test]
fn a_check_passes_only_after_an_unbroken_stretch() {
    let looks = [
        (1, ready(2, 2)),
        (2, deployment(2, json!({}))),
        (3, ready(2, 2)),
        (4, ready(2, 2)),
        (5, ready(2, 2)),
    ];
    let mut expected = vec![Status::Pending; 4];
    expected.push(Status::Passed);
    assert_eq!(statuses(&looks), expected);
}

#[test]
fn a_check_never_passes_on_stale_status() {
    let mut behind = ready(2, 2);
    behind["status"]["observedGeneration"] = "1".into();
    for stale in [ready(2, 1), ready(1, 1), behind, deployment(2, json!({}))] {
        let looks = [1, 5, 10].map(|minutes| (minutes, stale.clone()));
        assert_eq!(
            statuses(&looks),
            [Status::Pending, Status::Pending, Status::TimedOut],
            "{stale}"
        );
    }
}

#[test]
fn a_failure_wins_and_is_final() {
    let (mut broken, mut replaced) = (ready(2, 2), ready(2, 2));
    broken["broken"] = true.into();
    replaced["metadata"]["uid"] = "another".into();
    for failure in [broken, replaced] {
        assert_eq!(
            statuses(&[(1, failure), (2, ready(2, 2)), (9, ready(2, 2))]),
            [Status::Failed; 3]
        );
    }
}

#[test]
fn a_stored_check_holds_no_secret_and_nothing_that_it_does_not_read() {
    let rules = SCALE.replace("has(object.broken)", "before.note == ''");
    let catalog = catalog(&(rules + &detection("d", "Deployment", "when: object.other == ''")));
    let fields = json!({"note": "postgres://app:hunter2@db", "other": "unread"});
    let before = project(&catalog, &[deployment(1, fields)]).remove(0);
    let start = async {
        let params = json!({"to": 3});
        let plan = catalog.plan("p/scale", &before, &params, &(), now()).await;
        catalog.start_check(&plan?, &before, &(), now()).await
    };
    let stored = json!(start.now_or_never().unwrap().unwrap()).to_string();
    assert!(stored.contains("app:[REDACTED]@db"), "{stored}");
    assert!(!stored.contains("unread"), "{stored}");
}

#[test]
fn a_precondition_and_a_check_say_why_in_words() {
    let catalog = catalog(
        "---
kind: Action
name: scale
resource: {apiVersion: apps/v1, kind: Deployment}
when:
  - {expression: has(object.note), message: It has no note.}
  - {expression: object.note == 'go', message: Its note says to wait.}
patch: [setInteger: {path: spec.replicas, value: 3, min: 1, max: 9}]
check: up
---
kind: Check
name: up
succeeds:
  - {expression: has(object.note), message: The note is gone.}
  - {expression: object.note == 'done', message: The work goes on.}
fails:
  - {expression: has(object.lost), message: It is lost.}
  - {expression: has(object.broken), message: It is broken.}
timeout: 10m
",
    );
    let (params, go) = (json!({}), json!({"note": "go"}));
    let read = |fields| project(&catalog, &[deployment(1, fields)]).remove(0);
    let plan = |object| {
        catalog
            .plan("p/scale", object, &params, &(), now())
            .now_or_never()
            .unwrap()
    };
    let [bare, waiting, before] = [json!({}), json!({"note": "no"}), go.clone()].map(read);
    assert_eq!(
        plan(&bare).unwrap_err().to_string(),
        "precondition: It has no note."
    );
    assert_eq!(
        plan(&waiting).unwrap_err().message(),
        "Its note says to wait."
    );

    let plan = plan(&before).unwrap();
    let started = catalog
        .start_check(&plan, &before, &(), now())
        .now_or_never();
    let started = started.unwrap().unwrap().unwrap();
    for (fields, status, detail) in [
        (json!({}), Status::Pending, "The note is gone."),
        (go, Status::Pending, "The work goes on."),
        (
            json!({"note": "done", "broken": 1}),
            Status::Failed,
            "It is broken.",
        ),
        (json!({"note": "done"}), Status::Passed, "`succeeds` holds"),
    ] {
        let mut state = started.clone();
        catalog
            .check(&mut state, &read(fields), &(), now())
            .now_or_never()
            .unwrap();
        assert_eq!((state.status(), state.detail()), (status, detail));
    }
}
