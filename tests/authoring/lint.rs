//! What each kind of document sees, and how problems are reported.

use std::fs;

use serde_json::json;

use crate::support::{Run, celpack, repo};
use crate::{MANIFEST, assert_problems, detection, lint, pack, widget_crd};

const SIZED: &str = "{spec: {type: object, required: [size], properties: {size: {type: integer}}}}";

/// One document of each kind, with every variable in use and no mistake.
pub(crate) const WHOLE: &str = r#"
kind: Detection
name: oom-killed
resource: {apiVersion: v1, kind: Pod}
forEach: object.?status.?containerStatuses.orValue([])
key: item.name
let:
  reason: last.?reason.orValue('')
  last: item.?state.?terminated.or(item.?lastState.?terminated)
with: {events: events, lines: lines, usage: usage, siblings: siblings}
when: reason == 'OOMKilled' && has(item.containerID)
for: 1m
since: last.?finishedAt.optMap(t, timestamp(t))
severity: warning
reason: OOMKilled
summary: Killed.
evidence:
  id: item.containerID + object.status.qosClass
  event: events[?0].?message
  line: lines.filter(line, line.startsWith('panic'))
  usage: usage.map(sample, sample.value * 2.0)
  nodes: siblings.map(pod, pod.spec.nodeName)
---
{kind: Query, name: events, events: {}}
---
{kind: Query, name: lines, logs: {container: item.name}}
---
{kind: Query, name: usage, promql: {template: up, match: {pod: object.metadata.name}}}
---
{kind: Query, name: siblings, list: {apiVersion: v1, kind: Pod, where: has(candidate.spec.nodeName)}}
---
{kind: Query, name: deployment, owner: {apiVersion: apps/v1, kind: Deployment}}
---
kind: Diagnosis
name: limit-too-low
explains: [p/oom-killed]
with: {owner: deployment}
let:
  limit: object.spec.containers.filter(c, c.name == item.name)[?0].?resources.?limits.?memory
when: limit.hasValue() && item.containerID != ''
cause: MemoryLimitTooLow
summary: Too low.
culprit: owner
propose:
  action: set-limit
  target: owner
  when: owner.?spec.?replicas.orValue(0) > 0
  params:
    container: item.name
    limit: string(int(quantity(limit.value()).asApproximateFloat() * settings.growth))
---
kind: Action
name: set-limit
description: Sets a limit.
resource: {apiVersion: apps/v1, kind: Deployment}
params:
  type: object
  required: [container, limit]
  properties: {container: {type: string}, limit: {type: string}}
when: "!object.spec.?paused.orValue(false) && params.container != ''"
patch:
  - setQuantity:
      path: spec.template.spec.containers[name=$container].resources.limits.memory
      value: $limit
      min: 64Mi
      max: 8Gi
check: rolled-out
---
kind: Check
name: rolled-out
capture: {wanted: object.spec.replicas}
succeeds: object.fresh() && object.?status.?updatedReplicas.orValue(0) == wanted
fails: now - appliedAt > duration('1m') && before.spec.strategy.type == params.limit
timeout: 15m
"#;

#[test]
fn a_sound_pack_draws_no_word() {
    let dir = pack(&[WHOLE]);
    let outcome = celpack().arg("lint").arg(dir.path()).run().exits(0);
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("ok\n", ""));
}

