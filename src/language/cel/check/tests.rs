use serde_json::{Value, json};

use super::*;
use crate::language::cel::{Limits, parse};
use crate::language::schema::Schemas;

fn kind(api_version: &str, kind: &str) -> Type {
    Type::from(&Schemas::new().lookup(api_version, kind).unwrap().unwrap())
}

fn problems(object: &Type, source: &str) -> Vec<Problem> {
    let mut checker = Checker::default();
    checker.declare("object", object.clone(), &[]);
    checker.declare("now", Type::Timestamp, &[]);
    let checked = checker.check(&parse(source, &Limits::default()).unwrap());
    checker.evaluate(&checked, &Guards::default());
    checker.into_problems()
}

/// The only problem with `source`: whether it is an error, the underlined text, and all its words.
#[track_caller]
fn only_problem(object: &Type, source: &str) -> (bool, String, String) {
    let [problem] = &problems(object, source)[..] else {
        panic!("{source}: {:#?}", problems(object, source));
    };
    let Issue {
        span,
        message,
        hint,
    } = problem.issue.clone();
    let words = format!("{message}; {}", hint.unwrap_or_default());
    (
        problem.gravity != Gravity::Doubtful,
        source.get(span).unwrap().to_owned(),
        words,
    )
}

#[track_caller]
fn assert_clean(object: &Type, sources: &[&str]) {
    for source in sources {
        let found = problems(object, source);
        assert!(found.is_empty(), "{source}: {found:#?}");
    }
}

#[test]
fn mistakes_are_errors() {
    #[rustfmt::skip]
    let cases = [
        ("object.statuss.phase", "statuss", "did you mean `status`?"),
        ("has(object.spec.nodename)", "nodename", "did you mean `nodeName`?"),
        ("object.?status.?phaze", "phaze", "did you mean `phase`?"),
        ("object['spek']", "'spek'", "did you mean `spec`?"),
        ("object.?status.orValue({}).?phaze", "phaze", "did you mean `phase`?"),
        ("object.spec.containers.exists(c, c.imag == '')", "imag", "did you mean `image`?"),
        ("object.spec.containers.map(c, {'c': c})[0].c.nam", "nam", "did you mean `name`?"),
        ("[object.spec.containers].flatten()[0].nam", "nam", "did you mean `name`?"),
        ("object.condition('Ready').?reasn", "reasn", "did you mean `reason`?"),
        ("object.podSpec().?container", "container", "did you mean `containers`?"),
        ("object.replicas", "replicas", "its fields are apiVersion, kind, metadata, spec, status"),
        ("object.spec.containers.name", "name", "pick an element"),
        ("object.metadata.name > 3", "object.metadata.name > 3", "`>` does not work on string and int"),
        ("object.metadata.creationTimestamp < now", "object.metadata.creationTimestamp < now", "timestamp(...)"),
        ("object.?status.?phase == 'Failed'", "object.?status.?phase == 'Failed'", ".orValue('')"),
        ("object.spec.?hostPID && true", "object.spec.?hostPID", ".orValue(false)"),
        ("object.spec.?volumes.all(v, true)", "object.spec.?volumes", ".orValue([])"),
        ("object.spec.containers.filter(c, c.name)", "c.name", "must be bool, not string"),
        ("object.spec.containers['a']", "'a'", "has no field `a`"),
        ("object.spec.containers.size() * 1.5", "object.spec.containers.size() * 1.5", "double(...)"),
        ("object.metadata.name.hasValue()", "hasValue", "select with `.?`"),
        ("object.spec.containers.startsWith('a')", "startsWith", "there is `string.startsWith(string)`"),
        ("1 in object.spec.containers", "1 in object.spec.containers", "int and list(object)"),
        ("[?1]", "1", "must be optional"),
        ("object.toleratesNode({})", "object", "add `.podSpec()`"),
        ("object.matchesSelector('a=b')", "matchesSelector", "there is no"),
        ("object.kind.captures('(a)')[1] > 1", "object.kind.captures('(a)')[1] > 1", "string and int"),
        ("object.kind.parseTime() < now", "object.kind.parseTime() < now", ".orValue("),
        ("cron.next(object.kind, object.kind)", "cron.next", "cron.next(string, timestamp)"),
    ];
    for (source, underlined, words) in cases {
        let (is_error, text, said) = only_problem(&kind("v1", "Pod"), source);
        assert!(
            is_error && text == underlined && said.contains(words),
            "{source}: {text}: {said}"
        );
    }
}