#[test]
fn every_variable_and_every_expression_is_typed() {
    #[rustfmt::skip]
    let slips = [
        ("?containerStatuses", "?containerStatusses", "did you mean `containerStatuses`?"),
        ("?containerStatuses.orValue([])", "?phase.orValue('')", "`forEach` must be list"),
        ("key: item.name", "key: item.nam", "did you mean `name`?"),
        ("last.?reason", "last.?reasn", "did you mean `reason`?"),
        ("t, timestamp(t)", "t, t", "`since` must be timestamp, not string"),
        ("?message", "?mesage", "did you mean `message`?"),
        ("line.startsWith('panic')", "line > 1", "string and int"),
        ("sample.value", "sample.valu", "did you mean `value`?"),
        ("pod.spec.nodeName", "pod.spec.nodName", "did you mean `nodeName`?"),
        ("container: item.name}", "container: item.restartCount}", "`container` must be string"),
        ("pod: object.metadata.name", "pod: object.metadata.nam", "did you mean `name`?"),
        ("where: has(", "where: candidate.metadata.name && has(", "must be bool"),
        ("culprit: owner", "culprit: item.name", "`culprit` must be map"),
        ("?replicas.", "?replica.", "did you mean `replicas`?"),
        ("settings.growth", "settings.grwth", "did you mean `growth`?"),
        ("settings.growth", "(settings.growth * 2)", "double and int"),
        ("container: item.name\n", "container: item.ready\n", "the parameter `container` must be string"),
        ("container: item.name\n", "contaner: item.name\n", "has no parameter `contaner`"),
        ("    container: item.name\n", "", "needs the parameter `container`"),
        ("params.container", "params.contaner", "did you mean `container`?"),
        ("== wanted", "== wanted.size()", "there is no `int.size()`"),
        ("before.spec.strategy", "before.spec.stratgy", "did you mean `strategy`?"),
        ("now - appliedAt", "appliedAt", "timestamp and duration"),
        ("limits.memory\n      value", "limit.memory\n      value", "did you mean `limits`?"),
    ];
    for (right, wrong, words) in slips {
        assert_eq!(WHOLE.matches(right).count(), 1, "{right}");
        let report = lint(pack(&[&WHOLE.replace(right, wrong)]).path(), &[]);
        assert!(
            report["errors"].to_string().contains(words),
            "{wrong}: {report:#}"
        );
    }
}

#[test]
fn one_run_reports_every_problem_with_its_place() {
    let dir = pack(&[
        &detection(
            "a",
            "v1 Pod",
            "when: >-\n  true &&\n  object.statuss.phase == 'Failed'",
        ),
        &detection(
            "b",
            "v1 Pod",
            "when: objekt.ready\nevidence: {c: 'nope(1)', d: '1 +'}",
        ),
        &detection("c", "v1 Pod", "wen: 'true'"),
        &detection("d", "v1 Pod", "when: object.status.phase"),
    ]);
    let report = lint(dir.path(), &[]);
    let errors = [
        "`status`?",
        "`object`?",
        "nope",
        "\"line\":18",
        "`when`?",
        "must be bool",
    ];
    assert_problems(&report, &errors, &["`object.status` may be absent"]);

    let first = &report["errors"][0];
    let file = dir.path().join("rules.yaml");
    assert_eq!(
        json!([first["file"], first["line"], first["column"]]),
        json!([file, 9, 10])
    );
}

#[test]
fn a_broken_manifest_hides_no_other_problem() {
    let dir = pack(&[&detection("a", "v1 Pod", "when: has(object.spek)")]);
    fs::write(dir.path().join("pack.yaml"), "kind: Pack").unwrap();
    assert_problems(&lint(dir.path(), &[]), &["pack.yaml", "`spec`?"], &[]);
}

#[test]
fn a_lazy_variable_is_judged_where_it_is_used() {
    let rule = |when| {
        let rest =
            format!("let: {{node: object.spec.nodeName}}\nwhen: {when}\nevidence: {{n: node}}");
        lint(pack(&[&detection("a", "v1 Pod", &rest)]).path(), &[])
    };
    assert_problems(&rule("has(object.spec.nodeName)"), &[], &[]);
    assert_problems(
        &rule("has(object.spec.priority)"),
        &[],
        &["nodeName` may be absent"],
    );
}

#[test]
fn a_shared_diagnosis_is_refused_only_if_it_fits_no_detection() {
    let explain = |when| {
        let diagnosis = format!(
            "kind: Diagnosis\nname: c\nexplains: [a, b]\ncause: C\nsummary: C.\nwhen: {when}"
        );
        let [a, b] = [("a", "v1 Pod"), ("b", "v1 Node")]
            .map(|(name, kind)| detection(name, kind, "when: 'true'"));
        lint(pack(&[&a, &b, &diagnosis]).path(), &[])
    };
    assert_problems(&explain("has(object.spec.taints)"), &[], &[]);
    assert_problems(
        &explain("object.spec.containers == []"),
        &[],
        &["where it serves `b`"],
    );
    assert_problems(
        &explain("has(object.spec.taint)"),
        &["unknown field `taint`"],
        &[],
    );
}

#[test]
fn a_function_is_checked_with_the_types_of_its_calls() {
    let check = |returns: &str, when: &str| {
        let function = format!("kind: Function\nname: f\nparams: [pod]\nreturns: {returns}");
        let rule = detection("a", "v1 Pod", &format!("when: {when}"));
        lint(pack(&[&function, &rule]).path(), &[])
    };
    let report = check("pod.spec.?nodName", "f(object).hasValue()");
    assert_problems(&report, &["did you mean `nodeName`?"], &[]);
    assert_eq!(report["errors"][0]["line"], 4);
    assert_problems(
        &check("pod.spec.containers", "f(object)"),
        &["must be bool"],
        &[],
    );

    // Guards pass into the body, and out of it.
    let (read, test) = ("pod.spec.nodeName == 'a'", "has(pod.spec.nodeName)");
    assert_problems(
        &check(read, "f(object)"),
        &[],
        &["`pod.spec.nodeName` may be absent"],
    );
    assert_problems(
        &check(read, "has(object.spec.nodeName) && f(object)"),
        &[],
        &[],
    );
    assert_problems(
        &check(test, "f(object) && object.spec.nodeName == 'a'"),
        &[],
        &[],
    );

    assert_problems(
        &check("pod + (1 + 'a')", "'true'"),
        &["int and string"],
        &["nothing calls"],
    );
    assert_problems(&check("f(pod)", "f(object)"), &["recursive"], &[]);
}

#[test]
fn a_chain_of_functions_that_explodes_is_one_error() {
    let doubling = |n: usize| {
        let call = format!("f{}(x)", n - 1);
        format!("kind: Function\nname: f{n}\nparams: [x]\nreturns: {call} + {call}")
    };
    let chain = Vec::from_iter((1..900).map(doubling)).join("\n---\n");
    let dir = pack(&[
        "{kind: Function, name: f0, params: [x], returns: x}",
        &chain,
    ]);
    assert_problems(&lint(dir.path(), &[]), &["the limit is 100000"], &[]);
}

#[test]
fn a_name_means_to_lint_what_it_means_to_the_compiler() {
    let check = |detected: &str, diagnosed: &str| {
        let query = "{kind: Query, name: q, list: {apiVersion: v1, kind: Node, where: has(candidate.spec.podCIDR)}}";
        let rule = detection("a", "v1 Pod", &format!("with: {{nodes: q}}\n{detected}"));
        let diagnosis =
            format!("kind: Diagnosis\nname: b\nexplains: [a]\ncause: C\nsummary: C.\n{diagnosed}");
        lint(pack(&[query, &rule, &diagnosis]).path(), &[])
    };
    let detected = "let: {x: '1', twice: x * 2}\nwhen: 'true'";
    assert_problems(
        &check(detected, "let: {x: \"'a'\"}\nwhen: twice > size(x)"),
        &[],
        &[],
    );
    assert_problems(
        &check(detected, "let: {y: x + 1, x: \"'a'\"}\nwhen: 'true'"),
        &["string and int"],
        &[],
    );

    let stray = "when: has(candidate.a)\nevidence: {a: candidate.b}";
    let unknown = "unknown variable `candidate`";
    assert_problems(&check(detected, stray), &[unknown, unknown], &[]);
}