#[test]
fn an_unguarded_read_is_a_warning_whose_advice_works() {
    #[rustfmt::skip]
    let cases = [
        ("object.status.phase == 'Failed'", "object.?status.?phase.orValue('')", "has(object.status)"),
        ("object.status.conditions.size() > 0", "object.?status.?conditions.orValue([])", "has(object.status) && has(object.status.conditions)"),
        ("has(object.status.reason)", "object.?status.?reason.hasValue()", "has(object.status)"),
        ("object.metadata.labels['a'] == ''", "object.metadata.?labels[?'a'].orValue('')", "has(object.metadata.labels) && 'a' in object.metadata.labels"),
        ("object.spec.priority > 0", "object.spec.?priority.orValue(0)", "has(object.spec.priority)"),
    ];
    let pod = kind("v1", "Pod");
    for (source, form, guard) in cases {
        let (is_error, _, said) = only_problem(&pod, source);
        let advice = format!("write `{form}`, or guard it with `{guard}`");
        assert!(!is_error && said.ends_with(&advice), "{source}: {said}");
        assert_clean(&pod, &[form, &format!("{guard} && {source}")]);
    }
}

#[test]
fn a_guard_that_does_not_guard_is_seen_through() {
    for source in [
        "has(object.spec.priority) || object.spec.priority > 0",
        "!has(object.spec.priority) && object.spec.priority > 0",
        "has(object.spec.priority) ? 0 : object.spec.priority",
        "(has(object.spec.priority) || has(object.spec.os)) && object.spec.priority > 0",
        "has(object.status.reason) && has(object.status.message)",
        "object.spec.?priority.orValue(0) >= 0 && object.spec.priority > 0",
        "object.spec.?nodeName.orValue('') != 'a' && object.spec.nodeName != ''",
        "object.spec.?priority.value() > 0",
        "object.?status.orValue({}).phase == 'Failed'",
        "object.spec.containers.exists(c, has(c.env)) && object.spec.containers.all(c, c.env == [])",
        "object.spec.containers.filter(c, has(c.args)).map(c, c.env)",
        "object.spec.containers.all(a, has(a.env) && object.spec.containers.all(b, b.env == a.env))",
    ] {
        let (is_error, _, said) = only_problem(&kind("v1", "Pod"), source);
        assert!(!is_error && said.contains("may be"), "{source}: {said}");
    }
}

#[test]
fn guards_are_understood() {
    assert_clean(
        &kind("v1", "Pod"),
        &[
            "object.metadata.name + object.metadata.namespace + object.spec.containers[0].image",
            "object.spec.priority > 0 && has(object.spec.priority)",
            "!has(object.spec.priority) || object.spec.priority > 0",
            "!(!has(object.status) || !has(object.status.reason)) && object.status.reason != ''",
            "has(object.spec.priority) ? object.spec.priority : 0",
            "(has(object.spec.priority) ? object.spec.priority > 0 : false) && object.spec.priority < 9",
            "has(object.?status.reason) && object.status.reason != ''",
            "(has(object.?status.reason) || has(object.?status.message)) && object.status.phase != ''",
            "'priority' in object.spec && object.spec.priority > 0",
            "'a' in object.metadata.?labels.orValue({}) && object.metadata.labels.a != ''",
            "object.?status.?reason.hasValue() && object.status.reason == object.?status.?reason.value()",
            "object.?status.?phase.orValue('') == 'Failed' && object.status.qosClass == 'Burstable'",
            "object.?status.?phase.orValue('') in ['Failed'] && object.status.qosClass == 'Burstable'",
            "object.spec.?nodeName.orValue('') == '' || object.spec.nodeName.startsWith('a')",
            "0 < object.spec.?priority.orValue(0) && object.spec.priority < 9",
            "size(object.spec.?volumes.orValue([])) > 0 && object.spec.volumes[0].name == ''",
            "object.?status.?conditions.orValue([]).exists(c, c.type == object.status.phase)",
            "object.spec.?priority.optMap(p, p == object.spec.priority).orValue(false)",
            "object.spec.containers.filter(c, has(c.env)).map(c, c.env)",
            "object.spec.containers.map(c, has(c.resources.limits), [c])[0][0].resources.limits",
            "object.spec.containers.all(c, has(c.env)) && object.spec.containers.exists(d, d.env == [])",
            "object.spec.containers.map(c, c.?env).filter(e, e.hasValue()).map(e, e.value())",
            "cel.bind(p, object.spec.?priority, p.hasValue() && p.value() > 0)",
            "object.condition('Ready').hasValue() && object.condition(\"Ready\").value().status == 'True'",
        ],
    );
}