#[test]
fn links_cases_commands_and_covers_are_checked() {
    let rules = "kind: Diagnosis\nname: b\nexplains: [a]\n\
                 let: {node: object.spec.?nodeName, count: size(object.spec.containers)}\n\
                 cases:\n\
                 - {when: count > 1, cause: Many, summary: Many.}\n\
                 - {when: node.hasValue(), cause: Placed, summary: Placed.}\n\
                 symptomOf: {objects: '[object, optional.of(object)]'}\n\
                 commands: [kubectl -n $namespace describe node $node]";
    let check = |right: &str, wrong: &str| {
        let rule = detection("a", "v1 Pod", "when: 'true'");
        assert!(rules.contains(right));
        lint(pack(&[&rules.replacen(right, wrong, 1), &rule]).path(), &[])
    };
    assert_problems(&check("", ""), &[], &[]);
    assert_problems(&check("count > 1", "count"), &["`when` must be bool"], &[]);
    assert_problems(
        &check("count > 1", "node.hasValue()"),
        &[],
        &["never counts"],
    );
    assert_problems(
        &check("object, optional.of(object)", "node"),
        &["`objects` must be"],
        &[],
    );
    assert_problems(
        &check("?nodeName", "nodeName"),
        &["hasValue"],
        &["may be absent"],
    );
    let report = check("$node", "$count");
    assert_problems(&report, &["hole must be string, not int"], &[]);
    assert_eq!(report["errors"][0]["column"], 49);

    let dir = pack(&[]);
    let covers =
        "covers: [{apiVersion: apps/v1, kind: Deploymnet}, {apiVersion: a.example/v1, kind: '*'}]";
    fs::write(dir.path().join("pack.yaml"), format!("{MANIFEST}{covers}")).unwrap();
    assert_problems(&lint(dir.path(), &[]), &[], &["`Deployment`?"]);
}

#[test]
fn a_reference_gives_any_of_its_kinds() {
    let check = |when: &str| {
        let query = "kind: Query\nname: q\nget:\n  reference: object.spec.scaleTargetRef\n  \
                     kinds: [{apiVersion: apps/v1, kind: Deployment}, {apiVersion: apps/v1, kind: StatefulSet}]";
        let rest = format!("with: {{it: q}}\nwhen: {when}");
        let rule = detection("a", "autoscaling/v2 HorizontalPodAutoscaler", &rest);
        lint(pack(&[query, &rule]).path(), &[])
    };
    assert_problems(
        &check("it.?spec.?paused.hasValue() || it.?spec.?serviceName.hasValue()"),
        &[],
        &[],
    );
    assert_problems(
        &check("it.?spec.?suspend.hasValue()"),
        &["unknown field `suspend`"],
        &[],
    );
}

#[test]
fn a_kind_that_looks_misspelt_and_an_unused_query_are_warnings() {
    let rule = |name, kind| detection(name, kind, "when: object.anything");
    let dir = pack(&[
        &rule("a", "apps/v1 Deploymnet"),
        &rule("b", "v1 Deployment"),
        &rule("c", "apps/v2 Deployment"),
        &rule("d", "keda.sh/* ScaledObject"),
        &rule("e", "* *"),
        "{kind: Query, name: idle, events: {}}",
    ]);
    let report = lint(dir.path(), &[]);
    assert_problems(
        &report,
        &[],
        &["`Deployment`?", "the group `apps`", "`v1`", "nothing names"],
    );
    assert_eq!(report["unchecked"], json!(["keda.sh/* ScaledObject"]));
}

#[test]
fn crds_come_from_the_pack_or_from_a_flag() {
    let action = "kind: Action\nname: grow\nresource: {apiVersion: a.example/v1, kind: Widget}\n\
                  patch: [{setInteger: {path: spec.sise, value: 1, min: 1, max: 2}}]";
    let dir = pack(&[
        &detection("a", "a.example/* Widget", "when: object.spec.siz > 1"),
        action,
    ]);
    assert_problems(&lint(dir.path(), &[]), &[], &[]);

    let crds = tempfile::tempdir().unwrap();
    fs::write(crds.path().join("w.yaml"), widget_crd(SIZED)).unwrap();
    let flags = ["--crds", crds.path().to_str().unwrap()];
    assert_problems(&lint(dir.path(), &flags), &["`size`?", "`size`?"], &[]);

    fs::rename(crds.path(), dir.path().join("crds")).unwrap();
    assert_problems(&lint(dir.path(), &[]), &["`size`?", "`size`?"], &[]);
}