#[test]
fn loose_types_admit_every_use_that_can_work() {
    assert_clean(
        &kind("v1", "Pod"),
        &[
            "object.spec.containers.exists(c, c.?livenessProbe.?httpGet.?port.orValue(0) in [80, 'http'])",
            "object.spec.containers.map(c, quantity(c.resources.?limits.?memory.orValue('0')))",
            "now - timestamp(object.metadata.creationTimestamp) > duration('1h')",
            "object.spec.?priority.orValue(0) > 1.5 && object.spec.containers.size() == 1u",
            "object.spec.?nodeName.orValue(null) != null",
            "object.metadata.?managedFields[?0].?fieldsV1.orValue({}).anything.at.all + 1",
            "object.spec.all(key, value, key != '' && value.size() > 0)",
            "dyn(object).whatever",
            "object.podSpec().selectsNode(object) && object.spec.tolerates({'key': 'k'})",
            "dyn(object).toleratesNode(object) && object.matchesLabels(object.spec.?nodeSelector)",
            "object.metadata.?annotations[?'a'].parseJSON().?b.orValue(0) > 1",
        ],
    );
    let requests = "object.spec.resources.requests";
    assert_clean(
        &kind("v1", "PersistentVolumeClaim"),
        &[&format!("[{requests}.storage, {requests}.?other]")],
    );
    let workloads = Type::one_of([kind("apps/v1", "Deployment"), kind("batch/v1", "CronJob")]);
    assert_clean(
        &workloads,
        &["object.kind == 'CronJob' ? object.spec.schedule : object.spec.replicas"],
    );
    assert!(only_problem(&workloads, "object.spec.shedule").0);
    assert_clean(
        &Type::Dyn,
        &["object.a.b['c'][0].exists(x, x.y + 1 > object.z)"],
    );
}

#[test]
fn a_comparison_that_cannot_mean_what_it_says_is_a_warning() {
    for (source, words) in [
        (
            "object.spec.restartPolicy == 'always'",
            "did you mean `Always`?",
        ),
        (
            "object.?status.?phase.orValue('') in ['Runing']",
            "did you mean `Running`?",
        ),
        (
            "object.spec.?overhead.?memory.orValue('0') > '1Gi'",
            "compareTo",
        ),
        ("object.?status != null", "hasValue()"),
        (
            "object.spec.?priority.orValue('0')",
            "its stand-in is string",
        ),
    ] {
        let (is_error, _, said) = only_problem(&kind("v1", "Pod"), source);
        assert!(!is_error && said.contains(words), "{source}: {said}");
    }
}

#[test]
fn deep_and_doubling_expressions_are_checked_in_bounds() {
    let doubling = "[1]".to_owned() + &".map(x, {'a': x, 'b': x})".repeat(90);
    let nested = format!(
        "{}true{}",
        "object.spec.containers.all(c, ".repeat(90),
        ")".repeat(90)
    );
    let calls = format!("{}1{}", "int(".repeat(95), ")".repeat(95));
    assert_clean(&kind("v1", "Pod"), &[&doubling, &nested, &calls]);
}

fn errors(object: &Type, source: &str) -> Vec<String> {
    let errors = problems(object, source)
        .into_iter()
        .filter(|problem| problem.gravity != Gravity::Doubtful);
    errors
        .map(|problem| format!("{source}: {}", problem.issue.message))
        .collect()
}

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn rows(path: &str) -> Vec<Value> {
    read(path)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
#[ignore = "needs ../shared"]
fn whatever_cel_go_or_the_api_server_checks_and_evaluates_is_accepted() {
    let mut cases = rows("../shared/data/cel/conformance.jsonl");
    cases.extend(rows("../shared/data/cel/kubernetes.jsonl"));
    cases.retain(|case| case["error"] != json!(true) && case["disable_check"] != json!(true));
    assert!(cases.len() > 1400, "{}", cases.len());

    let sources = cases.iter().map(|case| case["expr"].as_str().unwrap());
    let refused: Vec<_> = sources
        .flat_map(|source| errors(&Type::Dyn, source))
        .collect();
    assert!(refused.is_empty(), "{refused:#?}");
}

#[test]
#[ignore = "needs ../shared"]
fn the_benchmark_rules_are_accepted() {
    let mut schemas = Schemas::new();
    schemas.add_crd_file(
        "crd",
        read("../shared/data/crds/cert-manager.io_certificates.yaml"),
    );
    let rules: Vec<Value> = serde_json::from_str(&read("../shared/data/bench/exprs.json")).unwrap();
    assert_eq!(rules.len(), 14);
    for rule in rules {
        let versions = ["v1", "apps/v1", "autoscaling/v2", "cert-manager.io/v1"];
        let lookup = |version| {
            schemas
                .lookup(version, rule["kind"].as_str().unwrap())
                .unwrap()
        };
        let object = Type::from(&versions.into_iter().find_map(lookup).unwrap());
        assert_eq!(errors(&object, rule["expr"].as_str().unwrap()), [""; 0]);
    }
}