#[test]
fn a_broken_crd_in_the_pack_is_an_error_even_if_unused() {
    let dir = pack(&[]);
    fs::create_dir(dir.path().join("crds")).unwrap();
    fs::write(
        dir.path().join("crds/a.yaml"),
        "kind: CustomResourceDefinition",
    )
    .unwrap();
    assert_problems(&lint(dir.path(), &[]), &["spec.names.plural"], &[]);
}

#[test]
fn a_missing_directory_or_a_stray_flag_is_bad_usage() {
    let dir = pack(&[]);
    celpack().args(["lint", "no/such/pack"]).run().exits(2);
    celpack()
        .args(["lint", "--context=a"])
        .arg(dir.path())
        .run()
        .exits(2);
    for crds in [dir.path(), "no/such/crds".as_ref()] {
        celpack()
            .args(["lint", "--crds"])
            .args([crds, dir.path()])
            .run()
            .exits(2);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_crds_are_understood() {
    let rule = |name, kind, when| detection(name, kind, &format!("when: {when}"));
    let dir = pack(&[
        &rule(
            "a",
            "keda.sh/* ScaledObject",
            "object.?status.?health.orValue({}).exists(k, h, h.?numberOfFailures.orValue(0) > 0)",
        ),
        &rule(
            "b",
            "postgresql.cnpg.io/v1 Cluster",
            "object.spec.instances > object.?status.?readyInstances.orValue(0)",
        ),
        &rule(
            "c",
            "clickhouse.altinity.com/v1 ClickHouseInstallation",
            "has(object.spec.?configuration.?settings.anything)",
        ),
        &rule(
            "d",
            "cert-manager.io/v1 Certificate",
            "object.spec.issuerRef.nmae == ''",
        ),
    ]);
    let crds = repo("../shared/data/crds");
    let report = lint(dir.path(), &["--crds", crds.to_str().unwrap()]);
    assert_problems(&report, &["did you mean `name`?"], &[]);
    assert_eq!(report["unchecked"], json!([]));
}

#[test]
fn a_hole_must_get_a_value_that_fits_its_place() {
    for (template, value, errors) in [
        ("rate(x[$w])", "duration('5m')", &[][..]),
        ("rate(x[$w])", "object.metadata.name", &[]),
        ("rate(x[$w])", "now", &["not timestamp"]),
        ("x > $w", "object.metadata.name", &["not string"]),
        ("x{a=$w}", "duration('5m')", &["not duration"]),
    ] {
        let promql = json!({"template": template, "params": {"w": value}});
        let query = json!({"kind": "Query", "name": "x", "promql": promql}).to_string();
        let rule = detection("a", "v1 Pod", "with: {x: x}\nwhen: x.size() > 0");
        assert_problems(&lint(pack(&[&query, &rule]).path(), &[]), errors, &[]);
    }
}

#[test]
fn each_condition_of_a_list_is_checked_and_guards_the_next() {
    let guard = "{expression: has(object.spec.paused), message: a}";
    for (when, errors) in [
        (
            format!("[{guard}, {{expression: object.spec.paused, message: b}}]"),
            &[][..],
        ),
        (
            format!("[{guard}, {{expression: has(object.spek), message: b}}]"),
            &["`spec`?"],
        ),
        ("[{expression: 'true', mesage: a}]".into(), &["`message`?"]),
        (
            "[{expression: 'true', message: ' '}]".into(),
            &["1 to 512 bytes"],
        ),
        ("[]".into(), &["1 to 32 conditions"]),
        ("true".into(), &[]),
    ] {
        let action = format!(
            "kind: Action\nname: a\nresource: {{apiVersion: apps/v1, kind: Deployment}}\n\
             when: {when}\npatch: [setBoolean: {{path: spec.paused, value: false}}]"
        );
        assert_problems(&lint(pack(&[&action]).path(), &[]), errors, &[]);
    }
}
